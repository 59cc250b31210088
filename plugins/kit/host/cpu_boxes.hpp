// The CPU's engine for passes of a box.
#pragma once

#include <vector>

#include "opdock/kit/detail/cpu_stencils.hpp"

namespace od::kit {

// One pass of a box over a line of elements, whose neighbours `line_at(tap)` gives.
template <class Math, class T>
class BoxPass {
 public:
  using Sum = std::conditional_t<std::is_same_v<T, float>, float, uint>;

  BoxPass(const Math::Params& params, int64_t count) : params_(params), count_(count) {}

  // With `follows`, the last line was the one before this; its sums then only need to move on.
  template <class LineAt>
  void apply(T* to, const LineAt& line_at, bool follows) {
    const int reach = params_.reach;
    const T *const first = line_at(-reach - 1), *const last = line_at(reach + 1);
    if (reach == 0) return finish_narrow(to, first, last, std::array{line_at(0)});
    if (reach == 1)
      return finish_narrow(to, first, last, std::array{line_at(-1), line_at(0), line_at(1)});
    // A running sum of floats would drift, and keep a NaN for good.
    if (follows && std::is_integral_v<T>) {
      add([first, entering = line_at(reach)](int64_t at) {
        return static_cast<Sum>(entering[at] - first[at]);
      });
    } else {
      sums_.assign(count_, 0);
      for (int tap = -reach; tap <= reach; ++tap)
        add([line = line_at(tap)](int64_t at) { return Sum(line[at]); });
    }
    finish(to, first, last, [sums = sums_.data()](int64_t at) { return sums[at]; });
  }

  // The same where the neighbours lie `step` elements apart in one padded line.
  void apply_along(T* to, const T* line, int64_t step) {
    const int64_t reach = params_.reach * step;
    if (params_.reach < 8 || !std::is_integral_v<T>)
      return apply(to, [=](int tap) { return line + tap * step; }, false);
    sums_.resize(count_);
    for (int64_t channel = 0; channel < step; ++channel) {
      Sum sum = 0;
      for (int64_t at = channel - reach - step; at < channel + reach; at += step) sum += line[at];
      for (int64_t at = channel; at < count_; at += step)
        sums_[at] = sum += line[at + reach] - line[at - reach - step];
    }
    finish(to, line - reach - step, line + reach + step,
           [sums = sums_.data()](int64_t at) { return sums[at]; });
  }

 private:
  template <class Term>
  void add(const Term& given) {
    vectorised([&] {
      const Term term = given;
      Sum* const sums = sums_.data();
      OD_INDEPENDENT_LOOP
      for (int64_t at = 0, count = count_; at < count; ++at) sums[at] += term(at);
    });
  }

  // Bytes go by words, whose even and odd bytes are summed in halves.
  template <size_t kCount>
  void finish_narrow(T* to, const T* first, const T* last,
                     std::array<const T*, kCount> given) const {
    vectorised([&] {
      const std::array lines = given;
      const auto params = params_;
      T* const made = to;
      const T *const a = first, *const b = last;
      const int64_t count = count_, words = std::is_integral_v<T> ? count / 4 : 0;
      if constexpr (std::is_integral_v<T>) {
        OD_INDEPENDENT_LOOP
        for (int64_t at = 0; at < words; ++at) {
          uint word = 0;
          OD_UNROLLED(k, 2) {
            const auto halves = [&](const T* line) {
              return word_at(line + 4 * at) >> 8 * k & 0x00FF00FF;
            };
            const uint ends = halves(a) + halves(b);
            uint inner = 0;
            OD_UNROLLED(n, int{kCount}) inner += halves(lines[n]);
            word |= uint{Math::apply(inner & 0xFFFF, ends & 0xFFFF, params)} << 8 * k;
            word |= uint{Math::apply(inner >> 16, ends >> 16, params)} << (8 * k + 16);
          }
          set_word(made + 4 * at, word);
        }
      }
      OD_INDEPENDENT_LOOP
      for (int64_t at = 4 * words; at < count; ++at) {
        Sum inner = 0;
        OD_UNROLLED(n, int{kCount}) inner += lines[n][at];
        made[at] = Math::apply(inner, static_cast<Sum>(a[at] + b[at]), params);
      }
    });
  }

  template <class Inner>
  void finish(T* to, const T* first, const T* last, const Inner& given) const {
    vectorised([&] {
      const Inner inner = given;
      const auto params = params_;
      T* const made = to;
      const T *const a = first, *const b = last;
      OD_INDEPENDENT_LOOP
      for (int64_t at = 0, count = count_; at < count; ++at)
        made[at] = Math::apply(inner(at), static_cast<Sum>(a[at] + b[at]), params);
    });
  }

  Math::Params params_;
  int64_t count_;
  std::vector<Sum> sums_;
};

template <class Math, class T>
void box_passes(Call call, const Sample& image, const Images& between,
                const typename Math::Params& params) {
  const int64_t step = image.x.channels, count = image.x.row_elements();
  const int64_t margin = (params.reach + 1) * step;
  each_band(call, image, [&](int64_t y, int64_t end) {
    BoxPass<Math, T> pass(params, count);
    std::vector<T> lines(2 * (count + 2 * margin));
    for (; y < end; ++y) {
      T *from = lines.data() + margin, *to = from + count + 2 * margin;
      std::copy_n(image.x.row<T>(0, y), count, from);
      for (int round = 0; round < 3; ++round, std::swap(from, to)) {
        for (int64_t at = 0; at < margin; ++at) {
          from[-1 - at] = from[step - 1 - at];
          from[count + at] = from[count + at - step];
        }
        pass.apply_along(round < 2 ? to : between.row<T>(0, y), from, step);
      }
    }
  });
  for (int round = 0; round < 3; ++round) {
    const Images &from = round == 1 ? image.y : between, &to = round == 1 ? between : image.y;
    const int64_t grain = std::max<int64_t>(grain_for(count * image.item), 4 * params.reach);
    call.parallel_for(from.height, grain, [&](int64_t begin, int64_t end) {
      BoxPass<Math, T> pass(params, count);
      for (int64_t y = begin; y < end; ++y) {
        const auto line_at = [&](int tap) -> const T* {
          return from.row<T>(0, std::clamp<int64_t>(y + tap, 0, from.height - 1));
        };
        pass.apply(to.row<T>(0, y), line_at, y > begin);
      }
    });
  }
}

template <class Math>
void boxes_on_cpu(Call call, const Recipe& recipe) {
  Table table(call);
  each_sample(call, recipe, table, [&](const Sample& sample) {
    each_image(call, sample, [&](const Sample& image) {
      Images between = image.x;
      between.row_step = between.row_elements() * image.item;
      const auto memory =
          std::make_unique_for_overwrite<std::byte[]>(between.row_step * between.height);
      between.data = memory.get();
      (image.item == 1 ? box_passes<Math, Byte>
                       : box_passes<Math, float>)(call, image, between,
                                                  image.params_in<typename Math::Params>(table));
    });
  });
}

}  // namespace od::kit
