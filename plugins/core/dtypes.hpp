// The C++ types of the dtypes that `core` computes with.
#pragma once

#include "opdock/kit/half.hpp"

namespace od::core {

// Any byte but 0 is true, which C++'s own bool does not allow.
struct Bool {
  uint8_t byte;
};

// Compilers vectorise loads and stores of numbers, but not of structs that hold one.
template <class T>
OD_SHARED T load_element(const T* from) {
  if constexpr (std::is_same_v<T, Bool>) {
    return {from->byte};
  } else if constexpr (kIsHalf<T>) {
    return {from->bits};
  } else {
    return *from;
  }
}

template <class T>
OD_SHARED void store_element(T* to, T value) {
  if constexpr (std::is_same_v<T, Bool>) {
    to->byte = value.byte;
  } else if constexpr (kIsHalf<T>) {
    to->bits = value.bits;
  } else {
    *to = value;
  }
}

// Calls visit(T{}) with the type of one of OD_REAL_DTYPES.
template <class Visit>
void with_type(DLDataType dtype, const Visit& visit) {
  switch (bit_of(dtype)) {
    case OD_BOOL: return visit(Bool{});
    case OD_INT8: return visit(int8_t{});
    case OD_INT16: return visit(int16_t{});
    case OD_INT32: return visit(int32_t{});
    case OD_INT64: return visit(int64_t{});
    case OD_UINT8: return visit(uint8_t{});
    case OD_UINT16: return visit(uint16_t{});
    case OD_UINT32: return visit(uint32_t{});
    case OD_UINT64: return visit(uint64_t{});
    case OD_FLOAT16: return visit(Float16{});
    case OD_BFLOAT16: return visit(BFloat16{});
    case OD_FLOAT32: return visit(float{});
    case OD_FLOAT64: return visit(double{});
    default: fail(OD_ERROR_TYPE, "there is no arithmetic for ", name_of(dtype));
  }
}

}  // namespace od::core
