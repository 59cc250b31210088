// How each engine divides a call among a GPU's threads. The .glsl files have the kernels.
#pragma once

#include "opdock/kit/detail/launcher.hpp"

namespace od::kit {

using GpuEngine = void(Call call, const Program& program, const Recipe& recipe);

GpuEngine map_elements_on_gpu, map_floats_on_gpu, map_pixels_on_gpu, stencil_on_gpu, gather_on_gpu;

constexpr int kWarp = 32, kWarps = kGroupThreads / kWarp;
// Fewer groups than this leave parts of a large GPU idle.
constexpr int64_t kEnoughGroups = 4096;

inline int64_t row_bytes(const Sample& sample) { return sample.x.row_elements() * sample.item; }

inline Variant variant_of(int stage, const Sample& sample) {
  return {stage, static_cast<int>(sample.item), static_cast<int>(sample.x.channels)};
}
inline Variant for_any_channels(int stage, const Sample& sample) {
  return {stage, static_cast<int>(sample.item), 1};
}

// The fewest rounds that need no more groups than `most` would.
inline Cut in_rounds(Cut cut, int64_t most) {
  cut.rounds = divide_up(cut.groups(), divide_up(cut.groups(), most));
  return cut;
}

// A warp takes 16 bytes of each channel for each lane.
inline Cut cut_into_pixels(const Sample& sample, int64_t most_rounds = 1) {
  return in_rounds({divide_up(sample.x.width * sample.item, 16 * kWarp), sample.x.height, kWarps},
                   most_rounds);
}

// A group's start is worth several rounds of about 6 KB, if the call is large enough.
inline int64_t rounds_for(Call call, int64_t most) {
  int64_t bytes = 0;
  for (int64_t at = 0; at < call.batch_size(); ++at) bytes += call.output(0, at).bytes();
  return std::clamp<int64_t>(bytes / (kEnoughGroups * 48 * kGroupThreads), 1, most);
}

// In a small image, longer rounds leave more of the last group's teams idle than they save.
inline int64_t for_height(const Sample& sample, int64_t rounds) {
  return std::clamp<int64_t>(sample.x.height / 128, 1, rounds);
}

template <class Add>
void queue(Call call, const Program& program, const Recipe& recipe, int jobs, const Add& add) {
  Launcher launcher(call, program, jobs);
  each_sample(call, recipe, launcher.table(), [&](const Sample& sample) { add(launcher, sample); });
  launcher.launch();
}

}  // namespace od::kit
