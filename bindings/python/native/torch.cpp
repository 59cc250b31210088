#include "torch.hpp"

#include "errors.hpp"

namespace od::py::torch {

const PyGetSetDef* find_requires_grad(PyTypeObject* type) {
  const nb::object found =
      nb::getattr(reinterpret_cast<PyObject*>(type), "requires_grad", nb::none());
  if (Py_TYPE(found.ptr()) != &PyGetSetDescr_Type) return nullptr;
  return reinterpret_cast<PyGetSetDescrObject*>(found.ptr())->d_getset;
}

void check(PyObject* object, const ArrayType& type, const DLTensor& tensor) {
  if (is_plain(object, type, tensor)) return;
  if (requires_grad(object, type) && call(type.framework.attr("records_gradients")).is(Py_True)) {
    fail(kGradientError, "requires grad, and a plain call records no gradients; pass ",
         "tensor.detach(), or use opdock.torch.op");
  }
  for (const char* test : {"is_conj", "is_neg"}) {
    if (!call(nb::getattr(object, test)).is(Py_True)) continue;
    fail(kBufferError, "is a lazily conjugated or negated view; pass ",
         "tensor.resolve_conj().resolve_neg()");
  }
}

void note_write(PyObject* object, const ArrayType& type) {
  (void)call(type.note_writes, checked(PyTuple_Pack(1, object)));
}

}  // namespace od::py::torch
