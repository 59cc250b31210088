// The weights of a call's axes, in device memory.
//
// An axis has a table of words: for each output its first input, and then for each tap a row of
// weights. Every output has the same number of taps, all inside the input; spare ones weigh zero.
#pragma once

#include "common/vulkan/jobs.hpp"
#include "image/resize/arithmetic.hpp"

namespace od::image {

// The most taps that one lane walks.
constexpr int kMostLaneTaps = 128;

// Rounding may add one more to a footprint, where the filter ends and weighs nothing.
inline int taps_of(const Axis& axis) {
  if (axis.kind() == Filter::kNearest) return 1;
  return static_cast<int>(std::min<double>(std::ceil(2 * axis.support()), axis.inputs()));
}

// As `Axis` in resize.glsl.
struct AxisTable {
  int64_t offset;
  int32_t taps, outputs;
};

// A shader computes the weights where the device has doubles, and otherwise the host does.
class WeightTables {
 public:
  WeightTables(Call call, int64_t most_axes, Sampling sampling, bool is_fixed);

  // `taps` is from taps_of(axis) to the number of inputs.
  AxisTable add(const Axis& axis, int taps);
  // Queues the work, and returns the address that the offsets count from.
  const std::byte* fill();

 private:
  struct DeviceJob {
    uint32_t first_warp;
    int32_t inputs, outputs, taps;
    double scale, support, shrink;
    int64_t offset;
  };
  struct HostJob {
    Axis axis;
    AxisTable table;
  };
  // Enough for a batch of images of one size to share their two tables.
  struct Recent {
    int inputs;
    AxisTable table;
  };

  void compute(const HostJob& job, uint32_t* words) const;

  Call call_;
  Sampling sampling_;
  bool is_fixed_;
  bool has_doubles_;
  std::array<Recent, 2> recent_{};
  vulkan::JobList<DeviceJob> device_jobs_;
  HostJob* host_jobs_;
  int64_t host_count_ = 0;
  // The host's tables lie before the address, so that they are one piece.
  int64_t host_bytes_ = 0, device_bytes_ = 0;
};

}  // namespace od::image
