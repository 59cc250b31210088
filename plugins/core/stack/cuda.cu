#include "common/cuda/bytes.cuh"
#include "common/cuda/jobs.cuh"
#include "core/stack/kernels.hpp"

namespace od::core {
namespace {

using namespace od::gpu;

constexpr int kWarps = 8;

struct Sample {
  uint32_t first_warp;
  std::byte* to;
  Bounds from;
};

__global__ void __launch_bounds__(kWarps* kWarp)
    stack_compact(const __grid_constant__ Jobs<Sample> jobs) {
  __shared__ WarpWriter<4> writers[kWarps];
  if (warp_in_grid() >= jobs.warps) return;
  const Sample sample = jobs.of(warp_in_grid());
  const int64_t offset = int64_t{warp_in_grid() - sample.first_warp} * kWarpCopyBytes;
  copy_by_warp(writers[warp_in_block()], sample.to + offset, sample.from.low + offset,
               sample.from.high - sample.from.low - offset, sample.from);
}

}  // namespace

void stack_cuda(Call call) {
  const Output y = call.output(0);
  if (y.size() == 0) return;
  JobList<Sample> jobs(call);
  for (int64_t index = 0; index < call.batch_size(); ++index) {
    const Input x = call.input(0, index);
    if (x.is_compact() && y.is_compact(1)) {
      jobs.add({0, y.data() + index * y.stride(0) * y.item_size(), Bounds(x)},
               divide_up(x.bytes(), kWarpCopyBytes));
    } else {
      stack_sample(copy_cuda, call, index);
    }
  }
  jobs.launch(stack_compact, kWarps);
}

}  // namespace od::core
