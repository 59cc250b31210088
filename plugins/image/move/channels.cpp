#include "image/general.hpp"
#include "image/ops.hpp"
#include "kit/host/units.hpp"

namespace od::image {
namespace {

using namespace kit::move_unit;

Shape chosen_shape(Call call, Input x) {
  check_bounded(x);
  const od_value& order = call.attr(0);
  const int64_t channels = Images(x).channels;
  for (int64_t at = 0; order.type != OD_VALUE_NONE && at < order.count; ++at) {
    if (order.integers[at] < channels) continue;
    fail(OD_ERROR_VALUE, "attribute 'order' holds ", order.integers[at], ", but input 'x' has ",
         channels, channels == 1 ? " channel" : " channels");
  }
  Shape shape(x.dtype(), x.shape().first(x.rank() == 4 ? 3 : 2));
  shape.push_back(order.count);
  return shape;
}

void choose(Call call, Input first) {
  std::vector<Move> moves;
  const int64_t item = first.item_size();
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Images x(call.input(0, sample));
    const od_value& order = call.attr(0, sample);
    moves.push_back({x,
                     Images(call.output(0, sample)),
                     item,
                     every(x.row_step),
                     every(x.channels * item),
                     {},
                     Dims(order.integers, order.count)});
  }
  move_pixels(call, moves);
}

}  // namespace

Op channels_op() {
  Op described =
      op("channels", "Takes some channels in any order, as from RGB to BGR.")
          .input("x", kAnyImageArg)
          .output("y")
          .required<Dims>("order", {.doc = "The input's channel for each of the output's.",
                                    .range = {{0, 1 << 24}},
                                    .count = {1, 0},
                                    .variable = true})
          .shapes<chosen_shape>()
          .example("uint8[48,64,3]", "order=2,1,0");
  return kit::add_unit_kernels<choose, why_not_on_vulkan>(described, 0);
}

}  // namespace od::image
