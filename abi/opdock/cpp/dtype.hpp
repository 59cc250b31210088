// Dtypes: their names, their bits in a set, and their C++ types.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "error.hpp"

namespace od {
inline namespace v1 {

// Storage for the dtypes that C++20 has no type for.
struct Float16 {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};

struct Float8E4M3 {
  uint8_t bits;
};
struct Float8E5M2 {
  uint8_t bits;
};

constexpr od_dtypes kFloat8Dtypes = OD_FLOAT8_E4M3FN | OD_FLOAT8_E5M2;

struct NamedDtype {
  std::string_view name;
  DLDataType dtype;
};

// In the order of their bits.
constexpr std::array<NamedDtype, 17> kDtypes{{{"bool", {kDLBool, 8, 1}},
                                              {"int8", {kDLInt, 8, 1}},
                                              {"int16", {kDLInt, 16, 1}},
                                              {"int32", {kDLInt, 32, 1}},
                                              {"int64", {kDLInt, 64, 1}},
                                              {"uint8", {kDLUInt, 8, 1}},
                                              {"uint16", {kDLUInt, 16, 1}},
                                              {"uint32", {kDLUInt, 32, 1}},
                                              {"uint64", {kDLUInt, 64, 1}},
                                              {"float16", {kDLFloat, 16, 1}},
                                              {"bfloat16", {kDLBfloat, 16, 1}},
                                              {"float32", {kDLFloat, 32, 1}},
                                              {"float64", {kDLFloat, 64, 1}},
                                              {"complex64", {kDLComplex, 64, 1}},
                                              {"complex128", {kDLComplex, 128, 1}},
                                              {"float8_e4m3fn", {kDLFloat8_e4m3fn, 8, 1}},
                                              {"float8_e5m2", {kDLFloat8_e5m2, 8, 1}}}};

constexpr bool same(DLDataType a, DLDataType b) {
  return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b);
}
constexpr bool same(DLDevice a, DLDevice b) {
  return a.device_type == b.device_type && a.device_id == b.device_id;
}

constexpr int64_t item_size(DLDataType dtype) { return int64_t{dtype.bits} / 8 * dtype.lanes; }

// The dtype's bit in a set.
constexpr od_dtypes bit_of(DLDataType dtype) {
  if (dtype.lanes != 1 || dtype.bits < 8 || (dtype.bits & (dtype.bits - 1)) != 0) {
    return OD_OTHER_DTYPE;
  }
  const od_dtypes bytes = dtype.bits / 8;
  switch (dtype.code) {
    case kDLInt: return bytes <= 8 ? OD_INT8 * bytes : od_dtypes{OD_OTHER_DTYPE};
    case kDLUInt: return bytes <= 8 ? OD_UINT8 * bytes : od_dtypes{OD_OTHER_DTYPE};
    case kDLFloat:
      if (bytes == 4) return OD_FLOAT32;
      if (bytes == 2) return OD_FLOAT16;
      return bytes == 8 ? OD_FLOAT64 : OD_OTHER_DTYPE;
    case kDLBfloat: return bytes == 2 ? OD_BFLOAT16 : OD_OTHER_DTYPE;
    case kDLComplex: return bytes >= 8 ? OD_COMPLEX64 * bytes / 8 : od_dtypes{OD_OTHER_DTYPE};
    case kDLBool: return bytes == 1 ? OD_BOOL : OD_OTHER_DTYPE;
    case kDLFloat8_e4m3fn: return bytes == 1 ? OD_FLOAT8_E4M3FN : OD_OTHER_DTYPE;
    case kDLFloat8_e5m2: return bytes == 1 ? OD_FLOAT8_E5M2 : OD_OTHER_DTYPE;
    default: return OD_OTHER_DTYPE;
  }
}

// A set has the dtype if it has any of these bits.
constexpr od_dtypes bits_for(DLDataType dtype) {
  const od_dtypes bit = bit_of(dtype);
  return bit > OD_OTHER_DTYPE ? bit | OD_OTHER_DTYPE : bit;
}

// With the bits that OD_OTHER_DTYPE implies, so that two sets can be intersected.
constexpr od_dtypes in_full(od_dtypes set) {
  return (set & OD_OTHER_DTYPE) != 0 ? set | kFloat8Dtypes : set;
}

namespace detail {
constexpr const NamedDtype& named(od_dtypes bit) {
  return kDtypes.at(std::countr_zero(bit) - (bit > OD_OTHER_DTYPE ? 1 : 0));
}
}  // namespace detail

// The dtype of a single bit other than OD_OTHER_DTYPE.
constexpr DLDataType dtype_of(od_dtypes bit) { return detail::named(bit).dtype; }

template <class T>
constexpr DLDataType dtype_of() {
  constexpr uint8_t kBits = 8 * sizeof(T);
  if constexpr (std::is_same_v<T, bool>) {
    return {kDLBool, kBits, 1};
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return {kDLBfloat, kBits, 1};
  } else if constexpr (std::is_same_v<T, Float8E4M3>) {
    return {kDLFloat8_e4m3fn, kBits, 1};
  } else if constexpr (std::is_same_v<T, Float8E5M2>) {
    return {kDLFloat8_e5m2, kBits, 1};
  } else if constexpr (std::is_same_v<T, Float16> || std::is_floating_point_v<T>) {
    return {kDLFloat, kBits, 1};
  } else {
    static_assert(std::is_integral_v<T>, "this type has no dtype");
    return {std::is_signed_v<T> ? kDLInt : kDLUInt, kBits, 1};
  }
}

inline std::string name_of(DLDataType dtype) {
  const od_dtypes bit = bit_of(dtype);
  if (bit != OD_OTHER_DTYPE) return std::string(detail::named(bit).name);
  return text("dtype(code ", dtype.code, ", ", dtype.bits, " bits, ", dtype.lanes, " lanes)");
}

// "uint8, int16 or float32".
inline std::string names_of(od_dtypes set) {
  if (set == 0 || (set & OD_ANY_DTYPE) == OD_ANY_DTYPE) return "any dtype";
  std::string names;
  for (set &= OD_ANY_DTYPE | kFloat8Dtypes; set != 0; set &= set - 1) {
    const od_dtypes bit = set & ~(set - 1);
    if (!names.empty()) names += std::has_single_bit(set) ? " or " : ", ";
    names += bit != OD_OTHER_DTYPE ? detail::named(bit).name : "unnamed dtypes";
  }
  return names;
}

constexpr std::optional<DLDataType> parse_dtype(std::string_view name) {
  for (const NamedDtype& known : kDtypes) {
    if (known.name == name) return known.dtype;
  }
  return std::nullopt;
}

}  // namespace v1
}  // namespace od
