// An operator's shape rule, written in Python.
#include <opdock/cpp/view.hpp>

#include "python/arguments.hpp"

namespace od::python {
namespace {

Object spec_of(View tensor) {
  const Object dims = checked(OD_PY(PyTuple_New, tensor.rank()));
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    PyObject* extent = checked(OD_PY(PyLong_FromLongLong, tensor.shape(axis))).release();
    OD_PY(PyTuple_SetItem, dims.get(), axis, extent);
  }
  const std::string dtype = name_of(tensor.dtype());
  return checked(OD_PY(Py_BuildValue, "(Os)", dims.get(), dtype.c_str()));
}

Object item(const Object& sequence, int64_t at) {
  return checked(OD_PY(PySequence_GetItem, sequence.get(), at));
}

Shape shape_of(const Object& spec) {
  const Object dims = item(spec, 0);
  const Object dtype_name = item(spec, 1);
  const char* name = OD_PY(PyUnicode_AsUTF8, dtype_name.get());
  if (name == nullptr) throw Raised();
  const std::optional<DLDataType> dtype = parse_dtype(name);
  if (!dtype) fail(OD_ERROR_TYPE, "the shape rule gave the unknown dtype '", name, "'");
  Shape shape(*dtype, {});
  for (int64_t axis = 0; axis < OD_PY(PySequence_Size, dims.get()); ++axis) {
    const Object extent = item(dims, axis);
    shape.push_back(OD_PY(PyLong_AsLongLong, extent.get()));
    if (OD_PY(PyErr_Occurred) != nullptr) throw Raised();
  }
  return shape;
}

void apply_with_gil(const od_call& call, od_shape* const* outputs) {
  const Callback& callback = Callback::of(call);
  std::vector<Object> specs(call.num_inputs);
  for (int index = 0; index < call.num_inputs; ++index) {
    if (call.inputs[index] != nullptr) specs[index] = spec_of(call.inputs[index]);
  }
  const Object keywords = keywords_of(call);
  set_variables(keywords, call, 0);
  const Object results = call_with(callback.definition.shapes, specs, nullptr, keywords);
  for (int index = 0; index < call.num_outputs; ++index) {
    const Object spec = item(results, index);
    if (spec.get() != none()) *outputs[index] = shape_of(spec);
  }
}

}  // namespace

od_status apply_shape_rule(const od_call* call, od_shape* const* outputs) noexcept {
  return with_python(*call, [&](int64_t& /*sample*/) { apply_with_gil(*call, outputs); });
}

}  // namespace od::python
