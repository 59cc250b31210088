// PyTorch's C functions, unlike its __dlpack__, export tensors whose memory is not their value.
#pragma once

#include "array_types.hpp"

namespace od::py::torch {

// The C function behind `requires_grad`, unless the type has another.
const PyGetSetDef* find_requires_grad(PyTypeObject* type);

inline bool requires_grad(PyObject* object, const ArrayType& type) {
  const PyGetSetDef* getter = type.requires_grad;
  PyObject* answer = getter != nullptr
                         ? call_or_park(getter->get, object, getter->closure)
                         : call_or_park(PyObject_GetAttrString, object, "requires_grad");
  return checked(answer).ptr() == Py_True;
}

// Whether the tensor certainly is what its memory says.
inline bool is_plain(PyObject* object, const ArrayType& type, const DLTensor& tensor) {
  const uint8_t code = tensor.dtype.code;
  if (code == kDLInt || code == kDLUInt || code == kDLBool) return true;
  // A negated view is the imaginary part of a conjugate, so its elements are never adjacent.
  const int last = tensor.ndim - 1;
  return code != kDLComplex && last >= 0 && tensor.strides[last] == 1 && tensor.shape[last] > 1 &&
         !requires_grad(object, type);
}

// Throws if it is not.
void check(PyObject* object, const ArrayType& type, const DLTensor& tensor);

// Raises the tensor's version, so that autograd refuses a gradient that needs its old elements.
void note_write(PyObject* object, const ArrayType& type);

}  // namespace od::py::torch
