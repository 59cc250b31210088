#include "image/normalize/scaling.hpp"

namespace od::image {
namespace {

constexpr std::array kTypes{dtype_of<float>(), dtype_of<Float16>(), dtype_of<BFloat16>()};

// One number stands for all channels.
void fill(float (&floats)[kMostChannels], std::span<const double> given, const char* name,
          bool is_divisor) {
  for (size_t at = 0; at < kMostChannels; ++at) {
    const double number = given[std::min(at, given.size() - 1)];
    floats[at] = static_cast<float>(number);
    if (std::isfinite(floats[at]) && (floats[at] != 0 || !is_divisor)) continue;
    fail(OD_ERROR_VALUE, "attribute '", name, given.size() > 1 ? "' holds " : "' is ", number,
         "; expected a finite float32", is_divisor ? " other than 0" : "");
  }
}

bool are_fractions(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return number > 0 && number < 1; });
}

// Whether scaling.glsl gives every byte's result with that factor. It rounds as Veltkamp does,
// which knows neither subnormal numbers nor an overflow.
template <class Result>
bool serves_bytes(const Scaling& scaling, int channel, float factor) {
  constexpr bool kIsBrain = std::is_same_v<Result, BFloat16>;
  constexpr float kSplitter = !kIsHalf<Result> ? 1 : (kIsBrain ? 65537 : 8193);
  for (int byte = 0; byte < 256; ++byte) {
    const float difference = static_cast<float>(byte) * scaling.scale - scaling.mean[channel];
    const float product = difference * factor;
    const float spread = product * kSplitter;
    const float rounded = spread - (spread - product);
    float exact = scaling(byte, channel);
    if constexpr (kIsHalf<Result>) exact = widen(narrow<Result>(exact));
    const bool is_normal = difference == 0 || std::fabs(exact) >= 0x1p-14F;
    if (!is_normal || bits_of(rounded) != bits_of(exact)) return false;
  }
  return true;
}

// The inverse nearly always serves for 16 bits, and otherwise a float beside it.
bool find_byte_factor(Scaling& scaling, int channel) {
  const float inverse = scaling.inverse[channel];
  bool serves = false;
  for (const float toward : {inverse, 0.0F, 2 * inverse}) {
    const float factor = scaling.byte_factor[channel] = std::nextafter(inverse, toward);
    with_real(scaling.type, [&]<class Result>(Result) {
      serves = serves_bytes<Result>(scaling, channel, factor);
    });
    if (serves) break;
  }
  return serves;
}

}  // namespace

Scaling::Scaling(std::span<const double> means, std::span<const double> deviations,
                 DLDataType dtype, Order order, std::optional<double> given_scale)
    : scale(static_cast<float>(given_scale.value_or(1))),
      given_means(static_cast<int>(means.size())),
      given_deviations(static_cast<int>(deviations.size())),
      type(static_cast<Real>(std::ranges::find(kTypes, bit_of(dtype), bit_of) - kTypes.begin())),
      is_planar(order == Order::kChw),
      lacks_scale(!given_scale && are_fractions(means) && are_fractions(deviations)),
      has_quick_bytes(true),
      has_byte_factors(true) {
  if (!std::isfinite(scale)) {
    fail(OD_ERROR_VALUE, "attribute 'scale' is ", given_scale.value_or(1),
         "; expected a finite float32");
  }
  fill(mean, means, "mean", false);
  fill(deviation, deviations, "std", true);
  for (int channel = 0; channel < kMostChannels; ++channel) {
    inverse[channel] = 1 / deviation[channel];
    if (channel >= std::max(given_means, given_deviations)) {
      byte_factor[channel] = byte_factor[channel - 1];
      continue;
    }
    has_byte_factors &= find_byte_factor(*this, channel);
    for (int byte = 0; byte < 256; ++byte) {
      has_quick_bytes &= bits_of(quickly(byte, channel)) == bits_of((*this)(byte, channel));
    }
  }
}

Shape Scaling::shape_of(View x, int64_t height, int64_t width) const {
  const int64_t channels = Images(x).channels;
  for (const auto& [name, count] : {std::pair{"mean", given_means}, {"std", given_deviations}}) {
    if (count == 1 || count == channels) continue;
    fail(OD_ERROR_VALUE, "attribute '", name, "' has ", count, " items, but input 'x' has ",
         channels, channels == 1 ? " channel" : " channels", " (shape ", shape_text(x.shape()),
         "); expected one item, or one for each channel");
  }
  if (lacks_scale && x.dtype().code == kDLUInt) {
    const int most = x.item_size() == 1 ? 255 : 65535;
    fail(OD_ERROR_VALUE, "input 'x' is ", name_of(x.dtype()), ", from 0 to ", most,
         ", but 'mean' and 'std' are for a range of 0 to 1; give scale=1/", most,
         ", or scale=1 if they are meant as they are");
  }
  const std::array chw{x.shape(0), channels, height, width};
  const std::array hwc{x.shape(0), height, width, channels};
  return {kTypes.at(static_cast<size_t>(type)),
          Dims(is_planar ? chw : hwc).last(x.rank() == 4 ? 4 : 3)};
}

Op& add_statistics_attrs(Op& op) {
  using Numbers = std::span<const double>;
  constexpr const char* kDoc = "In the units of x * scale: one for each channel, or one for all.";
  return op.required<Numbers>("mean", {.doc = kDoc, .count = {1, kMostChannels}})
      .required<Numbers>("std", {.doc = kDoc, .count = {1, kMostChannels}});
}

Op& add_format_attrs(Op& op) {
  return op.version(2)
      .attr("dtype", dtype_of<float>(),
            {.doc = "The result is computed in float32, and then rounded to this.",
             .choices = {"float32", "float16", "bfloat16"}})
      .attr("layout", "chw",
            {.doc = "Of each image of the result. HW counts as one channel.",
             .choices = {"chw", "hwc"}})
      .optional<double>("scale", {.doc = "Multiplies x first; by default 1. Give 1/255 for uint8 "
                                         "with a mean and std from 0 to 1."})
      .attr("bytes_only", false,
            {.doc = "Refuses other dtypes than uint8, where the numbers are meant for that."});
}

void check_bytes_only(View x, const od_value& bytes_only) {
  if (bytes_only.integer == 0 || bit_of(x.dtype()) == OD_UINT8) return;
  fail(OD_ERROR_TYPE, "the image has dtype ", name_of(x.dtype()),
       ", but this step scales it as uint8; give uint8, or normalize it with a scale of your own");
}

}  // namespace od::image
