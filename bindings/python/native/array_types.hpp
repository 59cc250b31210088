// What is known of each Python type that has been passed as an array.
#pragma once

#include "support.hpp"

namespace od::py {

// How an object gives up its memory.
enum class Protocol : uint8_t { kOurs, kNumpy, kExchange, kDunder, kCapsule, kOther };

struct ArrayType {
  // It lasts as long as the process.
  static const ArrayType& of(PyTypeObject* type) {
    return recent != nullptr && recent->type == type ? *recent : look_up(type);
  }
  static const ArrayType& of(nb::handle object) { return of(Py_TYPE(object.ptr())); }

  // The thread's current stream in the type's library, if `has_streams`.
  [[nodiscard]] void* current_stream(DLDevice device) const;

  PyTypeObject* type;
  Protocol protocol = Protocol::kOther;
  const DLPackExchangeAPI* exchange = nullptr;
  nb::handle framework = {};  // an opdock._frameworks.Framework, if results can have this type
  bool is_numpy = false;      // its scalars too
  bool is_torch = false;
  const PyGetSetDef* requires_grad = nullptr;
  nb::handle note_writes = {};  // of PyTorch: takes an iterable of tensors
  bool lends = false;           // it gives a view with no Python code and no allocation
  bool is_immutable = false;
  bool waits_to_export = false;
  bool has_streams = false;
  bool has_cuda = false;

 private:
  static const ArrayType& look_up(PyTypeObject* type);
  static inline const ArrayType* recent = nullptr;
};

}  // namespace od::py
