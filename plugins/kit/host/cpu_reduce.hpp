// The CPU's engine that reduces an image, and then maps it.
#pragma once

#include <numeric>

#include "kit/host/cpu_tables.hpp"

namespace od::kit {

// Of one image.
struct Counts {
  [[nodiscard]] Summary summary_of(int channel) const;

  int kind;  // such as OD_HISTOGRAM
  bool is_float;
  int64_t pixels;
  std::array<std::array<uint32_t, 256>, 3> levels{};
  std::array<uint32_t, 3> lowest{~0U, ~0U, ~0U}, highest{};  // ranks
  int64_t gray_sum = 0;
};

Counts count_on_cpu(Call call, const Sample& image, int kind);

template <class Math>
struct Summarised {
  Math::Params params;
  std::array<Summary, 3> channels;
};

template <class Math>
void map_summarised_run(const Run& run) {
  with_constant<1, 2, 3, 4>(run.channels, [&](auto channels) {
    vectorised([&] {
      const auto known = *static_cast<const Summarised<Math>*>(run.params);
      auto* const to = reinterpret_cast<float*>(run.to);
      const auto* const from = reinterpret_cast<const float*>(run.from);
      const int64_t count = run.pixels * channels;
      OD_INDEPENDENT_LOOP
      for (int64_t at = 0; at < count; at += channels) {
        OD_UNROLLED(k, decltype(channels)::value) {
          const float x = from[at + k];
          to[at + k] =
              k < colours_in(channels) ? Math::apply(x, known.channels[k % 3], known.params) : x;
        }
      }
    });
  });
}

template <class Math>
void reduce_on_cpu(Call call, const Recipe& recipe) {
  Table table(call);
  each_sample(call, recipe, table, [&](const Sample& sample) {
    each_image(call, sample, [&](const Sample& image) {
      const Counts counts = count_on_cpu(call, image, Math::kGathers);
      const int colours = colours_in(static_cast<int>(image.x.channels));
      Summarised<Math> known{image.params_in<typename Math::Params>(table), {}};
      for (int k = 0; k < colours; ++k) known.channels[k] = counts.summary_of(k);
      if constexpr (Math::kGathers != OD_HISTOGRAM) {
        if (counts.is_float) return map_runs(call, image, &known, map_summarised_run<Math>);
      }
      Tables tables;
      std::iota(tables[colours].begin(), tables[colours].end(), 0);
      for (int k = 0; k < colours; ++k) {
        Summary summary = known.channels[k];
        for (int level = 0; level < 256; summary.below += counts.levels[k][level++])
          tables[k][level] = Math::apply(static_cast<Byte>(level), summary, known.params);
      }
      map_runs(call, image, &tables, look_up_run<true>);
    });
  });
}

}  // namespace od::kit
