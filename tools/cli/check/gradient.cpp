#include <cmath>
#include <cstring>

#include "check/reference.hpp"
#include "check/values.hpp"

namespace od::cli {
namespace {

constexpr int kProbes = 12, kLastProbes = 3;  // of each input's elements
constexpr int64_t kLargestCase = 20'000;

[[noreturn]] void skip(const char* reason) { throw Verdict{Kind::kSkipped, reason}; }

bool is_real(const Tensor& tensor) {
  return tensor && is_floating(tensor.dtype()) && tensor.dtype().code != kDLComplex;
}

bool are_finite(const Tensors& tensors) {
  return std::ranges::all_of(tensors, [](const Tensor& tensor) {
    const Parts parts(tensor);
    int64_t at = 0;
    while (at < parts.count && std::isfinite(parts[at])) ++at;
    return at == parts.count;
  });
}

// The loss is the sum of the outputs' elements, each times a random weight.
class Gradients {
 public:
  Gradients(const Subject& subject, Tensors results)
      : subject_(subject),
        results_(std::move(results)),
        by_reference_(wants_reference(subject.desc())),
        random_(subject.random()) {
    for (const Tensor& result : results_) {
      const InputSpec spec{result.dtype(), {result.shape().begin(), result.shape().end()}, {}};
      weights_.push_back(
          make_elements(spec, random_, is_real(result) ? Data::kSmooth : Data::kZeros));
    }
    try {
      if (by_reference_) (void)run_reference(subject, widened(subject.inputs()));
    } catch (const Error&) {
      by_reference_ = false;
    }
  }

  void test() {
    const Tensors found = run_backward();
    for (size_t index = 0; index < std::min(found.size(), subject_.inputs().size()); ++index) {
      const Tensor& input = subject_.inputs()[index];
      if (!is_real(input)) continue;
      if (!std::ranges::equal(found[index].shape(), input.shape())) {
        throw Verdict{Kind::kGradient,
                      text(label(index), " has shape ", shape_text(found[index].shape()),
                           "; expected ", shape_text(input.shape()))};
      }
      if (!by_reference_ && input.item_size() < 4) skip("a narrow float needs a reference");
      if (input.size() > 0) compare(index, found[index]);
    }
  }

 private:
  struct Slope {
    long double value, doubt;
  };

  [[nodiscard]] std::string label(size_t index) const {
    return text("the gradient of input '", subject_.input(index).name, "'");
  }

  [[nodiscard]] const Tensor& named(std::string_view name) const {
    const od_op_desc& desc = subject_.desc();
    static const Tensor none;
    for (size_t at = 0; desc.inputs[at] != nullptr; ++at) {
      if (desc.inputs[at]->name == name)
        return at < subject_.inputs().size() ? subject_.inputs()[at] : none;
    }
    for (size_t at = 0; at < results_.size(); ++at) {
      if (desc.outputs[at]->name == name) return results_[at];
    }
    fail(OD_ERROR_TYPE, desc.backward, " takes '", name, "', which is no input or output of ",
         desc.name);
  }

  [[nodiscard]] Tensors run_backward() const try {
    const Operator backward(subject_.desc().backward);
    Tensors inputs = weights_;
    while (inputs.size() < Items(backward.desc().inputs).size())
      inputs.push_back(named(backward.desc().inputs[inputs.size()]->name));
    std::vector<const od_value*> shared;
    for (const od_value* value : Items(subject_.attrs())) {
      if (std::ranges::count(Items(backward.desc().attrs), std::string_view(value->name),
                             &od_attr_desc::name) != 0)
        shared.push_back(value);
    }
    return run_once(backward, shared, subject_.device(), inputs);
  } catch (const Error& error) {
    throw verdict_of(error, Kind::kGradient);
  }

  [[nodiscard]] Tensors forward(const Tensors& inputs) const {
    return by_reference_ ? run_reference(subject_, inputs) : subject_.with(inputs).run_unguarded();
  }

  // The two sides differ at a kink, and rounding leaves some doubt too.
  [[nodiscard]] Slope slope_at(const Tensors& inputs, const Tensors& middle, size_t index,
                               int64_t at) const {
    const Parts parts(inputs[index]);
    const long double given = parts[at], step = parts.step == 8 ? 0x1p-20 : 0x1p-8;
    std::array<long double, 2> sides{};
    long double noise = 0;
    for (const int side : {0, 1}) {
      parts.set(at, given + (side == 0 ? -step : step));
      const long double moved = parts[at] - given;
      const Tensors results = forward(inputs);
      for (size_t output = 0; output < results.size(); ++output) {
        if (!is_real(results_[output])) continue;
        const Parts now(results[output]), before(middle[output]), weights(weights_[output]);
        if (now.count != weights.count || before.count != weights.count)
          skip("a shape depends on the data");
        const double epsilon = is_floating(now.dtype) ? format_of(now.dtype).epsilon : 0;
        for (int64_t k = 0; k < now.count; ++k) {
          sides.at(side) += weights[k] * (now[k] - before[k]) / moved;
          noise += std::pow(epsilon * weights[k] * before[k] / moved, 2);
        }
      }
    }
    parts.set(at, given);
    return {(sides[0] + sides[1]) / 2, std::abs(sides[0] - sides[1]) + 4 * std::sqrt(noise)};
  }

  void compare(size_t index, View gradient) {
    Tensors inputs = by_reference_ ? widened(subject_.inputs()) : subject_.inputs();
    const Tensor own = Tensor::empty(Shape(inputs[index]));
    std::memcpy(own.data(), inputs[index].data(), own.bytes());
    inputs[index] = own;
    const Tensors middle = forward(inputs);
    const Parts found(gradient);
    // What cancels in a gradient is about as large as the weights are.
    long double scale = 1;
    for (int64_t at = 0; at < found.count; ++at) {
      if (std::isfinite(found[at])) scale = std::max(scale, std::abs(found[at]));
    }
    const double epsilon = is_floating(found.dtype) ? format_of(found.dtype).epsilon : 0;
    for (int probe = 0; probe < std::min<int64_t>(kProbes, found.count); ++probe) {
      // The last elements are those that a vector loop leaves over.
      const bool is_last = found.count <= kProbes || probe < kLastProbes;
      const int64_t at = is_last ? found.count - 1 - probe : draw(random_, 0, found.count - 1);
      const auto [value, doubt] = slope_at(inputs, middle, index, at);
      const long double allowed = doubt + (1e-3 + 4 * epsilon) * scale;
      if (!std::isfinite(value + doubt) || std::abs(found[at] - value) <= allowed) continue;
      throw Verdict{Kind::kGradient,
                    text(label(index), " is ", static_cast<float>(found[at]), " at element ", at,
                         ", but differences give ", static_cast<float>(value), " within ",
                         static_cast<float>(allowed))};
    }
  }

  const Subject& subject_;
  Tensors results_, weights_;
  bool by_reference_;
  Random random_;
};

}  // namespace

void test_gradient(const Operator& op, DLDevice device, const Case& spec, uint64_t seed) {
  if (op.desc().backward == nullptr) skip("it names no backward operator");
  if (spec.size() > kLargestCase || (op.desc().flags & OD_OP_RANDOM) != 0)
    skip("the case is large, or random");
  const auto is_tested_on = [&](Data data) {
    const Subject subject(op, device, spec, seed, data);
    if (!subject.runs()) return false;
    Tensors results = subject.run_unguarded();
    if (!are_finite(results)) return false;
    Gradients(subject, std::move(results)).test();
    return true;
  };
  if (is_tested_on(Data::kSmooth)) {
    (void)is_tested_on(Data::kWide);
  } else if (!is_tested_on(Data::kPositive)) {
    skip("its results are not finite");
  }
}

}  // namespace od::cli
