#include "kit/host/engines.hpp"

namespace od::kit {

void look_up_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  const int64_t rounds = rounds_for(call, 4);
  queue(call, program, recipe, 1, [=](Launcher& launcher, Sample sample) {
    sample.join_rows(true);
    launcher.add(0, variant_of(kApply, sample), job_for(sample, cut_into_pixels(sample, rounds)),
                 sample.x.count);
  });
}

void reduce_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  // One group joins all the counts of a channel, and a count of gray must fit 32 bits.
  constexpr int64_t kMostPartials = 128;
  const int64_t applying = rounds_for(call, 4), counting = rounds_for(call, 14);
  queue(call, program, recipe, 3, [=](Launcher& launcher, Sample sample) {
    sample.join_rows(false);
    const int64_t least = divide_up(cut_into_pixels(sample).groups(), kMostPartials);
    const Cut counted = cut_into_pixels(sample, std::max(counting, least));
    const int colours = colours_in(static_cast<int>(sample.x.channels));
    const int64_t bytes = kPartialsAt + counted.groups() * colours * 256 * int64_t{sizeof(uint)};
    const Address scratch = launcher.reserve(bytes * sample.x.count);
    const auto add = [&](int step, Variant variant, const Cut& cut) {
      Job job = job_for(sample, cut);
      job.scratch = scratch;
      job.scratch_image = bytes;
      job.partials = static_cast<int>(counted.groups());
      launcher.add(step, variant, job, sample.x.count);
    };
    add(0, variant_of(kCount, sample), counted);
    add(1, for_any_channels(kSummarise, sample), {colours, 1, 1});
    add(2, variant_of(kApply, sample), cut_into_pixels(sample, applying));
  });
}

// Passes go in turn to scratch, whose rows are aligned, and to the output.
void boxes_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  const int64_t rounds = rounds_for(call, 4);
  queue(call, program, recipe, 2, [=](Launcher& launcher, const Sample& sample) {
    const auto& [x, y] = std::tie(sample.x, sample.y);
    Images between = x;
    between.row_step = divide_up(row_bytes(sample), 16) * 16;
    between.image_step = between.row_step * x.height;
    const Address scratch = launcher.reserve(between.image_step * x.count);
    const auto add = [&](int pass, Variant variant, const Cut& cut) {
      using enum Launcher::InScratch;
      const bool fills_scratch = pass % 2 == 0;
      Sample step = sample;
      (fills_scratch ? step.y : step.x) = between;
      if (fills_scratch && pass > 0) {
        step.x = y;
        step.bounds = y.bounds(sample.item);
      }
      Job job = job_for(step, cut);
      job.scratch = scratch;
      job.is_aligned |= fills_scratch ? 1 : 0;
      launcher.add(pass, variant, job, x.count, fills_scratch ? kOutput : kInput);
    };
    bool is_fused = sample.item == 1;
    for (int64_t image = 0; image < (sample.params_step > 0 ? x.count : 1); ++image)
      is_fused = is_fused && sample.params_in<int>(launcher.table(), image) <= 1;
    if (is_fused) {
      add(0, variant_of(kFusedAcross, sample),
          in_rounds({divide_up(x.width, 16 * 16), divide_up(x.height, 2), kWarps},
                    for_height(sample, rounds)));
      add(1, for_any_channels(kFusedDown, sample),
          in_rounds({divide_up(row_bytes(sample), 4 * kWarp), divide_up(x.height, 16), kWarps},
                    for_height(sample, rounds)));
      return;
    }
    for (int pass = 0; pass < 6; ++pass) {
      add(pass, for_any_channels(pass < 3 ? kOnceAcross : kOnceDown, sample),
          {divide_up(row_bytes(sample), 16 * kWarp), x.height, kWarps});
    }
  });
}

void taps_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  queue(call, program, recipe, 1, [](Launcher& launcher, const Sample& sample) {
    const Cut cut{divide_up(sample.x.row_elements(), kTapColumns), divide_up(sample.x.height, 8),
                  1};
    launcher.add(0, for_any_channels(kApply, sample), job_for(sample, cut), sample.x.count);
  });
}

}  // namespace od::kit
