// image.collate and image.patches, which make one tensor of a batch's images.
#include "image/ops.hpp"
#include "image/place/placing.hpp"

namespace od::image {
namespace {

using namespace kit::move_unit;

// In the order of the attribute's choices.
enum class Order : uint8_t { kChw, kHwc };

// One compact image in either layout.
struct Sides {
  Sides(View x, Order order) : is_planar(order == Order::kChw && x.rank() == 3) {
    if (x.rank() != 2 && x.rank() != 3)
      fail(OD_ERROR_VALUE, "input 'x' has shape ", shape_text(x.shape()),
           "; expected one image for each sample");
    height = x.shape(is_planar ? 1 : 0);
    width = x.shape(is_planar ? 2 : 1);
    channels = x.rank() == 2 ? 1 : x.shape(is_planar ? 0 : 2);
  }

  // A plane counts as an image.
  [[nodiscard]] Images at(std::byte* data, int64_t item) const {
    Images images{};
    images.data = data;
    images.count = is_planar ? channels : 1;
    images.height = height;
    images.width = width;
    images.channels = is_planar ? 1 : channels;
    images.row_step = images.row_elements() * item;
    images.image_step = height * images.row_step;
    return images;
  }

  int64_t height, width, channels;
  bool is_planar;
};

// Calls visit(sample, sides) for each, once it has as many channels as the first.
template <class Visit>
void each_of(Call call, Order order, const Visit& visit) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    try {
      const Sides sides(call.input(0, sample), order), first(call.input(0), order);
      if (sides.channels != first.channels)
        fail(OD_ERROR_VALUE, "input 'x' has ", sides.channels,
             " channels, but its first sample has ", first.channels);
      visit(sample, sides);
    } catch (const Error& error) {
      throw Error(error.code(), error.what(), sample);
    }
  }
}

Op& add_order(Op& op) {
  return op.attr("layout", "chw",
                 {.doc = "Of an input with three axes.", .choices = {"chw", "hwc"}});
}

// ---- collate ----

Sides largest_of(Call call, Order order, std::optional<Dims> size, int64_t multiple) {
  Sides most(call.input(0), order);
  each_of(call, order, [&](int64_t /*sample*/, const Sides& own) {
    most.height = std::max(most.height, own.height);
    most.width = std::max(most.width, own.width);
    if (!size || (own.height <= (*size)[0] && own.width <= (*size)[1])) return;
    fail(OD_ERROR_VALUE, "input 'x' is ", own.height, "x", own.width,
         ", which does not fit attribute 'size', ", shape_text(*size));
  });
  most.height = divide_up(size ? (*size)[0] : most.height, multiple) * multiple;
  most.width = divide_up(size ? (*size)[1] : most.width, multiple) * multiple;
  return most;
}

std::array<Shape, 2> collated_shapes(Call call, Input x, Order order, std::optional<Dims> size,
                                     int64_t multiple, double value, bool has_mask) {
  (void)kit::pixel_of(x, 1, {&value, 1}, "value");
  const Sides most = largest_of(call, order, size, multiple);
  Shape shape(x.dtype(), {call.batch_size()});
  if (most.is_planar) shape.push_back(most.channels);
  shape.push_back(most.height);
  shape.push_back(most.width);
  if (!most.is_planar && x.rank() == 3) shape.push_back(most.channels);
  return {shape,
          Shape(dtype_of<int64_t>(), {has_mask ? call.batch_size() : 0, most.height, most.width})};
}

// The mask is made here too.
Placing collate(Call call, Input x, Order order, std::optional<Dims> size, int64_t multiple,
                double value, bool has_mask) {
  const Sides most = largest_of(call, order, size, multiple);
  Sides plane = most;
  plane.channels = 1;
  const int64_t item = x.item_size(), pixels = most.height * most.width;
  const auto up_to = [](int64_t extent) {
    return [extent](int64_t at) { return at < extent ? 0 : kOutside; };
  };
  Placing all{{}, value};
  std::vector<Move> masks;
  each_of(call, order, [&](int64_t sample, const Sides& own) {
    const Images y = most.at(call.output(0).data() + sample * pixels * most.channels * item, item);
    if (pixels * most.channels > 0)
      all.placements.push_back({own.at(call.input(0, sample).data(), item), {y, item}});
    if (has_mask)
      masks.push_back({{},
                       plane.at(call.output(1).data() + sample * pixels * 8, 8),
                       8,
                       up_to(own.height),
                       up_to(own.width),
                       {},
                       {},
                       true});
  });
  move_pixels(call, masks);
  return all;
}

void run_collate(Call call, Input x) {
  if ((bit_of(x.dtype()) & (OD_UINT8 | OD_FLOAT32)) == 0) return place_unusual<collate>(call);
#if OPDOCK_CUDA
  if (call.device().device_type == kDLCUDA) return place_usual<place_cuda, collate>(call);
#endif
#if OPDOCK_VULKAN
  if (call.device().device_type == kDLVulkan) return place_usual<place_vulkan, collate>(call);
#endif
  place_usual<place_cpu, collate>(call);
}

// ---- patches ----

Shape patches_shape(Call call, Input x, Order order, int64_t size, int64_t merge, int64_t repeat) {
  int64_t rows = 0;
  each_of(call, order, [&](int64_t /*sample*/, const Sides& own) {
    if (own.height % (size * merge) != 0 || own.width % (size * merge) != 0)
      fail(OD_ERROR_VALUE, "input 'x' is ", own.height, "x", own.width, "; expected multiples of ",
           size * merge);
    rows += own.height / size * (own.width / size);
  });
  return {x.dtype(), {rows, Sides(x, order).channels * repeat * size * size}};
}

void cut_patches(Call call, Input x, Order order, int64_t size, int64_t merge, int64_t repeat) {
  const int64_t item = x.item_size();
  Sides made(call.output(0), order);
  std::byte* next = call.output(0).data();
  std::vector<Move> moves;
  each_of(call, order, [&](int64_t sample, const Sides& own) {
    const Images from = own.at(call.input(0, sample).data(), item);
    const auto offset = [=](int64_t row, int64_t column) {
      return row * from.row_step + column * from.channels * item;
    };
    const auto patch = [=, blocks = own.width / size / merge](int64_t at) {
      const int64_t block = at / (merge * merge);
      return offset((block / blocks * merge + at / merge % merge) * size,
                    (block % blocks * merge + at % merge) * size);
    };
    const auto element = [=, step = own.is_planar ? from.image_step : item](int64_t at) {
      return at / (repeat * size * size) * step + offset(at / size % size, at % size);
    };
    made.height = own.height / size * (own.width / size);
    moves.push_back({from, made.at(next, item), item, patch, element});
    next += made.height * made.width * item;
  });
  move_pixels(call, moves);
}

}  // namespace

Op collate_op() {
  Op described =
      op("collate",
         "Pads a batch's images to the largest, at the bottom and right, and stacks them.")
          .input("x", {.doc = "One image of any dtype."})
          .output("y", {.flags = OD_ARG_PER_BATCH})
          .output("mask", {.doc = "int64 NHW: 1 in each image, and 0 in its padding.",
                           .flags = OD_ARG_PER_BATCH});
  add_order(described)
      .optional<Dims>("size",
                      size_attr("Instead of the largest: a height and a width that all fit in."))
      .attr("multiple", int64_t{1},
            {.doc = "Pads each side further, to a multiple of this.", .range = {{1, kMostPixels}}})
      .attr("value", 0.0, {.doc = "Of the new elements."})
      .attr("masked", true, {.doc = "With false, the mask has no samples."})
      .shapes<collated_shapes>()
      .example("float32[3,37,53]", "multiple=16")
      .example("uint8[48,64,3]", "layout=hwc multiple=7 value=114");
  return kit::add_unit_kernels<run_collate, why_not_on_vulkan>(described, 0);
}

Op patches_op() {
  constexpr std::pair kSmall{1.0, 1024.0};
  Op described = op("patches", "Cuts a batch's images into squares, and gives a row for each.")
                     .input("x", {.doc = "One image of any dtype."})
                     .output("y", {.doc = "A row's axes are channel, repeat, y and x.",
                                   .flags = OD_ARG_PER_BATCH});
  add_order(described)
      .required<int64_t>("size", {.doc = "The side of a patch.", .range = kSmall})
      .attr("merge", int64_t{1},
            {.doc = "Rows go through blocks of this many patches a side.", .range = kSmall})
      .attr("repeat", int64_t{1},
            {.doc = "How often a row has each channel, for models of video.", .range = kSmall})
      .shapes<patches_shape>()
      .example("float32[3,28,42]", "size=7 merge=2 repeat=2")
      .example("uint8[48,64,3]", "layout=hwc size=1");
  return kit::add_unit_kernels<cut_patches, why_not_on_vulkan>(described, 0);
}

}  // namespace od::image
