#include "callback_arrays.hpp"

#include "errors.hpp"
#include "numpy.hpp"
#include "results.hpp"
#include "tensor.hpp"

namespace od::py {
namespace {

PyObject* enter(PyObject* kind, const od_call* call) {
  return boundary<PyObject*>(nullptr, [&] {
    const nb::int_ handle(reinterpret_cast<uintptr_t>(call->stream));
    return py::call(kind, pair_of(call->device), handle).release().ptr();
  });
}

PyObject* leave(PyObject* entered) {
  return boundary<PyObject*>(nullptr, [&] {
    const nb::handle undo = PyTuple_GET_ITEM(entered, 1);
    return (undo.is_none() ? nb::none() : call(undo)).release().ptr();
  });
}

PyObject* wrap(PyObject* entered, od_tensor* owned) {
  Tensor tensor(owned);
  return boundary<PyObject*>(nullptr, [&] {
    const ArrayType& type =
        ArrayType::of(reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(entered, 0)));
    nb::object array = to_array(std::move(tensor), &type, false);
    if (!type.is_numpy && type.framework.is_valid() && Py_TYPE(array.ptr()) == type.type) {
      array = call(type.framework.attr("protected"), array);
    }
    return array.release().ptr();
  });
}

// Whether the caller's reference is the only way to the result's memory. A function may return a
// buffer that it will write to again.
bool is_sole_owner(PyObject* result, const ArrayType& type) {
  if (type.protocol == Protocol::kNumpy) return numpy::is_sole_owner(result);
  if (Py_REFCNT(result) != 1 || !type.framework.is_valid()) return false;
  // Its references are this one, and the caller's or the view's.
  const nb::object owner = call(type.framework.attr("owner_of"), result);
  return !owner.is_none() && Py_REFCNT(owner.ptr()) <= 2;
}

// Nothing says who else has its memory.
od_tensor* take_ours(const Tensor& tensor, const od_stream& stream) {
  if (is_read_only(tensor)) return Tensor(tensor).release();
  const od_stream consumer = stream_on(stream.device, stream.handle, OD_STREAM_TRANSIENT);
  const bool is_here = same(home_of(tensor.device()), stream.device);
  auto* view = rewrap<od_tensor>(is_here ? Tensor(tensor.export_to(&consumer)) : tensor);
  view->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  return view;
}

od_tensor* take_result(PyObject* result, const od_stream& stream) {
  const ArrayType& type = ArrayType::of(nb::handle(result));
  const bool is_array = type.protocol != Protocol::kOther || type.is_numpy ||
                        nb::hasattr(result, "__dlpack__") ||
                        nb::hasattr(result, "__array_interface__");
  if (!is_array) fail(OD_ERROR_TYPE, "is of type ", kind_of(result), "; expected an array");
  if (type.protocol == Protocol::kOurs) return take_ours(tensor_of(result), stream);

  bool is_sole = false;
  try {
    is_sole = is_sole_owner(result, type);
  } catch (const nb::python_error& error) {
    explain(error, OD_ERROR_VALUE, "cannot be shared through DLPack");
  }
  Array array;
  array.open(result, Array::Use::kRead);
  const bool is_here = same(array.device(), stream.device);
  if (array.waits()) array.open_on(is_here ? stream : stream_on(array.device(), nullptr));
  if (const std::optional<od_stream> producer = array.producer(); producer && is_here) {
    check(od_stream_wait(&stream, &*producer));
  }
  return array.detach(is_sole || array.is_copy() ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY);
}

od_tensor* unwrap(PyObject* result, const od_call* call, const char* output, int64_t sample) {
  return boundary<od_tensor*>(nullptr, [&]() -> od_tensor* {
    try {
      return take_result(result, stream_on(call->device, call->stream));
    } catch (const Error& error) {
      const std::string message = text("output '", output, "' ", error.what());
      call->host->fail(call, error.code() > 0 ? error.code() : OD_ERROR_VALUE, sample,
                       message.c_str());
      return nullptr;
    }
  });
}

}  // namespace

const python::Arrays kCallbackArrays{enter, leave, wrap, unwrap};

}  // namespace od::py
