#include <cuda_runtime.h>

#include "calls.hpp"

namespace bench {
namespace {

__global__ void bare_add(float* y, const float* a, const float* b) {
  y[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

}  // namespace

// Rounds are shorter than the driver's queue, so this is the host's time and not the GPU's.
void time_cuda_calls(Results& results, DLDevice device) {
  constexpr int kCalls = 200;
  if (cudaSetDevice(device.device_id) != cudaSuccess) od::fail(OD_ERROR_DEVICE, "no CUDA device");
  const od::Stream stream(device);
  Operands operands(device, stream.get());
  const od::Prepared add("core.add");
  const auto drain = [&] { stream.synchronize(); };
  results["cuda_add_lent"] = time_calls(kCalls, [&] { operands.run(add, operands.lent); }, drain);
  operands.check_sum();
  results["cuda_add_owned"] = time_calls(kCalls, [&] { operands.run(add, operands.owned); }, drain);

  const auto data = [&](size_t at) { return od::View(operands.lent[at]).data<float>(); };
  auto* const handle = static_cast<cudaStream_t>(stream.get()->handle);
  results["cuda_bare_launch"] =
      time_calls(kCalls, [&] { bare_add<<<1, 8, 0, handle>>>(data(2), data(0), data(1)); }, drain);
  if (cudaGetLastError() != cudaSuccess) od::fail(OD_ERROR_DEVICE, "the bare launch failed");
}

}  // namespace bench
