#include "python/arguments.hpp"

namespace od::python {
namespace {

Object object_of(int64_t number) { return checked(OD_PY(PyLong_FromLongLong, number)); }
Object object_of(double number) { return checked(OD_PY(PyFloat_FromDouble, number)); }

template <class Number>
Object tuple_of(const Number* numbers, int64_t count) {
  Object tuple = checked(OD_PY(PyTuple_New, count));
  for (int64_t at = 0; at < count; ++at) {
    PyObject* item = object_of(numbers[at]).release();
    OD_PY(PyTuple_SetItem, tuple.get(), at, item);
  }
  return tuple;
}

Object object_of(const od_value& value) {
  switch (value.type) {
    case OD_VALUE_NONE: return share(none());
    case OD_VALUE_BOOL: return checked(OD_PY(PyBool_FromLong, value.integer));
    case OD_VALUE_INT: return object_of(value.integer);
    case OD_VALUE_FLOAT: return object_of(value.real);
    case OD_VALUE_INTS: return tuple_of(value.integers, value.count);
    case OD_VALUE_FLOATS: return tuple_of(value.reals, value.count);
    default: return checked(OD_PY(PyUnicode_FromString, value.text));
  }
}

void set_item(const Object& dict, const char* name, const Object& value) {
  if (OD_PY(PyDict_SetItemString, dict.get(), name, value.get()) != 0) throw Raised();
}

template <class Make>
void set_by_sample(const Object& dict, const char* name, const od_call& call, int64_t sample,
                   const Make& make) {
  const Object value =
      sample != OD_NO_SAMPLE ? make(sample) : checked(OD_PY(PyList_New, call.batch_size));
  for (int64_t at = 0; sample == OD_NO_SAMPLE && at < call.batch_size; ++at) {
    PyObject* item = make(at).release();
    OD_PY(PyList_SetItem, value.get(), at, item);
  }
  set_item(dict, name, value);
}

}  // namespace

Object keywords_of(const od_call& call) {
  Object keywords = checked(OD_PY(PyDict_New));
  for (const od_value* value : Items(call.attrs)) {
    if (value->type != OD_VALUE_NONE) set_item(keywords, value->name, object_of(*value));
  }
  return keywords;
}

void set_seed(const Object& keywords, const od_call& call, int64_t sample) {
  set_by_sample(keywords, "seed", call, sample,
                [&](int64_t at) { return object_of(int64_t{call.keys[4 * at]}); });
}

void set_variables(const Object& keywords, const od_call& call, int64_t sample) {
  for (const int index : Callback::of(call).variables) {
    set_by_sample(keywords, call.attrs[index]->name, call, sample,
                  [&](int64_t at) { return object_of(*od_attrs_of(&call, at)[index]); });
  }
}

Object call_with(PyObject* function, std::span<Object> inputs, PyObject* defaults,
                 const Object& keywords) {
  while (!inputs.empty() && !inputs.back()) inputs = inputs.first(inputs.size() - 1);
  const Object arguments = checked(OD_PY(PyTuple_New, std::ssize(inputs)));
  for (int64_t at = 0; at < std::ssize(inputs); ++at) {
    if (!inputs[at])
      inputs[at] = share(defaults != nullptr ? OD_PY(PyTuple_GetItem, defaults, at) : none());
    OD_PY(PyTuple_SetItem, arguments.get(), at, inputs[at].release());
  }
  return checked(OD_PY(PyObject_Call, function, arguments.get(), keywords.get()));
}

od_status report_failure(const od_call& call, int64_t sample) noexcept {
  try {
    try {
      throw;
    } catch (const Raised&) {
      Object exception = take_exception();
      if (!exception) return OD_ERROR_FAILED;  // the cause has been reported
      const std::string message = describe_exception(exception.get());
      return call.host->fail_with(&call, OD_ERROR_FAILED, sample, message.c_str(),
                                  kExceptionPayload, exception.release(), release_anywhere);
    }
  } catch (const Error& error) {
    const int64_t at = error.sample() != OD_NO_SAMPLE ? error.sample() : sample;
    return call.host->fail(&call, error.code(), at, error.what());
  } catch (...) {
    return call.host->fail(&call, OD_ERROR_MEMORY, sample, "out of host memory");
  }
}

}  // namespace od::python
