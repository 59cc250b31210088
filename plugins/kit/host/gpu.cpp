#include "kit/host/gpu.hpp"

namespace od::kit {
namespace {

constexpr int kWarp = 32, kWarps = kGroupThreads / kWarp;
// Fewer groups than this leave parts of a large GPU idle.
constexpr int64_t kEnoughGroups = 4096;

int64_t row_bytes(const Sample& sample) { return sample.x.row_elements() * sample.item; }

Variant variant_of(int stage, const Sample& sample) {
  return {stage, static_cast<int>(sample.item), static_cast<int>(sample.x.channels)};
}
Variant for_any_channels(int stage, const Sample& sample) {
  return {stage, static_cast<int>(sample.item), 1};
}

// The fewest rounds that need no more groups than `most` would.
Cut in_rounds(Cut cut, int64_t most) {
  cut.rounds = divide_up(cut.groups(), divide_up(cut.groups(), most));
  return cut;
}

// A warp takes 16 bytes of each channel for each lane.
Cut cut_into_pixels(const Sample& sample, int64_t most_rounds = 1) {
  return in_rounds({divide_up(sample.x.width * sample.item, 16 * kWarp), sample.x.height, kWarps},
                   most_rounds);
}

// A group's start is worth several rounds of about 6 KB, if the call is large enough.
int64_t rounds_for(Call call, int64_t most) {
  int64_t bytes = 0;
  for (int64_t at = 0; at < call.batch_size(); ++at) bytes += call.output(0, at).bytes();
  return std::clamp<int64_t>(bytes / (kEnoughGroups * 48 * kGroupThreads), 1, most);
}

// In a small image, longer rounds leave more of the last group's teams idle than they save.
int64_t for_height(const Sample& sample, int64_t rounds) {
  return std::clamp<int64_t>(sample.x.height / 128, 1, rounds);
}

template <class Add>
void queue(Call call, const Program& program, const Recipe& recipe, int jobs, const Add& add) {
  Launcher launcher(call, program, jobs);
  each_sample(call, recipe, launcher.table(), [&](const Sample& sample) { add(launcher, sample); });
  launcher.launch();
}

}  // namespace

void map_elements_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  queue(call, program, recipe, 1, [](Launcher& launcher, Sample sample) {
    sample.join_rows(true);
    const Cut cut{divide_up(row_bytes(sample), 4 * 16 * kWarp), sample.x.height, kWarps};
    launcher.add(0, for_any_channels(kApply, sample), job_for(sample, cut), sample.x.count);
  });
}

void map_pixels_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  const int64_t rounds = rounds_for(call, 4);
  queue(call, program, recipe, 1, [=](Launcher& launcher, Sample sample) {
    sample.join_rows(true);
    if (sample.x.channels < 3) {
      sample.x.width = sample.y.width = row_bytes(sample);
      sample.x.channels = sample.y.channels = sample.item = 1;
    }
    launcher.add(0, variant_of(kApply, sample), job_for(sample, cut_into_pixels(sample, rounds)),
                 sample.x.count);
  });
}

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
  const int64_t applying = rounds_for(call, 4), counting = rounds_for(call, 32);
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

// A team's rounds go down the image.
void stencil_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  const int64_t most = rounds_for(call, 8);
  queue(call, program, recipe, 1, [=](Launcher& launcher, const Sample& sample) {
    const int64_t bands = divide_up(sample.x.height, 4 * for_height(sample, most));
    Job job = job_for(sample, {divide_up(row_bytes(sample), 16 * 16), bands, kGroupThreads / 16});
    job.rounds = static_cast<int>(divide_up(sample.x.height, 4 * bands));
    launcher.add(0, variant_of(kApply, sample), job, sample.x.count);
  });
}

// Passes go in turn to scratch, whose rows are aligned, and to the output.
void boxes_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  const int64_t rounds = rounds_for(call, 2);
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

// A job for each run of images that have one filter.
void gather_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  const int64_t rounds = rounds_for(call, kMostTiles);
  queue(call, program, recipe, 1, [=](Launcher& launcher, const Sample& sample) {
    // Tiles that share unaligned quads should be written at about one time.
    const int64_t most = sample.y.row_step % 16 == 0 ? rounds : std::min<int64_t>(rounds, 2);
    const Cut cut =
        in_rounds({divide_up(sample.y.width, 32), divide_up(sample.y.height, 32), 1}, most);
    const auto filter_of = [&](int64_t image) {
      return sample.params_in<int>(launcher.table(), image);
    };
    for (int64_t first = 0, end = 0; first < sample.x.count; first = end) {
      const int filter = filter_of(first);
      while (end < sample.x.count && filter_of(end) == filter) ++end;
      launcher.add(0, (sample.item == 1 ? variant_of : for_any_channels)(filter, sample),
                   job_for(sample.part(first, end - first), cut), end - first);
    }
  });
}

}  // namespace od::kit
