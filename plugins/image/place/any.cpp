#include "image/general.hpp"
#include "image/place/kernels.hpp"

namespace od::image {

void place_any(Call call, std::span<const Placement> placements, double value) {
  using namespace kit::move_unit;
  const int64_t item = call.input(0).item_size();
  std::vector<Move> moves;
  for (const Placement& own : placements) {
    const auto row = [&own](int64_t at) {
      return at >= own.top && at < own.top + own.x.height ? (at - own.top) * own.x.row_step
                                                          : kOutside;
    };
    const auto column = [&own, item](int64_t at) {
      at = own.mirrors ? own.x.width - 1 - at : at - own.left;
      return at >= 0 && at < own.x.width ? at * own.x.channels * item : kOutside;
    };
    moves.push_back({own.x, own.y, item, row, column,
                     kit::pixel_of(call.input(0), own.x.channels, {&value, 1}, "value")});
  }
  move_pixels(call, moves);
}

}  // namespace od::image
