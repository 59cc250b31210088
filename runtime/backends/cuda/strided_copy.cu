#include <opdock/cuda/gather.cuh>

#include "backends/cuda/strided_copy.hpp"

namespace od::rt {

cudaError_t strided_copy(cudaStream_t stream, void* to, const void* from, const Walk<2>& walk,
                         int64_t item) {
  return cuda::gather(stream, to, from, walk, item);
}

}  // namespace od::rt
