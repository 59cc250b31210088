// The CPU's engine for neighbourhoods.
#pragma once

#include "opdock/kit/detail/cpu_maps.hpp"

namespace od::kit {

// Calls visit(begin, end) on the CPU's threads, for bands of an image's rows.
template <class Visit>
void each_band(Call call, const Sample& image, const Visit& visit) {
  call.parallel_for(image.y.height, grain_for(image.y.row_elements() * image.item), visit);
}

template <class Math, class T>
void stencil_row(const Sample& image, int64_t y, const typename Math::Params& given) {
  const int64_t step = image.x.channels, count = image.x.row_elements();
  const T* const middle = image.x.row<T>(0, y);
  T* const to = image.y.row<T>(0, y);
  if (y == 0 || y == image.x.height - 1 || image.x.width < 3) {
    std::copy_n(middle, count, to);
    return;
  }
  vectorised([to, middle, step, count, given, above = image.x.row<T>(0, y - 1),
              below = image.x.row<T>(0, y + 1)] {
    using Nine = std::conditional_t<std::is_same_v<T, float>, RealAround, Around>;
    const auto params = given;
    const T *const a = above, *const b = middle, *const c = below;
    T* const made = to;
    const int64_t side = step, end = count - step;
    OD_INDEPENDENT_LOOP
    for (int64_t at = side; at < end; ++at) {
      made[at] = Math::apply(Nine{{a[at - side], a[at], a[at + side], b[at - side], b[at],
                                   b[at + side], c[at - side], c[at], c[at + side]}},
                             params);
    }
  });
  std::copy_n(middle, step, to);
  std::copy_n(middle + count - step, step, to + count - step);
  for (int64_t at = step - 1; step % 2 == 0 && at < count; at += step) to[at] = middle[at];
}

template <class Math>
void stencil_on_cpu(Call call, const Recipe& recipe) {
  Table table(call);
  each_sample(call, recipe, table, [&](const Sample& sample) {
    each_image(call, sample, [&](const Sample& image) {
      const auto params = image.params_in<typename Math::Params>(table);
      each_band(call, image, [&](int64_t y, int64_t end) {
        for (; y < end; ++y)
          (image.item == 1 ? stencil_row<Math, Byte> : stencil_row<Math, float>)(image, y, params);
      });
    });
  });
}

}  // namespace od::kit
