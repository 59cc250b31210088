#include "common/copy/cpu.hpp"

#include "common/layout.hpp"
#include "image/place/kernels.hpp"
#include "opdock/kit/half.hpp"

namespace od::image {
namespace {

void copy_images(Call call, const Images& to, const Images& from, bool mirrors) {
  const Input model = call.input(0);
  const int64_t item = model.item_size();
  const std::array shape{from.count, from.height, from.width, from.channels};
  const auto strides = [item](const Images& x, int64_t pixel) {
    return std::array<int64_t, 4>{x.image_step / item, x.row_step / item, pixel, 1};
  };
  std::byte* const first = from.data + (mirrors ? (from.width - 1) * from.channels * item : 0);
  const Layout target(model, to.data, shape, strides(to, to.channels));
  const Layout source(model, first, shape, strides(from, mirrors ? -from.channels : from.channels));
  copy_cpu(call, target.view(), source.view());
}

// Row by row, so that each cache line of the output is written once.
template <class T>
void pad_images(Call call, const Placement& placement, T fill) {
  const Images &x = placement.x, &y = placement.y;
  const int64_t top = placement.top, before = placement.left * x.channels;
  const auto pad_rows = [&](int64_t begin, int64_t end) {
    for (; begin < end; ++begin) {
      const int64_t image = begin / y.height;
      const int64_t line = begin % y.height - top;
      T* const row = y.row<T>(image, line + top);
      T* next = std::fill_n(row, before, fill);
      if (line >= 0 && line < x.height) {
        next = std::copy_n(x.row<const T>(image, line), x.row_elements(), next);
      }
      std::fill(next, row + y.row_elements(), fill);
    }
  };
  call.parallel_for(y.count * y.height, grain_for(y.row_elements() * sizeof(T)), pad_rows);
}

}  // namespace

void place_cpu(Call call, std::span<const Placement> placements, int64_t item, uint32_t fill) {
  if (placements.empty()) return;
  const Target& first = placements[0].y;
  call.parallel_for(std::ssize(placements), grain_for(first.height * first.row_elements()),
                    [&](int64_t at, int64_t end) {
                      for (; at < end; ++at) {
                        const auto& [x, y, mirrors, top, left] = placements[at];
                        if (x.height == y.height && x.width == y.width) {
                          copy_images(call, y, x, mirrors);
                        } else if (item == sizeof(float)) {
                          pad_images(call, placements[at], float_of(fill));
                        } else {
                          pad_images(call, placements[at], static_cast<uint8_t>(fill));
                        }
                      }
                    });
}

}  // namespace od::image
