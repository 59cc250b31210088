// The dispatch extension, and Vulkan beside other devices.
#include <numeric>

#include "support/ops.hpp"

namespace test {
namespace {

#include "shaders/lookup.h"

// What the kernel below does to its dispatch.
std::function<void(od_vulkan_dispatch&)> change;

// y[i] = x[i] + i.
void add_index(od::Call call, od::In<int32_t> x, od::Out<int32_t> y) {
  Numbers table(x.size());
  std::iota(table.begin(), table.end(), 0);
  const std::array<const void*, 2> addresses{x.data(), y.data()};
  od_vulkan_dispatch run{sizeof(run),      kLookup,           sizeof(kLookup), table.size(),
                         addresses.data(), sizeof(addresses), table.data(),    4 * table.size()};
  change(run);
  const od_status status = od::vulkan::extension(call).dispatch(call.get(), &run);
  std::ranges::fill(table, -1);
  if (status != OD_OK) throw od::Reported{status};
}

od::Prepared lookup() {
  change = [](od_vulkan_dispatch&) {};
  return od::Prepared(
      define(twice_schema().vulkan<add_index, od::vulkan::needs<kLookup>>().cpu<add_index>()));
}

}  // namespace

VULKAN_TEST("a dispatch has any number of workgroups, and a copy of its table") {
  const od::Prepared op = lookup();
  const od::Stream stream(device);
  od::check(od_stream_delay(stream.get(), 20000));
  std::vector<od::Tensor> results;
  for (const int count : {0, 3, 300'000, 70'000, 200'000, 5}) {
    results.push_back(op(tensor_of(Numbers(count, count), device)));
  }
  for (const od::Tensor& y : results) {
    Numbers expected(y.size());
    std::iota(expected.begin(), expected.end(), y.size());
    CHECK(read<int32_t>(y) == expected);
  }
}

VULKAN_TEST("each list of specializations is a shader of its own") {
  const od::Prepared op = lookup();
  for (const uint32_t more : {10, 20, 10}) {
    change = [&more](od_vulkan_dispatch& run) {
      run.specializations = &more;
      run.num_specializations = 1;
    };
    CHECK(read<uint32_t>(op(tensor_of(Numbers{1}, device))) == std::vector{more + 1});
  }
}

VULKAN_TEST("a wrong dispatch is named") {
  const od::Prepared op = lookup();
  const od::Tensor x = tensor_of(Numbers{1}, device);
  const auto with = [&](const auto& wrong) {
    change = wrong;
    return op(x);
  };
  CHECK_FAILS(OD_ERROR_PLUGIN, "dispatched a shader on cpu", op(tensor_of(Numbers{1})));
  CHECK_FAILS(OD_ERROR_PLUGIN, "113 bytes of constants; the limit is 112",
              with([](auto& run) { run.constant_bytes = 113; }));
  CHECK_FAILS(OD_ERROR_PLUGIN, "4294967296 workgroups", with([](auto& run) { run.groups <<= 32; }));
  CHECK_FAILS(OD_ERROR_PLUGIN, "bytes of table at NULL",
              with([](auto& run) { run.table = nullptr; }));
  CHECK_FAILS(OD_ERROR_PLUGIN, "is not SPIR-V", with([](auto& run) { run.code_bytes = 8; }));
  CHECK_FAILS(OD_ERROR_PLUGIN, "is cut short", with([](auto& run) { run.code_bytes = 24; }));

  // The first instruction is a capability. Geometry shaders are number 2.
  std::vector<uint32_t> code(std::begin(kLookup), std::end(kLookup));
  code[6] = 2;
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "a capability that opdock does not enable",
              with([&](auto& run) { run.code = code.data(); }));
  code[6] = kLookup[6];
  const auto replacing = [&](uint32_t word, int offset, uint32_t other) {
    std::vector<uint32_t> changed = code;
    *(std::ranges::find(changed, word) + offset) = other;
    return with([&](auto& run) { run.code = changed.data(); });
  };
  CHECK_FAILS(OD_ERROR_PLUGIN, "no compute entry point 'main'",
              replacing(0x6E69616D, 0, 0x41414141));
  CHECK_FAILS(OD_ERROR_PLUGIN, "has a descriptor", replacing(4U << 16 | 71, 2, 33));
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "larger than the device allows",
              replacing(6U << 16 | 16, 3, 1 << 20));

  const od_stream foreign{sizeof(od_stream), device, &code, 0};
  CHECK_FAILS(OD_ERROR_VALUE, "not one of od_stream_create",
              od::check(od_stream_synchronize(&foreign)));
}

VULKAN_TEST("a copy goes to and from any other device") {
  std::vector<DLDevice> others{kMock1};
  if (DLDevice gpu{}; od_device_find("cuda", &gpu) == OD_OK) others.push_back(gpu);
  Random random(5);
  for (const DLDevice other : others) {
    for (int round = 0; round < 10; ++round) {
      const Ints shape{draw(random, 1, 30), round < 8 ? 70 : 100'000};
      const Strided from(random, round % 2 == 0 ? device : other, kI32,
                         Layout::random(random, shape, 4, true));
      const Strided to(random, round % 2 == 0 ? other : device, kI32,
                       Layout::random(random, shape, 4, false));
      od::check(od_tensor_copy(od::View(to).get(), od::View(from).get(), nullptr));
      REQUIRE(to.holds(from.elements()));
    }
  }
}

CUDA_TEST("an operator on Vulkan takes a CUDA tensor, and the other way round") {
  if (!has_vulkan()) return;
  const od::Tensor x = tensor_of(Numbers{1, 2}, device);
  const od::Tensor y = od::Prepared("core.add", "", &kVulkan)(x, x);
  CHECK(od::same(y.device(), kVulkan));
  CHECK(read<int32_t>(od::Prepared("core.multiply", "", &device)(y, y)) == Numbers{4, 16});
}

}  // namespace test
