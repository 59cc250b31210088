#include <cmath>

#include "core/formula/formula.hpp"
#include "core/ops.hpp"

namespace od::core {
namespace {

using Repeat = std::optional<int64_t>;

Formula parse(std::string_view text) { return Formula(text); }

// Returns the input, or for the shape the first. Throws unless it has that number.
View source_of(Call call, int64_t sample, const Formula::Argument& argument) {
  const auto [source, index, slot] = argument;
  if (source == Formula::kShape) {
    const View image = call.input(0, sample);
    if (index < image.rank()) return image;
    fail(OD_ERROR_VALUE, "the formula reads shape[", index, "], but input 'image' has shape ",
         shape_text(image.shape()));
  }
  if (source + 1 >= call.num_inputs())
    fail(OD_ERROR_TYPE, "the formula reads x", source, ", but got ", call.num_inputs() - 1,
         " values");
  const View values = call.input(source + 1, sample);
  if (index < 0 ? values.size() == 1 : values.rank() == 1 && index < values.size()) return values;
  fail(OD_ERROR_VALUE, "the formula reads x", source,
       index < 0 ? " as one number" : text("[", index, "]"), ", but that has shape ",
       shape_text(values.shape()));
}

double read(View values, int index) {
  switch (bit_of(values.dtype())) {
    case OD_FLOAT64: return values.data<double>()[index];
    case OD_FLOAT32: return values.data<float>()[index];
    case OD_INT64: return static_cast<double>(values.data<int64_t>()[index]);
    case OD_INT32: return values.data<int32_t>()[index];
    default: return values.data<uint8_t>()[index];
  }
}

Shape result_shape(Call call, State<Formula> formula, std::string_view /*text*/, DLDataType dtype,
                   Repeat repeat) {
  for (const Formula::Argument& argument : formula->arguments()) {
    if (argument.source >= Formula::kShape) (void)source_of(call, 0, argument);
  }
  Shape shape(dtype, {});
  if (repeat) shape.push_back(*repeat);
  if (formula->results().size() > 1) shape.push_back(std::ssize(formula->results()));
  return shape;
}

void store(Output y, int64_t at, double value) {
  if (y.item_size() == sizeof(double)) {
    y.data<double>()[at] = value;
    return;
  }
  if (value != std::floor(value) || std::abs(value) > INT32_MAX)
    fail(OD_ERROR_VALUE, "the formula gives ", value, "; expected a whole number that int32 holds");
  y.data<int32_t>()[at] = static_cast<int32_t>(value);
}

void evaluate(Call call, State<Formula> formula, std::string_view /*text*/, DLDataType /*dtype*/,
              Repeat repeat) {
  std::vector<double> slots = formula->new_slots();
  const auto run = [&](int64_t sample) {
    for (int64_t round = 0, written = 0; round < repeat.value_or(1); ++round) {
      for (const Formula::Argument& argument : formula->arguments()) {
        double& slot = slots[argument.slot];
        if (argument.source == Formula::kCounter) {
          slot = static_cast<double>(round);
        } else if (argument.source == Formula::kRank) {
          slot = call.input(0, sample).rank();
        } else if (round == 0) {
          const View from = source_of(call, sample, argument);
          slot = argument.source == Formula::kShape
                     ? static_cast<double>(from.shape(argument.index))
                     : read(from, std::max(argument.index, 0));
        }
      }
      formula->run(slots);
      for (const int slot : formula->results())
        store(call.output(0, sample), written++, slots[slot]);
    }
  };
  for (int64_t sample = 0; sample < call.batch_size(); ++sample)
    (void)guarded(call.get(), sample, [&] { run(sample); });
}

}  // namespace

Op formula_op() {
  return op("formula", "Computes a few numbers on the host, such as a matrix from a random angle.")
      .input("image", {.doc = "Any tensor of the sample. The formula sees only its shape.",
                       .flags = OD_ARG_SHAPE_ONLY})
      .input("values",
             {.doc = "Numbers, or lists of them: x0, x1 and so on.",
              .dtypes = OD_BOOL | OD_UINT8 | OD_INT32 | OD_INT64 | OD_FLOAT32 | OD_FLOAT64,
              .flags = OD_ARG_HOST | OD_ARG_OPTIONAL | OD_ARG_VARIADIC})
      .output("y",
              {.doc = "A number, or a list where there are several results.", .flags = OD_ARG_HOST})
      .required<std::string_view>("formula", {.doc = "Such as: half = shape[1] / 2; x0 * half, 0"})
      .attr("dtype", dtype_of<double>(), {.choices = {"float64", "int32"}})
      .optional<int64_t>("repeat",
                         {.doc = "For a table: computes it for each i from 0 to below this.",
                          .range = {{1, 1 << 16}}})
      .prepare<parse>()
      .shapes<result_shape>()
      .example("uint8[48,64,3] float64[]=1", "formula=x0*shape[1]/4,1")
      .example("uint8[48,64,3]", "formula=255-i repeat=256 dtype=int32")
      .cpu<evaluate>({.traits = OD_KERNEL_BATCH | OD_KERNEL_FINISHES_OTHERS});
}

}  // namespace od::core
