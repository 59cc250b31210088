#include "random/ops.hpp"

#include <numeric>
#include <vector>

#include "random/numbers/distributions.hpp"

namespace od::random {
namespace {

constexpr double kMostCount = 1 << 20;
constexpr std::pair kFinite{-1e150, 1e150}, kShapes{1e-6, 1e9};

using Count = std::optional<int64_t>;
using Weights = std::optional<std::span<const double>>;

// One value, or `count` of them; for NHWC, that for each image.
Shape shape_for(View image, DLDataType dtype, Count count) {
  Shape shape = image.rank() == 4 ? one_for_each(image, dtype) : Shape(dtype, {});
  if (count) shape.push_back(*count);
  return shape;
}

// Calls fill(words, values) for each image.
template <class T, class Fill>
void each_image(Call call, Series series, const Fill& fill) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input x = call.input(0, sample);
    const Output values = call.output(0, sample);
    const int64_t images = x.rank() == 4 ? x.shape(0) : 1;
    for (int64_t image = 0; image < images; ++image) {
      const auto count = static_cast<size_t>(values.size() / images);
      Words words(call.key(sample), image, series);
      fill(words, std::span(values.data<T>() + image * count, count));
    }
  }
}

Op drawing_op(const char* name, const char* doc, const char* result) {
  return op(name, doc)
      .flags(OD_OP_RANDOM)
      .input("image", {.doc = "Any tensor of the sample, on any device. NHWC draws for each image.",
                       .flags = OD_ARG_SHAPE_ONLY})
      .output("value", {.doc = result, .flags = OD_ARG_HOST});
}

// ---- Real numbers ----

Shape reals_shape(Input image, double /*first*/, double /*second*/, Count count) {
  return shape_for(image, dtype_of<double>(), count);
}

template <Series kSeries, double (*kDraw)(Words&, double, double)>
void draw_reals(Call call, double first, double second) {
  each_image<double>(call, kSeries, [&](Words& words, std::span<double> values) {
    for (double& value : values) value = kDraw(words, first, second);
  });
}

template <Series kSeries, double (*kDraw)(Words&, double, double)>
Op with_reals(Op op) {
  return op
      .optional<int64_t>("count", {.doc = "For a list of that many.", .range = {{1, kMostCount}}})
      .shapes<reals_shape>()
      .example("uint8[48,64,3]")
      .example("float32[5,8,6,1]", "count=3")
      .template cpu<draw_reals<kSeries, kDraw>>({.traits = OD_KERNEL_BATCH});
}

void check_bounds(double low, double high) {
  if (low > high)
    fail(OD_ERROR_VALUE, "attribute 'low' is ", low, ", above 'high', which is ", high);
}

double uniform(Words& words, double low, double high) {
  return std::min(low + (high - low) * words.fraction(), high);
}

double normal(Words& words, double mean, double deviation) {
  return mean + deviation * standard_normal(words);
}

// ---- Choices ----

struct Choices {
  int64_t count;
  std::vector<double> weights, sums;  // empty where all are equal
};

Choices make_choices(Count count, Weights weights) {
  if (!weights) {
    if (!count) fail(OD_ERROR_VALUE, "give attribute 'count' or 'weights'");
    return {*count, {}, {}};
  }
  if (count && *count != std::ssize(*weights))
    fail(OD_ERROR_VALUE, "attribute 'weights' has ", weights->size(), " items; expected ", *count);
  Choices choices{std::ssize(*weights), {weights->begin(), weights->end()}, {}};
  std::partial_sum(weights->begin(), weights->end(), std::back_inserter(choices.sums));
  if (choices.sums.back() == 0) fail(OD_ERROR_VALUE, "attribute 'weights' has only zeros");
  return choices;
}

int32_t below(Words& words, int64_t count) {
  return static_cast<int32_t>(words.fraction() * static_cast<double>(count));
}

Shape choice_shape(Input image) { return shape_for(image, dtype_of<int32_t>(), {}); }

void choose(Call call, State<Choices> choices) {
  const std::vector<double>& sums = choices->sums;
  each_image<int32_t>(call, Series::kChoice, [&](Words& words, std::span<int32_t> value) {
    if (sums.empty()) {
      value[0] = below(words, choices->count);
      return;
    }
    const double point = std::max(words.fraction() * sums.back(), 0x1p-1074);
    value[0] = static_cast<int32_t>(std::ranges::lower_bound(sums, point) - sums.begin());
  });
}

Shape permutation_shape(Input image, State<Choices> choices) {
  return shape_for(image, dtype_of<int32_t>(), choices->count);
}

// With weights, the order in which exponential clocks of those rates ring is that of drawing
// without replacement.
void permute(Call call, State<Choices> choices) {
  std::vector<double> times(choices->weights.size());
  each_image<int32_t>(call, Series::kPermutation, [&](Words& words, std::span<int32_t> order) {
    std::iota(order.begin(), order.end(), 0);
    for (int64_t at = std::ssize(order) - 1; at > 0; --at)
      std::swap(order[at], order[below(words, at + 1)]);
    if (times.empty()) return;
    for (size_t at = 0; at < times.size(); ++at)
      times[at] = exponential(words) / choices->weights[at];
    std::ranges::stable_sort(order, {}, [&](int32_t item) { return times[item]; });
  });
}

Op choosing_op(const char* name, const char* doc, const char* result) {
  return drawing_op(name, doc, result)
      .optional<int64_t>("count", {.doc = "Of the numbers, from 0.", .range = {{1, kMostCount}}})
      .optional<std::span<const double>>("weights",
                                         {.doc = "One for each number; by default all are equal.",
                                          .range = {{0, kFinite.second}},
                                          .count = {1, static_cast<int32_t>(kMostCount)}})
      .prepare<make_choices>()
      .example("uint8[48,64,3]", "count=4")
      .example("float32[5,8,6,1]", "weights=1,0,2.5");
}

}  // namespace

Op uniform_op() {
  return with_reals<Series::kUniform, uniform>(
      drawing_op("uniform", "Draws a number uniformly from a range.", "A float64.")
          .attr("low", 0.0, {.range = kFinite})
          .attr("high", 1.0, {.range = kFinite})
          .prepare<check_bounds>());
}

Op normal_op() {
  return with_reals<Series::kNormal, normal>(
      drawing_op("normal", "Draws a number from a normal distribution.", "A float64.")
          .attr("mean", 0.0, {.range = kFinite})
          .attr("std", 1.0, {.range = {{0, kFinite.second}}}));
}

Op beta_op() {
  return with_reals<Series::kBeta, beta>(
      drawing_op("beta", "Draws a number from a beta distribution, as Mixup does.", "A float64.")
          .attr("alpha", 1.0, {.range = kShapes})
          .attr("beta", 1.0, {.range = kShapes}));
}

Op choice_op() {
  return choosing_op("choice", "Draws one of several numbers, such as a switch's branch.",
                     "An int32.")
      .shapes<choice_shape>()
      .cpu<choose>({.traits = OD_KERNEL_BATCH});
}

Op permutation_op() {
  return choosing_op("permutation", "Draws several numbers in turn, until none is left.",
                     "int32[count].")
      .shapes<permutation_shape>()
      .cpu<permute>({.traits = OD_KERNEL_BATCH});
}

}  // namespace od::random
