// The GIL, and calls from C++ into Python.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <opdock/opdock.hpp>

#include "python/parking.hpp"

namespace od::py {

namespace nb = nanobind;
using python::call_or_park;

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { call_or_park(PyEval_RestoreThread, thread_); }

 private:
  PyThreadState* thread_;
};

class WithGil {
 public:
  WithGil() : state_(call_or_park(PyGILState_Ensure)) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { call_or_park(PyGILState_Release, state_); }

 private:
  PyGILState_STATE state_;
};

// For whatever may wait, or run a plugin's code: that may itself wait for the GIL on another
// thread.
template <class Body>
auto without_gil(const Body& body) {
  const WithoutGil released;
  return body();
}

// Ends a reference on any thread. After Python's end there is nothing left to do.
inline void release_anywhere(void* object) noexcept {
  if (object == nullptr || Py_IsInitialized() == 0) return;
  const WithGil gil;
  call_or_park(Py_DecRef, static_cast<PyObject*>(object));
}

// Takes a new reference from a function that gives nullptr when it raises.
inline nb::object checked(PyObject* object) {
  if (object == nullptr) nb::raise_python_error();
  return nb::steal(object);
}

// The last arguments go by the names in `keywords`, a tuple, if there is one.
inline nb::object call_with(nb::handle function, std::span<PyObject* const> arguments,
                            nb::handle keywords = {}) {
  const size_t named = keywords.is_valid() ? PyTuple_GET_SIZE(keywords.ptr()) : 0;
  return checked(call_or_park(PyObject_Vectorcall, function.ptr(), arguments.data(),
                              arguments.size() - named, keywords.ptr()));
}

template <class... Args>
nb::object call(nb::handle function, const Args&... args) {
  return call_with(function, std::array<PyObject*, sizeof...(Args)>{nb::handle(args).ptr()...});
}

// An object of the package's Python code, found on first use.
class Lazy {
 public:
  constexpr Lazy(const char* module, const char* name) noexcept : module_(module), name_(name) {}

  template <class... Args>
  nb::object operator()(const Args&... args) {
    if (object_ == nullptr) {
      const nb::object module = checked(call_or_park(PyImport_ImportModule, module_));
      object_ = nb::getattr(module, name_).release().ptr();
    }
    return call(object_, args...);
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* object_ = nullptr;
};

// A plugin's text and a file's name need not be UTF-8.
inline nb::object string_of(std::string_view text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}
inline nb::object string_or_none(const char* text) {
  return text != nullptr ? string_of(text) : nb::none();
}

inline nb::object path_of(const char* path) { return checked(PyUnicode_DecodeFSDefault(path)); }

// It lasts as long as the string, and is followed by a zero byte.
inline std::string_view text_of(nb::handle string) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (data == nullptr) nb::raise_python_error();
  return {data, static_cast<size_t>(size)};
}

// Null for None. `subject` names it in a refusal.
inline const char* c_string(nb::handle string, const char* subject) {
  if (string.is_none()) return nullptr;
  const std::string_view all = text_of(string);
  if (all.find('\0') != std::string_view::npos) fail(OD_ERROR_VALUE, subject, " has a zero byte");
  return all.data();
}

template <class Number>
std::vector<Number> numbers_of(nb::handle iterable) {
  std::vector<Number> numbers;
  for (const nb::handle item : iterable) numbers.push_back(nb::cast<Number>(item));
  return numbers;
}

template <class Number>
nb::object tuple_of(std::span<const Number> numbers) {
  nb::object tuple = checked(PyTuple_New(std::ssize(numbers)));
  for (Py_ssize_t at = 0; at < std::ssize(numbers); ++at) {
    PyTuple_SET_ITEM(tuple.ptr(), at, nb::cast(numbers[at]).release().ptr());
  }
  return tuple;
}

inline const char* kind_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace od::py
