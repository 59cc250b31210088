#include "image/resize/vulkan_weights.hpp"

#include "shaders/resize_weights.h"
#include "shaders/upload.h"

namespace od::image {

WeightTables::WeightTables(Call call, int64_t most_axes, Sampling sampling, bool is_fixed)
    : call_(call),
      sampling_(sampling),
      is_fixed_(is_fixed),
      has_doubles_(vulkan::refusal(call, kResizeWeights) == nullptr),
      device_jobs_(call, most_axes),
      host_jobs_(call.scratch<HostJob>(most_axes)) {}

AxisTable WeightTables::add(const Axis& axis, int taps) {
  for (const auto& [inputs, table] : recent_) {
    if (inputs == axis.inputs() && table.outputs == axis.outputs() && table.taps == taps) {
      return table;
    }
  }
  const int64_t bytes = int64_t{axis.outputs()} * (taps + 1) * 4;
  AxisTable table{device_bytes_, taps, axis.outputs()};
  if (has_doubles_ && sampling_.filter < Filter::kNearest && taps <= kMostLaneTaps) {
    device_bytes_ += bytes;
    device_jobs_.add(
        {0, axis.inputs(), axis.outputs(), taps, axis.scale(), axis.support(), axis.shrink(),
         table.offset},
        divide_up(axis.outputs(), vulkan::kWarp), false,
        vulkan::specialized(is_fixed_, sampling_.filter == Filter::kBicubic, sampling_.antialias));
  } else {
    host_bytes_ += bytes;
    table.offset = -host_bytes_;
    host_jobs_[host_count_++] = {axis, table};
  }
  recent_ = {{{axis.inputs(), table}, recent_[0]}};
  return table;
}

void WeightTables::compute(const HostJob& job, uint32_t* words) const {
  const auto& [axis, table] = job;
  for (int output = 0; output < table.outputs; ++output) {
    const Footprint taken = axis.footprint(output);
    const int start = std::min(taken.first, axis.inputs() - table.taps);
    words[output] = start;
    for (int tap = 0; tap < table.taps; ++tap) {
      const int own = start + tap - taken.first;
      const double weight = own >= 0 && own < taken.count ? axis.weight(taken, own) : 0;
      words[int64_t{tap + 1} * table.outputs + output] =
          is_fixed_ ? FixedPoint::weight_of(weight) : bits_of(FloatingPoint<>::weight_of(weight));
    }
  }
}

const std::byte* WeightTables::fill() {
  const std::byte* first = call_.scratch<std::byte>(host_bytes_ + device_bytes_, OD_SCRATCH_DEVICE);
  device_jobs_.dispatch(kResizeWeights, first + host_bytes_);
  if (host_count_ > 0) {
    constexpr int64_t kAxesPerTask = 8;
    const std::span<uint32_t> words(call_.scratch<uint32_t>(host_bytes_ / 4), host_bytes_ / 4);
    call_.parallel_for(host_count_, kAxesPerTask, [&](int64_t begin, int64_t end) {
      for (const HostJob& job : std::span(host_jobs_ + begin, host_jobs_ + end)) {
        compute(job, &words[(host_bytes_ + job.table.offset) / 4]);
      }
    });
    const struct {
      const std::byte* to;
      uint64_t words;
    } constants{first, words.size()};
    vulkan::dispatch(
        call_, {kUpload, divide_up(std::ssize(words), vulkan::kThreads), {}, std::as_bytes(words)},
        constants);
  }
  return first + host_bytes_;
}

}  // namespace od::image
