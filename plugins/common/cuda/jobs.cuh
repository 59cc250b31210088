// A ragged batch in one launch: each sample is a job, and each warp finds its own in a table.
#pragma once

#include "opdock/kit/cuda.cuh"

namespace od::gpu {

// A Job is a plain struct with a `uint32_t first_warp`. Pass this as `const __grid_constant__`.
template <class Job>
struct Jobs {
  Job only;  // one job needs no table, and so no copy to the device
  const Job* table;
  uint32_t count;
  uint32_t warps;

  __device__ __forceinline__ Job at(uint32_t index) const {
    if (count == 1) return only;
    return table[index];
  }

  __device__ __forceinline__ Job of(uint32_t warp) const {
    if (count == 1) return only;
    // Each round, the lanes look at 32 evenly spaced jobs at once.
    uint32_t first = 0;
    for (uint32_t left = count; left > 1;) {
      const uint32_t step = (left + kWarp - 1) / kWarp;
      const uint32_t offset = lane() * step;
      const bool started = offset < left && table[first + offset].first_warp <= warp;
      const uint32_t passed = (__popc(__ballot_sync(~0U, started)) - 1) * step;
      first += passed;
      left = min(step, left - passed);
    }
    return table[first];
  }
};

// Gathers jobs for one kernel: up to one a sample, unless told otherwise.
template <class Job>
class JobList {
 public:
  explicit JobList(Call call) : JobList(call, call.batch_size()) {}
  JobList(Call call, int64_t capacity) : call_(call), capacity_(capacity) {}

  void add(Job job, int64_t warps) {
    if (warps == 0) return;
    if (warps > INT32_MAX - jobs_.warps) {
      fail(OD_ERROR_UNSUPPORTED, "the batch has too many rows for one launch; split it");
    }
    job.first_warp = jobs_.warps;
    jobs_.warps += static_cast<uint32_t>(warps);
    if (jobs_.count == 1) {
      staged_ = call_.scratch<Job>(capacity_, OD_SCRATCH_PINNED);
      staged_[0] = jobs_.only;
    }
    (jobs_.count == 0 ? jobs_.only : staged_[jobs_.count]) = job;
    ++jobs_.count;
  }

  template <class... Params, class... Args>
  void launch(void (*kernel)(Jobs<Job>, Params...), int warps_per_block, const Args&... args) {
    launch_sharing(kernel, warps_per_block, 0, args...);
  }

  // With that much dynamic shared memory for each warp.
  template <class... Params, class... Args>
  void launch_sharing(void (*kernel)(Jobs<Job>, Params...), int warps_per_block, size_t bytes,
                      const Args&... args) {
    queue(kernel, blocks(jobs_.warps, warps_per_block), warps_per_block * kWarp,
          warps_per_block * bytes, args...);
  }

  // With a whole block in the place of each warp.
  template <class... Params, class... Args>
  void launch_blocks(void (*kernel)(Jobs<Job>, Params...), uint32_t threads, const Args&... args) {
    queue(kernel, jobs_.warps, threads, 0, args...);
  }

  // For a kernel that prepares the launch. No job may be added after this.
  const Jobs<Job>& uploaded() {
    if (jobs_.count > 1 && jobs_.table == nullptr) {
      Job* table = call_.scratch<Job>(jobs_.count, OD_SCRATCH_DEVICE);
      check(cudaMemcpyAsync(table, staged_, jobs_.count * sizeof(Job), cudaMemcpyHostToDevice,
                            call_.stream<cudaStream_t>()));
      jobs_.table = table;
    }
    return jobs_;
  }

 private:
  template <class Kernel, class... Args>
  void queue(Kernel kernel, uint32_t grid, uint32_t threads, size_t bytes, const Args&... args) {
    if (jobs_.count == 0) return;
    gpu::launch_sharing(call_, kernel, grid, threads, bytes, uploaded(), args...);
  }

  Call call_;
  int64_t capacity_;
  Jobs<Job> jobs_{};
  Job* staged_ = nullptr;
};

}  // namespace od::gpu
