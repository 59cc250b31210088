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
  operands.run(add, operands.lent);
  operands.check_sum();

  const auto data = [&](size_t at) { return od::View(operands.lent[at]).data<float>(); };
  auto* const handle = static_cast<cudaStream_t>(stream.get()->handle);
  cudaEvent_t event = nullptr;
  (void)cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  const auto launch = [&] { bare_add<<<1, 8, 0, handle>>>(data(2), data(0), data(1)); };
  const auto launch_and_record = [&] {
    launch();
    (void)cudaEventRecord(event, handle);
  };
  const auto [lent, owned, bare, with_event] = time_calls(
      kCalls, [&] { stream.synchronize(); }, [&] { operands.run(add, operands.lent); },
      [&] { operands.run(add, operands.owned); }, launch, launch_and_record);
  results["cuda_add_lent"] = lent;
  results["cuda_add_owned"] = owned;
  results["cuda_bare_launch"] = bare;
  results["cuda_bare_launch_and_event"] = with_event;
  (void)cudaEventDestroy(event);
  if (cudaGetLastError() != cudaSuccess) od::fail(OD_ERROR_DEVICE, "the bare launch failed");
}

}  // namespace bench
