#include "torch.hpp"

#include "errors.hpp"

namespace od::py::torch {
namespace {

// An iterator over one tensor. Making a tuple and its iterator would take an eighth of a short
// call.
struct OneTensor {
  PyObject base;
  PyObject* left;  // borrowed
};

PyObject* take_next(PyObject* self) {
  return Py_XNewRef(std::exchange(reinterpret_cast<OneTensor*>(self)->left, nullptr));
}

PyObject* make_iterator() {
  std::array<PyType_Slot, 3> slots{{{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                    {Py_tp_iternext, reinterpret_cast<void*>(take_next)},
                                    {}}};
  PyType_Spec spec{"opdock._native.OneTensor", sizeof(OneTensor), 0, Py_TPFLAGS_DEFAULT,
                   slots.data()};
  return call(checked(PyType_FromSpec(&spec))).release().ptr();
}

}  // namespace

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

// One iterator serves all threads, since PyTorch keeps the GIL until it has taken the tensor.
void note_write(PyObject* object, const ArrayType& type) {
  static PyObject* iterator = nullptr;
  if (iterator == nullptr) iterator = make_iterator();
  reinterpret_cast<OneTensor*>(iterator)->left = object;
  (void)call(type.note_writes, iterator);
}

}  // namespace od::py::torch
