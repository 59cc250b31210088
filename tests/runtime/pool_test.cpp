#include <thread>

#include "support/ops.hpp"

namespace test {
namespace {

constexpr int64_t kMiB = 1 << 20;

od::Tensor block(DLDevice device, int64_t bytes, const od_stream* stream = nullptr) {
  return od::Tensor::empty({kU8, {bytes}}, device, stream);
}

}  // namespace

DEVICE_TEST("a pool reuses memory, counts it, keeps no more than its cap, and can be trimmed") {
  od::check(od_pool_trim(&device));
  const od_pool_stats before = pool_stats(device);
  CHECK(before.used_bytes == 0);
  CHECK(before.cached_bytes == 0);
  for (int round = 0; round < 10; ++round) {
    const od::Tensor held = block(device, kMiB - round);
    CHECK(pool_stats(device).used_bytes == kMiB);
  }
  CHECK(pool_stats(device).allocations == before.allocations + 1);
  CHECK(pool_stats(device).reuses == before.reuses + 9);

  od::check(od_pool_set_cap(&device, OD_POOL_DEVICE, 2 * kMiB));
  {
    const std::array held{block(device, kMiB), block(device, kMiB), block(device, kMiB)};
  }
  CHECK(pool_stats(device).cached_bytes == 2 * kMiB);
  CHECK(pool_stats(device).peak_bytes >= 3 * kMiB);
  od::check(od_pool_set_cap(&device, OD_POOL_DEVICE, before.cap_bytes));
  od::check(od_pool_trim(&device));
  CHECK(pool_stats(device).cached_bytes == 0);
  CHECK(pool_stats(device, OD_POOL_PINNED).used_bytes == 0);
}

TEST_CASE("busy memory is reused on its own stream at once, and on another only when done") {
  od::check(od_pool_trim(&kMock0));
  const od::Stream busy(kMock0);
  const od::Stream other(kMock0);
  Gate gate(busy.get());
  const void* address = tensor_of(Numbers{1}, kMock0, busy.get()).data();
  const od::Tensor elsewhere = block(kMock0, 4, other.get());
  CHECK(elsewhere.data() != address);
  CHECK(block(kMock0, 4, busy.get()).data() == address);
  gate.open();
  busy.synchronize();
  CHECK(block(kMock0, 4, other.get()).data() == address);
}

TEST_CASE("memory that queued work needs is not freed, even by a cap of zero or a trim") {
  const uint64_t cap = pool_stats(kMock0).cap_bytes;
  const od::Stream stream(kMock0);
  Gate gate(stream.get());
  const od::Tensor y =
      twice().run({tensor_of(Numbers{21}, kMock0, stream.get())}, od::RunOptions(stream.get()))[0];
  od::check(od_pool_set_cap(&kMock0, OD_POOL_DEVICE, 0));
  const std::jthread opener([&gate] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    gate.open();
  });
  od::check(od_pool_trim(&kMock0));
  CHECK(read<int32_t>(y) == Numbers{42});
  od::check(od_pool_set_cap(&kMock0, OD_POOL_DEVICE, cap));
}

TEST_CASE("out of memory trims and tries again, and otherwise says how much was asked for") {
  od::check(od_pool_trim(&kMock0));
  mock::control().limit_memory(0, 4 * kMiB);
  (void)block(kMock0, 3 * kMiB);
  const od::Tensor x = od::Tensor::empty({kI32, {kMiB / 2}}, kMock0);
  const od::Tensor y = twice()(x);
  CHECK_FAILS(OD_ERROR_MEMORY, "test.twice: out of memory on mock:0: cannot allocate 2097152 bytes",
              twice()(x));
  mock::control().limit_memory(0, UINT64_MAX);
  CHECK(twice()(x).size() == kMiB / 2);
}

CUDA_TEST("out of GPU memory is an error, and the next call works") {
  CHECK_FAILS(OD_ERROR_MEMORY, "out of memory on cuda:0", block(device, int64_t{1} << 42));
  CHECK(read<int32_t>(od::Prepared("core.copy")(tensor_of(Numbers{1}, device))) == Numbers{1});
}

}  // namespace test
