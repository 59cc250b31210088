#include "support/devices.hpp"
#include "support/tensors.hpp"

namespace test {
namespace {

// The last elements, which lie beyond what 32 bits can index.
void check_beyond_32_bits(DLDevice device) {
  constexpr int64_t kWidth = 65537;
  constexpr int64_t kHeight = 32769;
  Random random(16);
  const Bytes row = random_bytes(random, kWidth);
  const od::Tensor source = tensor_of(row, device);
  const auto last = [&](od::View tensor) {
    const int64_t bytes = tensor.bytes();
    return read_bytes(Lent(tensor.data() + bytes - kWidth, kU8, {kWidth}, {}, device));
  };
  const od::Tensor x =
      od::Prepared("core.copy")(Lent(source.data(), kU8, {kHeight, kWidth}, {0, 1}, device));
  CHECK(last(x) == row);
  const od::Tensor one_row = tensor_of(row, kU8, {1, kWidth});
  for (const auto& [name, attrs] : {std::pair{"image.sobel", ""},
                                    {"image.gaussian_blur", ""},
                                    {"image.threshold", "value=99"},
                                    {"image.flip", ""},
                                    {"core.cast", "dtype=int8"}}) {
    const od::Prepared op(name, attrs);
    CHECK_MESSAGE(last(op(x)) == read_bytes(op(one_row)), std::string(name));
  }
  CHECK(last(od::Prepared("image.resize", "size=16000,65537")(x)) == row);
  const od::Prepared add("core.add");
  CHECK(last(add(x, source)) == read_bytes(add(one_row, one_row)));
  CHECK(last(od::Prepared("core.transpose")(x)).back() == row.back());
}

}  // namespace

TEST_CASE("tensors may have more than 2^31 elements [cpu]") {
  if (std::getenv("OPDOCK_LARGE_TESTS") == nullptr) {
    skip_reason() = "it needs 5 GB of memory; set OPDOCK_LARGE_TESTS";
    return;
  }
  check_beyond_32_bits(od::kCpu);
}

GPU_TEST("tensors may have more than 2^31 elements") {
  if (DLDevice gpu{}; od::same(device, kVulkan) && od_device_find("vulkan", &gpu) != OD_OK) {
    skip_reason() = "a Vulkan driver on the CPU has no buffers that large";
    return;
  }
  check_beyond_32_bits(device);
}

}  // namespace test
