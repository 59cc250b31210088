// Written against CPython itself: nanobind's __call__ would build a tuple and a dict for each call.
#include <Python.h>
#include <structmember.h>

#include "errors.hpp"
#include "graphs.hpp"
#include "operators.hpp"

namespace od::py {
namespace {

struct Callable {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* handle;  // a Handle, set once
};

Callable& callable_of(PyObject* object) { return *reinterpret_cast<Callable*>(object); }

constinit Lazy record("opdock._recording", "record");

// NotImplemented unless this thread is tracing.
nb::object offer_to_trace(PyObject* self, std::span<PyObject* const> given, PyObject* names) {
  nb::list inputs;
  for (const nb::handle input : given) inputs.append(input);
  nb::dict keywords;
  for (Py_ssize_t at = 0; names != nullptr && at < PyTuple_GET_SIZE(names); ++at) {
    keywords[nb::handle(PyTuple_GET_ITEM(names, at))] =
        nb::handle(*(given.data() + given.size() + at));
  }
  return record(self, nb::tuple(inputs), keywords);
}

PyObject* call_handle(PyObject* self, PyObject* const* arguments, size_t count, PyObject* names) {
  return boundary<PyObject*>(nullptr, [&] {
    if (num_traces > 0) [[unlikely]] {
      nb::object result =
          offer_to_trace(self, std::span(arguments, PyVectorcall_NARGS(count)), names);
      if (!result.is(Py_NotImplemented)) return result.release().ptr();
    }
    Handle& handle = *nb::inst_ptr<Handle>(callable_of(self).handle);
    return handle.call(arguments, PyVectorcall_NARGS(count), names, false).release().ptr();
  });
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* handle = PyTuple_GET_SIZE(arguments) > 0 ? PyTuple_GET_ITEM(arguments, 0) : Py_None;
  if (!nb::isinstance<Handle>(handle) || !nb::inst_ready(handle)) {
    return PyErr_Format(PyExc_TypeError, "%s cannot be made directly; use opdock.op",
                        type->tp_name);
  }
  // Before Python 3.12, a subclass does not inherit the flag.
  if (type->tp_call == PyVectorcall_Call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  PyObject* self = type->tp_alloc(type, 0);
  if (self == nullptr) return nullptr;
  callable_of(self).vectorcall = call_handle;
  callable_of(self).handle = Py_NewRef(handle);
  return self;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_XDECREF(callable_of(self).handle);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

void bind_callable(nb::module_& module) {
  static std::array<PyMemberDef, 3> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Callable, vectorcall), READONLY, nullptr},
       {"_handle", T_OBJECT_EX, offsetof(Callable, handle), READONLY, nullptr},
       {}}};
  std::array<PyType_Slot, 5> slots{{{Py_tp_new, reinterpret_cast<void*>(create)},
                                    {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                    {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                    {Py_tp_members, members.data()},
                                    {}}};
  PyType_Spec spec{"opdock._native.Callable", sizeof(Callable), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
                   slots.data()};
  module.attr("Callable") = checked(PyType_FromSpec(&spec));
}

}  // namespace od::py
