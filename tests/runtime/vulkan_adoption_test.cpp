// An app's own device. Its hooks also show what the backend asks of a driver, and make one fail.
#include <thread>

#include "support/ops.hpp"
#include "support/vulkan_app.hpp"

namespace test {
namespace {

uint64_t number_of(VkSemaphore semaphore) { return reinterpret_cast<uint64_t>(semaphore); }

// A tensor in the app's buffer.
struct Inside : Lent {
  Inside(VulkanApp::Buffer& buffer, uint64_t offset, DLDataType dtype, Ints shape, DLDevice device,
         Ints strides = {})
      : Lent(nullptr, dtype, std::move(shape), std::move(strides), device) {
    (*this)->data = &buffer.handle;
    (*this)->byte_offset = offset;
  }
};

bool is_listed(DLDevice device) {
  return std::ranges::any_of(od::devices(), [device](const od_device_info* info) {
    return od::same(info->device, device);
  });
}

}  // namespace

VULKAN_TEST("calls on an app's buffers run between its semaphores, with no wait or copy") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  CHECK(own.device_id > device.device_id);
  VulkanApp::Buffer buffer = app.make_buffer(256);
  auto* const numbers = reinterpret_cast<int32_t*>(buffer.mapped);
  std::fill_n(numbers, 64, 0);
  const Inside x(buffer, 0, kI32, {4}, own);
  const Inside y(buffer, 132, kI32, {4}, own);
  VkSemaphore ready = app.make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore done = app.make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);

  const od::Stream stream(own);
  const od::Prepared add("core.add");
  app.hold(ready, 5);
  od::check(od_vulkan_wait(stream.get(), number_of(ready), 5));
  CHECK(Explained(add, {x, x}, {y}, od::RunOptions(stream.get())).copies().empty());
  for (int round = 0; round < 200; ++round) add.run_into({x, y}, {y}, od::RunOptions(stream.get()));
  od::check(od_vulkan_signal(stream.get(), number_of(done), 7));
  CHECK(app.value_of(done) == 0);
  CHECK(app.faults.submissions < 10);

  std::ranges::copy(Numbers{1, 2, 3, 4}, numbers);
  app.resume();
  app.await(done, 7);
  CHECK(read<int32_t>(y) == Numbers{202, 404, 606, 808});
  CHECK(Numbers(numbers + 32, numbers + 38) == Numbers{0, 202, 404, 606, 808, 0});

  VkSemaphore binary = app.make_semaphore(VK_SEMAPHORE_TYPE_BINARY);
  od::check(od_vulkan_signal(stream.get(), number_of(binary), 0));
  od::check(od_vulkan_wait(stream.get(), number_of(binary), 0));
  const od::Tensor result = add(x, x);
  const auto& where = *static_cast<const od_vulkan_buffer*>(result.get()->dl_tensor.data);
  CHECK(where.size == sizeof(od_vulkan_buffer));
  CHECK(where.buffer != 0);
  CHECK(result.get()->dl_tensor.byte_offset + 16 <= where.bytes);
  CHECK(read<int32_t>(result.to(device)) == Numbers{2, 4, 6, 8});
}

VULKAN_TEST("gathered calls reach the device without another call") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  const od::Tensor x = tensor_of(Numbers{1}, own);
  const od::Stream stream(own);
  VkSemaphore gate = app.make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  app.hold(gate, 1);
  for (int round = 0; round < 2; ++round)
    od::check(od_vulkan_wait(stream.get(), number_of(gate), 1));
  const int before = app.faults.submissions;
  od::Prepared("core.add").run_into({x, x}, {x});
  CHECK(app.faults.submissions == before);
  app.resume();
  for (int tries = 0; tries < 60'000 && app.faults.submissions == before; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(app.faults.submissions == before + 1);
}

VULKAN_TEST("under the validation layer, one thread at a time names the device's semaphore") {
  if (!VulkanApp::is_validated()) {
    skip_reason() = "validation is off";
    return;
  }
  VulkanApp app;
  const DLDevice own = app.adopt();
  const od::Prepared add("core.add");
  app.faults.lingers = true;
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const od::Tensor x = tensor_of(Numbers{1}, own);
      for (int round = 0; round < 30; ++round) CHECK(read<int32_t>(add(x, x)) == Numbers{2});
    });
  }
  threads = {};
  CHECK(app.faults.overlaps == 0);
}

VULKAN_TEST("a thread that waits holds no other back, and polls only under the validation layer") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  const od::Stream stream(own);
  VkSemaphore gate = app.make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore done = app.make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  app.hold(gate, 1);
  od::check(od_vulkan_wait(stream.get(), number_of(gate), 1));
  std::jthread waiter([&] { stream.synchronize(); });
  while (app.faults.polls + app.faults.sleeps == 0) std::this_thread::yield();
  od::check(od_vulkan_signal(stream.get(), number_of(done), 1));
  app.resume();
  app.await(done, 1);
  waiter.join();
  CHECK((VulkanApp::is_validated() ? app.faults.sleeps : app.faults.polls) == 0);
}

VULKAN_TEST("features in pEnabledFeatures count") {
  VulkanApp app(VulkanApp::kUsual | VulkanApp::kOldForm);
  const od::Tensor x = tensor_of(Numbers{1}, app.adopt());
  CHECK(od::Prepared("core.add").explain({x, x})->is_fallback == 0);
}

VULKAN_TEST("memory, pipelines and command buffers are reused") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  std::vector<od::Tensor> many;
  many.reserve(5000);
  for (int at = 0; at < 5000; ++at) many.push_back(od::Tensor::empty({kU8, {1000}}, own));
  CHECK(app.faults.allocations == 1);
  const od::Tensor x = tensor_of(Numbers{1}, own);
  for (int round = 0; round < 300; ++round) {
    REQUIRE(read<int32_t>(od::Prepared("core.add")(x, x)) == Numbers{2});
  }
  CHECK(app.faults.allocations == 3);
  CHECK(app.faults.pipelines == 1);
  CHECK(app.faults.command_buffers < 10);

  // Freed neighbours join: the piece is larger than what was never used.
  many.clear();
  od::check(od_pool_trim(&own));
  const od::Tensor first = od::Tensor::empty({kU8, {4 << 20}}, own);
  CHECK(first.data() < x.data());
}

VULKAN_TEST("an adopted device is listed until it is released, and then refused") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  CHECK(is_listed(own));
  od::Tensor x = tensor_of(Numbers{1}, own);
  const od::Prepared bound("core.copy", "", &own);
  const od::Timestamp outliving(od::Stream(own).get());
  CHECK_FAILS(OD_ERROR_VALUE, "release them first", od::check(od_vulkan_release(&own)));
  CHECK(read<int32_t>(bound(x)) == Numbers{1});
  x = {};
  od::check(od_vulkan_release(&own));
  CHECK(!is_listed(own));
  CHECK_FAILS(OD_ERROR_DEVICE, "has been released", tensor_of(Numbers{1}, own));
  CHECK_FAILS(OD_ERROR_DEVICE, "has been released", bound(tensor_of(Numbers{1})));
  CHECK_FAILS(OD_ERROR_DEVICE, "has been released", od::check(od_vulkan_release(&own)));
  CHECK_FAILS(OD_ERROR_VALUE, "is opdock's own", od::check(od_vulkan_release(&device)));
  CHECK_FAILS(OD_ERROR_VALUE, "expected a Vulkan device", od::check(od_vulkan_release(&kMock0)));
}

VULKAN_TEST("a device that cannot be adopted, and a wrong buffer, are named") {
  VulkanApp app;
  const auto adopt = [&](const auto& change) {
    od_vulkan_device given = app.described();
    change(given);
    od::check(od_vulkan_adopt(&given, &device));
  };
  CHECK_FAILS(OD_ERROR_VALUE, "'queue' is NULL", adopt([](auto& it) { it.queue = nullptr; }));
  CHECK_FAILS(OD_ERROR_VALUE, "family 99", adopt([](auto& it) { it.queue_family = 99; }));
  CHECK_FAILS(OD_ERROR_VALUE, "expected both", adopt([](auto& it) { it.lock_queue = nullptr; }));
  CHECK_FAILS(OD_ERROR_VALUE, "not a VkDeviceCreateInfo",
              adopt([&](auto& it) { it.create_info = &app.timelines; }));
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "without timelineSemaphore",
              adopt([&](auto&) { app.timelines.timelineSemaphore = VK_FALSE; }));
  app.timelines.timelineSemaphore = VK_TRUE;

  const DLDevice own = app.adopt();
  const od::Prepared copy("core.copy");
  VulkanApp::Buffer buffer = app.make_buffer(64);
  CHECK_FAILS(OD_ERROR_VALUE, "input 'x' reaches outside its buffer",
              copy(Inside(buffer, 1, kU8, {64}, own)));
  CHECK_FAILS(OD_ERROR_VALUE, "reaches outside its buffer",
              copy(Inside(buffer, 2, kU8, {4}, own, {-1})));
  buffer.handle.address = 0;
  CHECK_FAILS(OD_ERROR_VALUE, "without a device address", copy(Inside(buffer, 0, kU8, {4}, own)));
  buffer.handle.size = 0;
  CHECK_FAILS(OD_ERROR_VALUE, "not an od_vulkan_buffer", copy(Inside(buffer, 0, kU8, {4}, own)));
  CHECK_FAILS(OD_ERROR_VALUE, "VK_NULL_HANDLE",
              od::check(od_vulkan_wait(od::Stream(own).get(), 0, 1)));
}

VULKAN_TEST("an imported tensor outlives the description of its buffer") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  VulkanApp::Buffer buffer = app.make_buffer(64);
  std::ranges::copy(Bytes{1, 2, 3, 4}, buffer.mapped);
  od_tensor* imported = nullptr;
  od::check(od_tensor_import(Inside(buffer, 1, kU8, {3}, own).get(), nullptr, &imported));
  buffer.handle = {};
  CHECK(read_bytes(imported) == Bytes{2, 3, 4});
  od_tensor_release(imported);
}

VULKAN_TEST("a device that lacks a feature falls back, and the explanation names it") {
  const auto refusal = [](const od::Prepared& op, const std::vector<od::View>& inputs) {
    const Explained call(op, inputs);
    CHECK(call.account->is_fallback == 1);
    for (const od_kernel_choice* choice : od::Items(call.account->choices)) {
      if (std::string_view(choice->kernel).starts_with("vulkan"))
        return std::string(choice->refusal);
    }
    return std::string();
  };
  const od::Prepared add("core.add");
  for (const auto& [features, lacking] : {std::pair{VulkanApp::kNarrowStorage, "shaderInt64"},
                                          {VulkanApp::kInt64, "storageBuffer16BitAccess"},
                                          {VulkanApp::kUsual, "shaderFloat64"}}) {
    VulkanApp app(features);
    const od::Tensor x = tensor_of<double>({1.5, 2}, app.adopt());
    CHECK(read<double>(add(x, x)) == std::vector{3.0, 4.0});
    const bool copies = features == VulkanApp::kUsual;
    CHECK((copies ? refusal(add, {x, x}) : refusal(od::Prepared("core.copy"), {x}))
              .ends_with(lacking));
  }
}

VULKAN_TEST("a device with no optional feature still copies any layout") {
  VulkanApp app(VulkanApp::kNone);
  const DLDevice own = app.adopt();
  Random random(3);
  for (int round = 0; round < 30; ++round) {
    const DLDataType dtype = round % 2 == 0 ? kU8 : od::dtype_of<int16_t>();
    const Ints shape{draw(random, 1, 9), draw(random, 1, 70)};
    const Strided from(random, own, dtype, Layout::random(random, shape, dtype.bits / 8, true));
    const Strided to(random, own, dtype, Layout::random(random, shape, dtype.bits / 8, false));
    od::check(od_tensor_copy(od::View(to).get(), od::View(from).get(), nullptr));
    REQUIRE(to.holds(from.elements()));
  }
}

VULKAN_TEST("without doubles, resize and cast still give the CPU's bytes") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  Random random(4);
  const od::Tensor image = tensor_of(random_bytes(random, 61 * 97 * 3), kU8, {61, 97, 3});
  const od::Tensor doubles = tensor_of<double>({-0.5, 2.5, 1e300, 4503599627370497.0});
  without_fallback([&] {
    for (const char* attrs : {"size=23,40", "size=70,30 filter=bicubic antialias=false"}) {
      const od::Prepared resize("image.resize", attrs);
      CHECK(read_bytes(resize(image.to(own))) == read_bytes(resize(image)));
    }
    const od::Prepared cast("core.cast", "dtype=int64");
    CHECK(read_bytes(cast(doubles.to(own))) == read_bytes(cast(doubles)));
  });
}

VULKAN_TEST("out of memory is an error, and the next call works") {
  VulkanApp app;
  const DLDevice own = app.adopt();
  app.faults.allocate = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  CHECK_FAILS(OD_ERROR_MEMORY, "out of memory on vulkan:", tensor_of(Numbers{1}, own));
  app.faults.allocate = VK_SUCCESS;
  const od::Tensor x = tensor_of(Numbers{1}, own);
  app.faults.allocate = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  CHECK_FAILS(OD_ERROR_MEMORY, "core.add: out of memory for a shader's table",
              od::Prepared("core.add")(x, x));
  app.faults.allocate = VK_SUCCESS;
  CHECK_FAILS(OD_ERROR_MEMORY, "cannot allocate",
              od::Tensor::empty({kU8, {int64_t{1} << 42}}, own));
  CHECK(read<int32_t>(od::Prepared("core.add")(x, x)) == Numbers{2});
}

VULKAN_TEST("a lost device is an error of each later call, and can be released") {
  for (const auto fault : {&Faults::submit, &Faults::wait}) {
    VulkanApp app;
    const DLDevice own = app.adopt();
    const od::Tensor x = tensor_of(Numbers{1}, own);
    const od::Prepared add("core.add");
    const od::Stream stream(own);
    stream.synchronize();
    VkSemaphore idle = app.make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    od::check(od_vulkan_signal(stream.get(), number_of(idle), 1));
    app.await(idle, 1);
    app.faults.*fault = VK_ERROR_DEVICE_LOST;
    CHECK_FAILS(OD_ERROR_DEVICE, "the device is lost",
                fault == &Faults::submit ? read_bytes(add(x, x)) : (stream.synchronize(), Bytes()));
    CHECK_FAILS(OD_ERROR_DEVICE, "the device is lost", add(x, x));
    CHECK_FAILS(OD_ERROR_DEVICE, "the device is lost", read_bytes(x));
    CHECK_FAILS(OD_ERROR_DEVICE, "the device is lost", stream.synchronize());
    CHECK(read<int32_t>(add(tensor_of(Numbers{1}, device), tensor_of(Numbers{2}, device))) ==
          Numbers{3});
  }
}

}  // namespace test
