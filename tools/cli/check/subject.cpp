#include "check/subject.hpp"

#include <numeric>

#include "cases/attributes.hpp"
#include "check/child.hpp"
#include "check/placed.hpp"

namespace od::cli {
namespace {

constexpr int64_t kMostBytes = int64_t{256} << 20;
// Guards and copies take a dozen times an output's size, and an attribute or a shape can make an
// output of any size from a small input. One that is larger than this must be in proportion.
constexpr int64_t kFreeOutputBytes = int64_t{8} << 20;
constexpr int64_t kOutputBytesPerElement = 16;

bool fits(const Shape& shape, int64_t most_bytes) {
  const InputSpec spec{shape.dtype, {shape.dims, shape.dims + shape.ndim}, {}};
  return spec.size() <= most_bytes / std::max<int64_t>(item_size(shape.dtype), 1);
}

void check_size(const Shape& shape, int64_t most_bytes = kMostBytes) {
  if (!fits(shape, most_bytes)) {
    throw Verdict{Kind::kSkipped, text("a tensor of shape ", shape_text(shape.extents()),
                                       " is too large to check")};
  }
}

// Each input has its own run of values, which its first elements keep as a case shrinks.
Tensors make_inputs(const od_op_desc& op, const Case& spec, uint64_t seed, Data data) {
  const size_t samples = spec.samples.size();
  Tensors inputs(spec.samples.front().size() * samples);
  if (!inputs.empty() && op.inputs[0] == nullptr)
    throw Verdict{Kind::kRefused, "it takes no inputs"};
  for (size_t cell = 0; cell < inputs.size(); ++cell) {
    const od_arg_desc& argument = argument_at(op.inputs, cell / samples);
    const InputSpec& input = spec.samples[cell % samples][cell / samples];
    if (!input.is_given() || (has_flag(argument, OD_ARG_PER_BATCH) && cell % samples > 0)) continue;
    check_size(input.shape());
    Random random(seed * 1000003 + cell % samples * 1009 + cell / samples);
    const bool is_small =
        (data == Data::kAny || data >= Data::kLarge) && has_flag(argument, OD_ARG_HOST);
    inputs[cell] = make_elements(input, random, is_small ? Data::kSmall : data);
  }
  return inputs;
}

// An output that is too large to check gets no guards, which would multiply its size.
od_status allocate_padded(void* most_bytes, od_allocation* request, od_tensor** tensor) try {
  const od_shape& asked = *request->shape;
  const Shape shape(asked.dtype, Dims(asked.dims, static_cast<size_t>(asked.ndim)));
  if (!fits(shape, *static_cast<const int64_t*>(most_bytes)))
    return od_tensor_empty(&shape, &request->device, nullptr, tensor);
  *tensor = Placed::hand_over(
      std::make_unique<Placed>(shape, Placement::compact(shape.extents()), request->device, 0));
  return OD_OK;
} catch (const Error& error) {
  return error.code();
} catch (const std::bad_alloc&) {
  return OD_ERROR_MEMORY;
}

Tensor tensor_of(const od_value& value) {
  const bool is_real = value.type == OD_VALUE_FLOAT || value.type == OD_VALUE_FLOATS;
  Shape shape(is_real ? dtype_of<double>() : dtype_of<int64_t>(), {});
  if (value.type == OD_VALUE_INTS || value.type == OD_VALUE_FLOATS) shape.push_back(value.count);
  Tensor tensor = Tensor::empty(shape);
  if (is_real) {
    std::copy_n(value.reals, tensor.size(), tensor.data<double>());
  } else {
    std::copy_n(value.integers, tensor.size(), tensor.data<int64_t>());
  }
  return tensor;
}

template <class Body>
auto judged(Kind otherwise, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw verdict_of(error, otherwise);
  }
}

}  // namespace

Tensors run_once(const Operator& op, const std::vector<const od_value*>& attrs, DLDevice device,
                 const Tensors& inputs) {
  Child::note_progress();
  const detail::Handle<od_prepared, od_prepared_release> prepared(detail::receive<od_prepared>(
      od_prepare_values, op.get(), attrs.data(), static_cast<int32_t>(attrs.size()), &device));
  std::vector<const od_tensor*> list(inputs.size());
  std::ranges::transform(inputs, list.begin(), [](const Tensor& input) { return input.get(); });
  std::vector<od_tensor*> outputs(Items(op.desc().outputs).size());
  RunOptions options;
  options.fallback = OD_FALLBACK_ALLOW;
  check(od_run(prepared.get(), list.data(), static_cast<int32_t>(list.size()), outputs.data(),
               static_cast<int32_t>(outputs.size()), &options));
  Tensors results(outputs.begin(), outputs.end());
  for (Tensor& result : results) result = result.to(kCpu);
  return results;
}

bool has_lengths(const od_op_desc& op) {
  return std::ranges::any_of(Items(op.outputs),
                             [](const od_arg_desc* output) { return output->length != nullptr; });
}

Verdict verdict_of(const Error& error, Kind otherwise) {
  const std::string_view message = error.what();
  const auto says = [&](std::string_view words) {
    return message.find(words) != std::string_view::npos;
  };
  if (says("an exception crossed the ABI")) return {Kind::kException, error.what(), {}, true};
  if (says("but the shape rule says")) return {Kind::kShapeRule, error.what()};
  if (says(" rows; expected 0 to ")) return {Kind::kShapeRule, error.what()};
  if (says("the kernel did not make")) return {Kind::kUnwritten, error.what()};
  if (error.code() == OD_ERROR_DEVICE) return {Kind::kCrash, error.what(), {}, true};
  const bool is_bad_data = otherwise == Kind::kError && error.code() == OD_ERROR_DATA;
  return {is_bad_data ? Kind::kBadData : otherwise, error.what()};
}

Subject::Subject(const Operator& op, DLDevice device, const Case& spec, uint64_t seed, Data data)
    : op_(op),
      device_(device),
      spec_(spec),
      seed_(seed),
      data_(data),
      inputs_(judged(Kind::kRefused, [&] { return make_inputs(op.desc(), spec, seed, data); })) {
  prepare();
}

void Subject::prepare() {
  const Explanation explanation = judged(Kind::kRefused, [&] {
    prepared_ = only_kernel_ ? std::make_shared<Prepared>(op_, *only_kernel_, spec_.attrs, &device_)
                             : std::make_shared<Prepared>(op_, spec_.attrs, &device_);
    od_explanation* explanation = nullptr;
    RunOptions options;
    options.flags = OD_RUN_DRY;
    options.explanation = &explanation;
    std::vector<od_tensor*> outputs(output_cells());
    try {
      check(call(pointers(inputs_), outputs, options));
    } catch (const Error& error) {
      // Where the call itself is valid, it is the kernels that have declined it.
      std::vector<Shape> shapes;
      if (error.code() != OD_ERROR_UNSUPPORTED || infer(inputs_, shapes) != OD_OK) throw;
      throw Verdict{Kind::kSkipped, error.what()};
    }
    return Explanation(explanation);
  });
  if (!same(explanation->kernel_device, device_))
    throw Verdict{Kind::kSkipped, "no kernel takes the case"};
  size_t chosen = 0;
  while (explanation->choices[chosen]->refusal != nullptr) ++chosen;
  kernel_ = desc().kernels[chosen];
}

Subject Subject::on(DLDevice device) const {
  Subject other = *this;
  other.device_ = device;
  other.prepare();
  return other;
}

Subject Subject::with(Tensors inputs) const {
  Subject other = *this;
  other.inputs_ = std::move(inputs);
  return other;
}

Subject Subject::reseeded(uint64_t offset) const {
  return with(make_inputs(desc(), spec_, seed_ + offset, data_));
}

Subject Subject::only(size_t sample) const {
  Subject other = *this;
  other.spec_.samples = {spec_.samples[sample]};
  other.first_index_ += sample;
  other.inputs_.clear();
  for (size_t first = 0; first < inputs_.size(); first += batch_size()) {
    other.inputs_.push_back(
        inputs_[first + (has_flag(input(first), OD_ARG_PER_BATCH) ? 0 : sample)]);
  }
  other.prepare();
  return other;
}

std::optional<Subject> Subject::with_constant(const od_attr_desc& attr,
                                              const std::string& value) const {
  Subject other = *this;
  other.spec_.attrs = with_attribute(spec_.attrs, attr.name, value);
  try {
    other.prepare();
    (void)other.output_shapes(inputs_);
  } catch (const Verdict& verdict) {
    if (is_fault(verdict.kind)) throw;
    return {};
  }
  return other.runs() ? std::optional(other) : std::nullopt;
}

Subject Subject::with_values(const od_attr_desc& attr, std::span<const Subject> singles) const {
  Subject other = *this;
  other.values_index_ = op_.input_index(attr.name);
  const size_t index = std::find(desc().attrs, Items(desc().attrs).end(), &attr) - desc().attrs;
  for (const Subject& single : singles)
    other.values_.push_back(tensor_of(*od_prepared_attrs(single.prepared_->get())[index]));
  return other;
}

std::vector<const od_tensor*> Subject::with_variable(
    std::span<const od_tensor* const> inputs) const {
  std::vector<const od_tensor*> all(inputs.begin(), inputs.end());
  if (!values_.empty()) all.resize(values_index_ * batch_size());
  for (const Tensor& value : values_) all.push_back(value.get());
  return all;
}

std::vector<Subject> Subject::by_other_kernels() const {
  std::vector<Subject> others;
  for (int32_t index = 0; const od_kernel_desc* kernel = desc().kernels[index]; ++index) {
    if (kernel == kernel_ || kernel->device_type != device_.device_type) continue;
    Subject other = *this;
    other.only_kernel_ = index;
    try {
      other.prepare();
      others.push_back(std::move(other));
    } catch (const Verdict& verdict) {
      if (is_fault(verdict.kind)) throw;
    }
  }
  return others;
}

bool Subject::claims(uint64_t trait) const {
  return std::ranges::any_of(Items(desc().kernels), [&](const od_kernel_desc* kernel) {
    return kernel->device_type == device_.device_type && (kernel->traits & trait) != 0;
  });
}

Random Subject::random() const { return Random(seed_ * 31 + spec_.size()); }

const od_arg_desc& Subject::input(size_t cell) const {
  return argument_at(desc().inputs, cell / batch_size());
}

const od_arg_desc& Subject::output(size_t cell) const {
  return argument_at(desc().outputs, cell / batch_size());
}

std::string Subject::label(const char* kind, const od_arg_desc& argument, size_t cell) const {
  const bool names_sample = batch_size() > 1 && !has_flag(argument, OD_ARG_PER_BATCH);
  return text(kind, " '", argument.name, "'",
              names_sample ? text(" of sample ", cell % batch_size()) : "");
}

std::vector<const od_tensor*> Subject::pointers(const Tensors& tensors) const {
  std::vector<const od_tensor*> list(tensors.size());
  for (size_t cell = 0; cell < tensors.size(); ++cell) {
    const bool is_shared = has_flag(input(cell), OD_ARG_PER_BATCH);
    list[cell] = tensors[is_shared ? cell - cell % batch_size() : cell].get();
  }
  return list;
}

od_status Subject::call(std::span<const od_tensor* const> inputs, std::span<od_tensor*> outputs,
                        RunOptions options) const {
  Child::note_progress();
  std::vector<uint64_t> indices(batch_size());
  std::iota(indices.begin(), indices.end(), first_index_);
  const od_random_key key{sizeof(od_random_key), seed_, 0, 0, indices.data(), nullptr};
  options.key = &key;
  const std::vector<const od_tensor*> all = with_variable(inputs);
  return od_run_batch(prepared_->get(), std::ssize(indices), all.data(),
                      static_cast<int32_t>(all.size() / batch_size()), outputs.data(),
                      static_cast<int32_t>(outputs.size() / batch_size()), &options);
}

void Subject::launch(std::span<const od_tensor* const> inputs, std::span<od_tensor*> outputs,
                     const RunOptions& options) const {
  judged(Kind::kError, [&] { check(call(inputs, outputs, options)); });
}

int64_t Subject::most_output_bytes() const {
  return std::clamp(kOutputBytesPerElement * spec_.size(), kFreeOutputBytes, kMostBytes);
}

Tensors Subject::run_padded(const Tensors& inputs) const {
  int64_t most_bytes = most_output_bytes();
  RunOptions options;
  options.allocate = allocate_padded;
  options.allocate_data = &most_bytes;
  return run_with(inputs, options);
}

// The operator gets copies: it may be one that changes its inputs.
Tensors Subject::run_with(const Tensors& inputs, const RunOptions& options) const {
  Tensors placed(inputs.size());
  for (size_t cell = 0; cell < inputs.size(); ++cell) {
    if (inputs[cell]) placed[cell] = inputs[cell].to(home(input(cell)));
  }
  std::vector<od_tensor*> outputs(output_cells());
  launch(pointers(placed), outputs, options);
  Tensors results(outputs.begin(), outputs.end());
  for (Tensor& result : results) {
    if (result) result = result.to(kCpu);
  }
  return results;
}

bool Subject::runs() const {
  try {
    for (size_t sample = 0; sample < batch_size(); ++sample) {
      const Subject one = only(sample);
      (void)one.run_padded(one.inputs());
    }
  } catch (const Verdict& verdict) {
    if (is_fault(verdict.kind)) throw;
    return false;
  }
  return true;
}

od_status Subject::infer(const Tensors& inputs, std::vector<Shape>& shapes) const {
  shapes.resize(output_cells());
  std::vector<od_shape*> list(shapes.size());
  std::ranges::transform(shapes, list.begin(), [](Shape& shape) { return &shape; });
  const std::vector<const od_tensor*> all = with_variable(pointers(inputs));
  return od_infer(prepared_->get(), static_cast<int64_t>(batch_size()), all.data(),
                  static_cast<int32_t>(all.size() / batch_size()), list.data(),
                  static_cast<int32_t>(list.size() / batch_size()));
}

std::vector<Shape> Subject::output_shapes(const Tensors& inputs) const {
  std::vector<Shape> shapes;
  judged(Kind::kRefused, [&] { check(infer(inputs, shapes)); });
  const int64_t most_bytes = most_output_bytes();
  bool is_complete = true;
  for (size_t cell = 0; cell < shapes.size(); ++cell) {
    const bool exists = cell % batch_size() == 0 || !has_flag(output(cell), OD_ARG_PER_BATCH);
    if (shapes[cell].known()) check_size(shapes[cell], most_bytes);
    is_complete = is_complete && (shapes[cell].known() || !exists);
  }
  if (is_complete) return shapes;
  const Tensors results = run_padded(inputs);
  for (size_t cell = 0; cell < shapes.size(); ++cell) {
    if (!results[cell]) continue;
    shapes[cell] = Shape(results[cell]);
    check_size(shapes[cell], most_bytes);
  }
  return shapes;
}

}  // namespace od::cli
