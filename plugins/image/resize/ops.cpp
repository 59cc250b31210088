#include "image/ops.hpp"
#include "image/kernels.hpp"

#include "image/resize/passes.hpp"

namespace od::image {
namespace {

// ---- Both ----

void check_source(View x) {
  check_channels(x);
  const Images images(x);
  if (std::min(images.height, images.width) > 0 &&
      std::max(images.height, images.width) <= kMostPixels) {
    return;
  }
  fail(OD_ERROR_VALUE, "input 'x' is ", images.height, "x", images.width, " pixels (shape ",
       shape_text(x.shape()), "); expected sides from 1 to ", kMostPixels);
}

Op& add_filter_attr(Op& op) {
  return op.attr("filter", "bilinear", {.choices = {"bilinear", "bicubic", "nearest"}});
}

// Whether the Vulkan kernel takes the call. size_of(x, sample) gives an output's height and width.
template <class SizeOf>
const char* vulkan_refusal(Call call, const SizeOf& size_of) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Images x(call.input(0, sample));
    const auto [height, width] = size_of(x, sample);
    if (std::max({x.height, x.width, height, width}) > kLongestVulkanSide) {
      return "a side is longer than 2^21 pixels";
    }
  }
  return vulkan::needs_baseline(call);
}

constexpr Arg kCroppingBoxArg{kBoxArg.doc, kBoxArg.dtypes, kBoxArg.flags | OD_ARG_CROPS_INPUT};

// ---- resize ----

constexpr int kShapeAttr = 4;

void prepare_resize(std::optional<Dims> size, std::optional<int64_t> shorter) {
  if (size && shorter) fail(OD_ERROR_VALUE, "give either attribute 'size' or 'shorter', not both");
  if (size) check_size(*size);
}

using Size = std::pair<int64_t, int64_t>;

Size with_shorter(const Images& x, int64_t side) {
  const auto [least, most] = std::minmax(x.height, x.width);
  const int64_t longer = side * most / least;
  return x.height == least ? Size{side, longer} : Size{longer, side};
}

Shape resized_shape(Call call, Input x, Input box, Input flag, std::optional<Dims> size,
                    std::optional<int64_t> shorter) {
  check_source(x);
  const od_value& own = call.attr(kShapeAttr);
  if ((own.count != 0) == (size || shorter)) {
    fail(OD_ERROR_VALUE, "give either attribute 'size' or 'shorter'",
         own.count != 0 ? ", or else 'shape'" : ", by name");
  }
  check_box_and_flag(x, box, flag);
  if (own.count != 0 && own.type == OD_VALUE_NONE) return {};
  if (own.count != 0) check_size(size.emplace(own.integers, 2));
  if (size) return with_size(x, (*size)[0], (*size)[1]);
  if (box) fail(OD_ERROR_VALUE, "with attribute 'shorter' it takes no box; use image.crop first");
  const Images images(x);
  const int64_t side = shorter.value_or(1);
  const auto [height, width] = with_shorter(images, side);
  if (std::max(height, width) > kMostPixels / side) {
    fail(OD_ERROR_VALUE, "attribute 'shorter' is ", side, ", which makes ", images.height, "x",
         images.width, " into ", height, "x", width, ", over the limit of ", kMostPixels,
         " pixels");
  }
  return with_size(x, height, width);
}

[[maybe_unused]] const char* takes_resize(Call call) {
  return vulkan_refusal(call, [&](const Images& x, int64_t sample) {
    if (call.attr(1).type != OD_VALUE_NONE) return with_shorter(x, call.attr(1).integer);
    const od_value& size = call.attr(call.attr(0).type != OD_VALUE_NONE ? 0 : kShapeAttr, sample);
    return Size{size.integers[0], size.integers[1]};
  });
}

template <Resize kResize, FitsTiles kFits>
void resize(Call call, Input x, std::optional<Dims> /*size*/, std::optional<int64_t> /*shorter*/,
            Filter filter, bool antialias) {
  const Sampling sampling{filter, antialias || filter == Filter::kNearest};
  resize_in_passes(call, regions_of(call, {.box = 1, .flag = 2}), {sampling, x.item_size() == 1},
                   kResize, kFits);
}

// ---- resize_normalize ----

Resizing prepare_fused(Dims size, std::span<const double> mean, std::span<const double> deviation,
                       Filter filter, DLDataType dtype, Order order, std::optional<double> scale) {
  check_size(size);
  return {{filter, true}, false, true, Scaling(mean, deviation, dtype, order, scale)};
}

Shape fused_shape(Input x, Input box, Input flag, Dims size, State<Resizing> resizing) {
  check_source(x);
  check_box_and_flag(x, box, flag);
  return resizing->scaling.shape_of(x, size[0], size[1]);
}

[[maybe_unused]] const char* takes_fused(Call call) {
  const int64_t* size = call.attr(0).integers;
  return vulkan_refusal(call, [size](const Images&, int64_t) { return Size{size[0], size[1]}; });
}

template <Resize kResize, FitsTiles kFits>
void resize_normalize(Call call, Input x, State<Resizing> state) {
  Resizing resizing = *state;
  resizing.is_bytes = x.item_size() == 1;
  const RegionSources sources{.box = 1, .flag = 2, .is_planar = resizing.scaling.is_planar};
  resize_in_passes(call, regions_of(call, sources), resizing, kResize, kFits);
}

}  // namespace

Op resize_op() {
  Op described =
      op("resize", "Resizes each channel, as Pillow does; also a box of it, and flipped.")
          .version(2)
          .input("x", kImageArg)
          .input("box", kCroppingBoxArg)
          .input("flag", kFlagArg)
          .output("y")
          .optional<Dims>("size", size_attr("Height and width."))
          .optional<int64_t>("shorter", {.doc = "Instead of a size: the shorter side. The longer "
                                                "keeps the ratio, rounded down.",
                                         .range = {{1, kMostPixels}}});
  add_filter_attr(described)
      .attr("antialias", true,
            {.doc = "Without it, bilinear and bicubic sample as OpenCV does. Nearest ignores it."})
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
  return add_kernels<
      resize<resize_cpu, fits_cpu_tiles>, OD_IF_CUDA(resize<resize_cuda, fits_cuda_tiles>),
      OD_IF_VULKAN(resize<resize_vulkan, fits_vulkan_tiles>), OD_IF_VULKAN(takes_resize)>(
      described);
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
               "size=16,40 mean=0.5 std=0.25 filter=bicubic layout=hwc");
  return add_kernels<resize_normalize<resize_cpu, fits_cpu_tiles>,
                     OD_IF_CUDA(resize_normalize<resize_cuda, fits_cuda_tiles>),
                     OD_IF_VULKAN(resize_normalize<resize_vulkan, fits_vulkan_tiles>),
                     OD_IF_VULKAN(takes_fused)>(described);
}

}  // namespace od::image
