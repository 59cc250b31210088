#pragma once

#include <cuda_runtime_api.h>

#include <opdock/cpp/error.hpp>

namespace od::codec {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();
  fail(status == cudaErrorMemoryAllocation ? OD_ERROR_MEMORY : OD_ERROR_DEVICE, "CUDA failed ",
       doing, ": ", cudaGetErrorString(status));
}

}  // namespace od::codec
