// The hot path's promise: with outputs given, a warm call does not touch the heap.
#include "support/heap.hpp"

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

}  // namespace test
