#include "check/values.hpp"

#include <cmath>

#include "check/compare.hpp"
#include "check/guarded_run.hpp"
#include "check/reference.hpp"

namespace od::cli {
namespace {

// Nothing where the kernel will not take the data, as it may.
std::optional<Tensors> results_of(const Subject& subject) try {
  Tensors results = GuardedRun(subject, subject.output_shapes(subject.inputs()), {}).run();
  return has_lengths(subject.desc()) ? subject.run_unguarded() : results;
} catch (const Verdict& verdict) {
  if (is_fault(verdict.kind)) throw;
  return {};
}

bool is_all_nan(View tensor) {
  const Parts parts(tensor);
  for (int64_t at = 0; at < parts.count; ++at) {
    if (!std::isnan(parts[at])) return false;
  }
  return parts.count > 0;
}

// How far the reference's output moves when each input does by that share. Equal values stay so.
double sensitivity(const Subject& subject, size_t output, View expected, double share) {
  long double most = 0;
  for (uint64_t round = 1; round <= 3; ++round) {
    const Tensors inputs = widened(subject.inputs());
    for (const Tensor& input : inputs) {
      if (!input || !is_floating(input.dtype())) continue;
      const Parts parts(input);
      for (int64_t at = 0; at < parts.count; ++at) {
        const size_t hash = std::hash<double>()(static_cast<double>(parts[at]));
        parts.set(at, parts[at] * ((hash >> round) % 2 == 0 ? 1 + share : 1 - share));
      }
    }
    const Tensor result = run_reference(subject, inputs)[output];
    const Parts moved(result), still(expected);
    for (int64_t at = 0; at < std::min(moved.count, still.count); ++at) {
      if (std::isfinite(moved[at] - still[at]))
        most = std::max(most, std::abs(moved[at] - still[at]));
    }
  }
  return static_cast<double>(most);
}

// A float may be off by two units in its own last place, and by what sums in float32 lose. Where
// terms cancel, that follows from the terms and not from the result.
std::optional<std::string> beside_reference(const Subject& subject, size_t output, View found,
                                            View expected, int64_t elements) {
  Tolerance tolerance = tolerance_of(subject.desc(), found.dtype());
  if (!is_floating(found.dtype())) {
    tolerance.absolute += is_floating(expected.dtype()) ? 0.5 : 0;
    return difference(found, expected, tolerance);
  }
  const FloatFormat format = format_of(part_of(found.dtype()));
  const double summed = std::min(format.epsilon, 0x1p-23);
  const double lost = summed * std::sqrt(static_cast<double>(elements));
  tolerance.absolute +=
      std::max(format.least_normal * format.epsilon, std::min(format.least_normal, 0x1p-126));
  tolerance.relative = std::max(tolerance.relative, 2 * format.epsilon + 64 * summed + 2 * lost);
  if (!difference(found, expected, tolerance)) return {};
  tolerance.absolute += 4 * sensitivity(subject, output, expected, lost);
  return difference(found, expected, tolerance);
}

void compare_with_reference(const Subject& subject, const Tensors& found, int64_t elements) {
  const Tensors expected = run_reference(subject, widened(subject.inputs()));
  for (size_t output = 0; output < found.size(); ++output) {
    if (const auto how =
            beside_reference(subject, output, found[output], expected[output], elements))
      throw Verdict{Kind::kReference,
                    text(subject.label("output", subject.output(output), output), " ", *how)};
  }
}

std::vector<Data> data_for(Test test) {
  switch (test) {
    case Test::kTies: return {Data::kTies};
    case Test::kZeros: return {Data::kZeros};
    case Test::kExtremes: return {Data::kLarge, Data::kLimits};
    default: return {Data::kAny, Data::kPositive};
  }
}

}  // namespace

std::string test_values(Test test, const Operator& op, DLDevice device, const Case& spec,
                        uint64_t seed) {
  const bool compares = wants_reference(op.desc());
  // For each output, on how many kinds of data.
  std::vector<int> nans(Items(op.desc().outputs).size());
  bool has_results = false;
  for (const Data data : data_for(test)) {
    const Subject subject(op, device, spec, seed, data);
    const std::optional<Tensors> found = results_of(subject);
    if (!found) continue;
    has_results = true;
    for (size_t at = 0; at < nans.size(); ++at) nans[at] += is_all_nan((*found)[at]) ? 1 : 0;
    try {
      if (compares && data != Data::kLimits) compare_with_reference(subject, *found, spec.size());
    } catch (const Error& error) {
      // NumPy refuses much that is empty.
      if (std::ranges::count(spec.samples.front(), 0, &InputSpec::size) == 0)
        return text("the reference gave no result: ", error.what());
      has_results = false;
    }
  }
  if (!has_results) throw Verdict{Kind::kSkipped, "the kernel takes no such data"};
  // A few elements may all lie outside a function's domain by chance.
  const auto found = std::ranges::find(nans, 2);
  if (test == Test::kValues && !compares && spec.size() >= 8 && found != nans.end()) {
    throw Verdict{Kind::kNan, text("output '", op.desc().outputs[found - nans.begin()]->name,
                                   "' is all NaN, on random data and on that from 0 to 1")};
  }
  return {};
}

}  // namespace od::cli
