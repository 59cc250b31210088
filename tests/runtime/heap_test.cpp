// What calls and tensors take from the heap.
#include "support/heap.hpp"

#include <thread>

#include "support/ops.hpp"

namespace test {

namespace {

void check_warm_calls(DLDevice device) {
  if (!has_heap_hooks()) return;
  const od::Prepared sobel("image.sobel", "border=zero");
  const od::Stream stream(device);
  const od::RunOptions options(stream.get());
  for (const int64_t batch_size : {1, 100}) {
    std::vector<od::Tensor> tensors;
    std::vector<od_tensor*> pointers;
    for (int64_t at = 0; at < 2 * batch_size; ++at) {
      tensors.push_back(tensor_of(Bytes(256), kU8, {4, 64}, device, stream.get()));
      pointers.push_back(const_cast<od_tensor*>(tensors.back().get()));
    }
    int64_t fewest = INT64_MAX;
    for (int round = 0; round < 8; ++round) {
      const int64_t before = allocations();
      od::check(od_run_batch(sobel.get(), batch_size, pointers.data(), 1, &pointers[batch_size], 1,
                             &options));
      fewest = std::min(fewest, allocations() - before);
      stream.synchronize();
    }
    CHECK(fewest == 0);
  }
  const int64_t before = allocations();
  (void)od::Tensor::empty({kU8, {1}});
  CHECK(allocations() > before);
}

}  // namespace

// Not on Vulkan, whose drivers allocate as they record commands.
TEST_CASE("a warm call with given outputs allocates nothing [cpu]") { check_warm_calls(od::kCpu); }
CUDA_TEST("a warm call with given outputs allocates nothing") { check_warm_calls(device); }

TEST_CASE("a thread keeps the memory of some of its ended tensors, and not of all") {
  if (!has_heap_hooks()) return;
  constexpr int64_t kCount = 10'000;
  const od::Tensor tensor = tensor_of(Bytes{1});
  std::vector<od::Tensor> shares(kCount);
  const auto share_all = [&] {
    const int64_t before = allocations();
    std::ranges::fill(shares, tensor);
    const int64_t made = allocations() - before;
    std::ranges::fill(shares, od::Tensor());
    return made;
  };
  share_all();
#if OD_CHECKS_ADDRESSES
  CHECK(share_all() == kCount);
#else
  CHECK(share_all() == kCount - 1024);
#endif
}

TEST_CASE("a thread that only ends tensors keeps none of their memory") {
  if (!has_heap_hooks()) return;
  const od::Tensor tensor = tensor_of(Bytes{1});
  std::vector<od::Tensor> shares(100, tensor);
  int64_t made = 0;
  std::thread([&] {
    std::ranges::fill(shares, od::Tensor());
    const int64_t before = allocations();
    std::ranges::fill(shares, tensor);
    made = allocations() - before;
  }).join();
  CHECK(made == 100);
}

}  // namespace test
