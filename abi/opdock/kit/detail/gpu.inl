#include "opdock/kit/detail/gpu.hpp"

namespace od::kit {

void map_elements_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  queue(call, program, recipe, 1, [](Launcher& launcher, Sample sample) {
    sample.join_rows(true);
    const Cut cut{divide_up(row_bytes(sample), 4 * 16 * kWarp), sample.x.height, kWarps};
    launcher.add(0, for_any_channels(kApply, sample), job_for(sample, cut), sample.x.count);
  });
}

// Its job has the second input at `low`.
void map_floats_on_gpu(Call call, const Program& program, const Recipe& recipe) {
  Launcher launcher(call, program, 1);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const View x = call.input(0, sample);
    if (x.size() == 0) continue;
    Sample params{};
    params.params = add_params(call, sample, recipe, launcher.table());
    Job job = job_for(params, {divide_up(x.bytes(), 4 * 16 * kGroupThreads), 1, 1});
    job.x = address_of(x.data());
    job.y = address_of(call.output(0, sample).data());
    job.low = address_of(call.input(call.num_inputs() - 1, sample).data());
    job.row_bytes = x.bytes();
    const int kind =
        x.item_size() == 4 ? kFloat32 : (x.dtype().code == kDLFloat ? kFloat16 : kBFloat16);
    launcher.add(0, {kApply, 1, kind}, job, 1);
  }
  launcher.launch();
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
