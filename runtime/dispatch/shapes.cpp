#include "dispatch/shapes.hpp"

#include "dispatch/variables.hpp"
#include "registry/shape_formula.hpp"
#include "support/sized.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

void apply_like(const Op& op, Inputs& inputs, Table<Shape>& shapes) {
  for (int index = 0; index < shapes.rows(); ++index) {
    const Parameter& parameter = op.outputs()[index];
    for (int64_t sample = 0; parameter.like >= 0 && sample < shapes.columns(); ++sample) {
      Shape& shape = shapes(index, sample) = Shape(inputs(parameter.like, sample).view());
      shape.dtype = parameter.dtype_like(shape.dtype);
    }
  }
}

void apply_formulas(const Prepared& prepared, Inputs& inputs, Table<Shape>& shapes) {
  const Op& op = prepared.op();
  for (int index = 0; index < shapes.rows(); ++index) {
    const Parameter& parameter = op.outputs()[index];
    for (int64_t sample = 0; parameter.shape != nullptr && sample < shapes.columns(); ++sample) {
      Shape& shape = shapes(index, sample) = Shape(parameter.dtype_like(inputs.call_dtype()), {});
      try {
        const auto input = [&](int at) { return inputs(at, sample).view().shape(); };
        apply_formula(op.desc(), parameter.shape, std::cref(input), prepared.blank_call().attrs,
                      shape);
        if (const char* problem = why_impossible(shape)) fail(OD_ERROR_VALUE, "it ", problem);
      } catch (const Error& error) {
        fail_sample(error.code(), sample, op.outputs().label(index), ": ", error.what());
      }
    }
  }
}

void apply_rule(Prepared& prepared, Inputs& inputs, Table<Shape>& shapes,
                std::pmr::memory_resource& memory) {
  const Op& op = prepared.op();
  const bool by_sample = !op.outputs().any(OD_ARG_PER_BATCH);
  const Lists<const od_tensor> tensors(inputs.table(), by_sample, tensor_of, memory);
  const Lists<od_shape> results(shapes, by_sample, [](Shape& shape) { return &shape; }, memory);
  std::vector<Cause> causes;
  for (int64_t sample = 0; sample < (by_sample ? inputs.batch_size() : 1); ++sample) {
    Invocation invocation(prepared);
    invocation.call.inputs = tensors.at(sample);
    inputs.describe(invocation.call, by_sample, sample);
    invocation.call.num_outputs = shapes.rows();
    if (by_sample) invocation.only_sample = sample;
    const od_status status = call_plugin(op.desc().shapes, &invocation.call, results.at(sample));
    if (status == OD_OK && invocation.causes.empty()) continue;
    std::ranges::move(invocation.failure(status).causes(), std::back_inserter(causes));
  }
  if (!causes.empty()) throw Failure(std::move(causes));

  for (int index = 0; index < shapes.rows(); ++index) {
    const Shape* first = nullptr;
    for (int64_t sample = 0; sample < shapes.columns(); ++sample) {
      const Shape& shape = shapes(index, sample);
      if (!shape.known()) continue;
      if (const char* problem = why_impossible(shape)) {
        fail_sample(OD_ERROR_VALUE, sample, op.outputs().label(index), " ", problem);
      }
      if (first == nullptr) first = &shape;
      if (!same(shape.dtype, first->dtype) || shape.ndim != first->ndim) {
        refuse_mixed(op.outputs().label(index), sample, shape, *first);
      }
    }
  }
}

// Makes the inputs that set a shape readable. False if the host cannot read one.
bool expose_elements(const Op& op, Inputs& inputs, std::vector<TensorPtr>& copies,
                     std::pmr::memory_resource& memory) {
  bool readable = true;
  for (int index = 0; index < inputs.count(); ++index) {
    if (!op.inputs()[index].is(OD_ARG_SETS_SHAPE)) continue;
    inputs.each_distinct(index, [&](Operand& operand) {
      readable = readable && is_readable(operand);
      if (!readable || (operand.info.compact && operand.info.aligned)) return;
      Queues none(nullptr, memory);
      operand = copies.emplace_back(copy_to(none, host_device(), operand))->operand();
    });
  }
  return readable;
}

}  // namespace

Table<Shape> infer_shapes(Prepared& prepared, Inputs& inputs, int num_outputs,
                          std::pmr::memory_resource& memory) {
  if (prepared.op().inputs().has_variables())
    inputs.set_attrs(read_variables(prepared, inputs, memory));
  Table<Shape> shapes(num_outputs, inputs.batch_size(), memory);
  apply_like(prepared.op(), inputs, shapes);
  apply_formulas(prepared, inputs, shapes);
  if (prepared.op().desc().shapes != nullptr) apply_rule(prepared, inputs, shapes, memory);
  return shapes;
}

void infer(Prepared& prepared, int64_t batch_size, const od_tensor* const* tensors, int num_inputs,
           od_shape* const* results, int num_outputs) {
  const Op& op = prepared.op();
  Arena arena;
  Inputs inputs(op, batch_size, tensors, num_inputs, false, arena);
  op.outputs().check_count(num_outputs);
  if (batch_size == 0) return;
  std::vector<TensorPtr> copies;
  const Table<Shape> shapes = expose_elements(op, inputs, copies, arena)
                                  ? infer_shapes(prepared, inputs, num_outputs, arena)
                                  : Table<Shape>(num_outputs, batch_size, arena);
  for (int index = 0; index < num_outputs; ++index) {
    for (int64_t sample = 0; sample < op.outputs()[index].samples(batch_size); ++sample) {
      od_shape* result = (&need(results, "shapes"))[index * batch_size + sample];
      write_sized<od_shape>(need(result, "shapes"), shapes(index, sample), "od_shape");
    }
  }
}

}  // namespace od::rt
