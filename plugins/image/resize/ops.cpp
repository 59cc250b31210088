#include "image/ops.hpp"

#include "image/general.hpp"
#include "image/resize/any.hpp"
#include "kit/host/units.hpp"

namespace od::image {
namespace {

// ---- Both ----

using Size = std::array<int64_t, 2>;

void check_source(View x) {
  const Images images(x);
  if (std::min(images.height, images.width) > 0 &&
      std::max(images.height, images.width) <= kMostPixels) {
    return;
  }
  fail(OD_ERROR_VALUE, "input 'x' is ", images.height, "x", images.width, " pixels (shape ",
       shape_text(x.shape()), "); expected sides from 1 to ", kMostPixels);
}

Op& add_filter_attr(Op& op) {
  return op.attr(
      "filter", "bilinear",
      {.doc = "Pillow's filters; and floor, which is PyTorch's nearest.",
       .choices = {"bilinear", "bicubic", "nearest", "lanczos", "box", "hamming", "floor"}});
}

Sampling sampling_of(Filter filter, bool antialias) {
  if (filter == Filter::kNearest || filter == Filter::kFloor)
    return {Filter::kNearest, true, filter == Filter::kFloor};
  if (!antialias && filter > Filter::kNearest)
    fail(OD_ERROR_VALUE, "antialias=false is only for the filters bilinear and bicubic");
  return {filter, antialias};
}

// Whether the Vulkan kernel takes the call. size_of(sample) gives an output's height and width.
template <class SizeOf>
const char* vulkan_refusal(Call call, const SizeOf& size_of) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Images x(call.input(0, sample));
    const Size size = size_of(sample);
    if (std::max({x.height, x.width, size[0], size[1]}) > kLongestVulkanSide) {
      return "a side is longer than 2^21 pixels";
    }
  }
  return vulkan::needs_baseline(call);
}

constexpr Arg kCroppingBoxArg{kBoxArg.doc, kBoxArg.dtypes, kBoxArg.flags | OD_ARG_CROPS_INPUT};

// ---- resize ----

using Side = std::optional<int64_t>;
constexpr int kShapeAttr = 8;

struct Request {
  // For an input of that size, where no size is given.
  [[nodiscard]] Size size_for(int64_t height, int64_t width) const {
    const auto [least, most] = std::minmax(height, width);
    Size sides{least, most};
    if (shorter) sides = {*shorter, *shorter * most / least};
    if (max_size && sides[1] > *max_size) sides = {*max_size * sides[0] / sides[1], *max_size};
    if (longer) {
      const double scale = static_cast<double>(*longer) / static_cast<double>(most);
      sides = {static_cast<int64_t>(std::floor(static_cast<double>(least) * scale + 0.5)), *longer};
    }
    for (int64_t& side : sides) {
      const int64_t step = multiple.value_or(1);
      side = step * std::max<int64_t>(
                        std::llrint(static_cast<double>(side) / static_cast<double>(step)), 1);
    }
    return height == least ? sides : Size{sides[1], sides[0]};
  }

  [[nodiscard]] Size size_of(Call call, int64_t sample) const {
    const od_value& own = call.attr(kShapeAttr, sample);
    if (own.count != 0) return {own.integers[0], own.integers[1]};
    const Images x(call.input(0, sample));
    return size ? *size : size_for(x.height, x.width);
  }

  std::optional<Size> size;
  Side shorter, longer, max_size, multiple;
  Sampling sampling;
  bool premultiplies;
};

Request prepare_resize(std::optional<Dims> size, Side shorter, Filter filter, bool antialias,
                       Side longer, Side max_size, Side multiple, bool premultiply) {
  if ((size && (shorter || longer || max_size || multiple)) || (longer && (shorter || max_size))) {
    fail(OD_ERROR_VALUE, "give either attribute '", size ? "size" : "longer", "' or '",
         shorter ? "shorter" : (max_size ? "max_size" : (longer ? "longer" : "multiple")),
         "', not both");
  }
  if (size) check_size(*size);
  const Sampling sampling = sampling_of(filter, antialias);
  return {size ? std::optional(Size{(*size)[0], (*size)[1]}) : std::nullopt,
          shorter,
          longer,
          max_size,
          multiple,
          sampling,
          premultiply && sampling.filter != Filter::kNearest};
}

Shape resized_shape(Call call, Input x, Input box, Input flag, State<Request> request) {
  check_image(x);
  if (request->sampling.filter != Filter::kNearest) {
    check_channels(x);
    if (!is_usual(x) && (bit_of(x.dtype()) != OD_UINT16 || request->premultiplies)) {
      fail(OD_ERROR_TYPE, "input 'x' has dtype ", name_of(x.dtype()), "; expected uint8",
           request->premultiplies ? "" : ", uint16", " or float32, or filter=nearest");
    }
  }
  check_source(x);
  const od_value& own = call.attr(kShapeAttr);
  const bool follows_input =
      request->shorter || request->longer || request->max_size || request->multiple;
  if ((own.count != 0) == (request->size || follows_input)) {
    fail(OD_ERROR_VALUE, "give either attribute 'size' or 'shorter'",
         own.count != 0 ? ", or else 'shape'" : ", by name");
  }
  check_box_and_flag(x, box, flag);
  if (own.count != 0 && own.type == OD_VALUE_NONE) return {};
  if (box && follows_input)
    fail(OD_ERROR_VALUE, "it takes a box only with a size; use image.crop first");
  const auto [height, width] = request->size_of(call, 0);
  if (height <= kMostPixels / width) return with_size(x, height, width);
  fail(OD_ERROR_VALUE, "it would make ", Images(x).height, "x", Images(x).width, " into ", height,
       "x", width, ", over the limit of ", kMostPixels, " pixels");
}

const Request& request_of(Call call) { return *detail::Param<State<Request>>::get(call.get(), 0); }

const char* takes_usual(Call call) {
  const char* refusal = needs_usual(call);
  return refusal == nullptr && request_of(call).premultiplies ? "it does not premultiply" : refusal;
}

const char* takes_rest(Call call) {
  return takes_usual(call) == nullptr ? "a faster kernel takes it" : nullptr;
}

const char* fits_vulkan(Call call) {
  const Request& request = request_of(call);
  if (needs_usual(call) == nullptr)
    return vulkan_refusal(call, [&](int64_t sample) { return request.size_of(call, sample); });
  return (request.sampling.filter == Filter::kNearest ? kit::move_unit::why_not_on_vulkan
                                                      : kit::deep_unit::why_not_on_vulkan)(call);
}

void resize(Call call, Input x, State<Request> request) {
  const std::span<Region> regions = regions_of(call, {.box = 1, .flag = 2});
  const Resizing resizing{request->sampling, x.item_size() == 1};
  request->premultiplies ? resize_premultiplied(call, regions, resizing)
                         : resize_any(call, regions, resizing);
}

// ---- resize_normalize ----

Resizing prepare_fused(Dims size, std::span<const double> mean, std::span<const double> deviation,
                       Filter filter, DLDataType dtype, Order order, std::optional<double> scale) {
  check_size(size);
  return {sampling_of(filter, true), false, true, Scaling(mean, deviation, dtype, order, scale)};
}

Shape fused_shape(Call call, Input x, Input box, Input flag, Dims size, State<Resizing> resizing) {
  constexpr int kBytesOnlyAttr = 7;
  check_channels(x);
  check_bytes_only(x, call.attr(kBytesOnlyAttr));
  check_source(x);
  check_box_and_flag(x, box, flag);
  return resizing->scaling.shape_of(x, size[0], size[1]);
}

const char* takes_fused(Call call) {
  const int64_t* size = call.attr(0).integers;
  return vulkan_refusal(call, [size](int64_t) { return Size{size[0], size[1]}; });
}

void resize_normalize(Call call, State<Resizing> state) {
  resize_any(call, regions_of(call, {.box = 1, .flag = 2, .is_planar = state->scaling.is_planar}),
             *state);
}

}  // namespace

Op resize_op() {
  const auto side = [](const char* doc) { return Attr{.doc = doc, .range = {{1, kMostPixels}}}; };
  Op described =
      op("resize", "Resizes each channel, as Pillow does; also a box of it, and flipped.")
          .version(2)
          .input("x", {.doc = "HW, HWC or NHWC: uint8, uint16 or float32 with 1 to 4 channels; or "
                              "for nearest and floor, any."})
          .input("box", kCroppingBoxArg)
          .input("flag", kFlagArg)
          .output("y")
          .optional<Dims>("size", size_attr("Height and width."))
          .optional<int64_t>("shorter", side("Instead of a size: the shorter side. The longer "
                                             "keeps the ratio, rounded down."));
  add_filter_attr(described)
      .attr("antialias", true,
            {.doc = "Without it, bilinear and bicubic sample as OpenCV does. Nearest ignores it."})
      .optional<int64_t>(
          "longer",
          side("Instead of a size: the longer side. The shorter keeps the ratio, rounded."))
      .optional<int64_t>("max_size", side("The most for the longer side, as in torchvision."))
      .optional<int64_t>("multiple",
                         side("Rounds each side to the nearest multiple of this, last."))
      .attr("premultiply", false,
            {.doc = "Weighs colours by the last of two or four channels, as Pillow does."})
      .optional<Dims>("shape",
                      {.doc = "Instead of a size: one that may differ from sample to sample.",
                       .range = {{1, kMostPixels}},
                       .count = {2, 2},
                       .variable = true})
      .prepare<prepare_resize>()
      .shapes<resized_shape>()
      .tolerance(1e-5, 1e-5)
      .example("uint8[48,64,3]", "size=20,31")
      .example("uint8[48,64,3] int32[4]=5,7,30,41 bool[]=1", "shape=24,24")
      .example("uint8[37,53]", "shorter=50 filter=bicubic antialias=false")
      .example("float32[2,37,53,4]", "size=64,9 filter=bicubic");
  add_kernels<resize, OD_IF_CUDA(resize), OD_IF_VULKAN(resize), fits_vulkan, takes_usual>(
      described);
  return kit::add_unit_kernels<resize, fits_vulkan, takes_rest>(described, 0, 0, "any");
}

Op resize_normalize_op() {
  Op described = op("resize_normalize", "Crops, resizes, flips and normalizes, in one pass.")
                     .input("x", kImageArg)
                     .input("box", kCroppingBoxArg)
                     .input("flag", kFlagArg)
                     .output("y")
                     .required<Dims>("size", size_attr("Height and width."));
  add_format_attrs(add_filter_attr(add_statistics_attrs(described)))
      .prepare<prepare_fused>()
      .shapes<fused_shape>()
      .tolerance(1e-5, 1e-5)
      .example("uint8[48,64,3]", "size=20,31 mean=123.675,116.28,103.53 std=58.395,57.12,57.375")
      .example("uint8[48,64,3] int32[4]=5,7,30,41 bool[]=1",
               "size=24,24 mean=128 std=64 dtype=float16")
      .example("float32[2,37,53,1] int32[2,4]=0,0,9,8,8,5,29,48 bool[2]=0,1",
               "size=16,40 mean=128 std=64 filter=bicubic layout=hwc");
  add_kernels<resize_normalize, OD_IF_CUDA(resize_normalize), OD_IF_VULKAN(resize_normalize),
              takes_fused>(described);
  return kit::add_unit_kernels<resize_normalize,
                               both<takes_fused, kit::deep_unit::why_not_on_vulkan>>(
      described, OD_UINT16, 0, "deep");
}

}  // namespace od::image
