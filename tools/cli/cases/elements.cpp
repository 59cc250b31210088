#include "cases/elements.hpp"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <opdock/kit/half.hpp>

namespace od::cli {
namespace {

template <class T>
T load(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

uint64_t bits_of(DLDataType dtype, long double number) {
  const auto single = static_cast<float>(number);
  switch (bit_of(dtype)) {
    case OD_FLOAT8_E4M3FN: return narrow<Float8E4M3>(single).bits;
    case OD_FLOAT8_E5M2: return narrow<Float8E5M2>(single).bits;
    case OD_FLOAT16: return narrow<Float16>(single).bits;
    case OD_BFLOAT16: return narrow<BFloat16>(single).bits;
    case OD_FLOAT32: return std::bit_cast<uint32_t>(single);
    case OD_FLOAT64: return std::bit_cast<uint64_t>(static_cast<double>(number));
    default:
      return number < 0 ? static_cast<uint64_t>(static_cast<int64_t>(number))
                        : static_cast<uint64_t>(number);
  }
}

// Mostly from -4 to 4, with some halves and zeros, where rounding and signs matter, and some of the
// size of pixels.
double draw_real(uint64_t bits, DLDataType dtype, Data data) {
  const double unit = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  switch (data) {
    case Data::kPositive: return 0.5 + 0.49 * unit;
    case Data::kTies: return std::array{-1.5, 0.5, 2.0}.at(bits % 3);
    case Data::kSmooth: return std::copysign(0.25, unit) + 1.75 * unit;
    case Data::kWide: return 5 * draw_real(bits, dtype, Data::kSmooth);
    case Data::kLarge:
      return unit * std::array{std::min(format_of(dtype).largest, 1e12), 1e-12, 100.0}.at(bits % 3);
    case Data::kLimits:
      return std::copysign(
          bits % 2 == 0 ? format_of(dtype).largest : format_of(dtype).least_normal / 2, unit);
    default: return bits % 8 == 0 ? std::round(unit * 8) / 2 : unit * (bits % 8 == 1 ? 300 : 4);
  }
}

uint64_t draw_integer(uint64_t bits, DLDataType dtype, Data data) {
  const uint64_t top = uint64_t{1} << (dtype.bits - 1);
  if (dtype.code == kDLBool) return data == Data::kPositive ? 1 : bits & 1;
  switch (data) {
    case Data::kAny: return bits;
    case Data::kPositive:
    case Data::kSmooth:
    case Data::kWide:
    case Data::kTies: return std::max<uint64_t>(bits & 3, 1);
    case Data::kLarge:
    case Data::kLimits: return std::array<uint64_t, 4>{0, top - 1, top, ~uint64_t{0}}.at(bits % 4);
    default: return bits & 3;
  }
}

long double parse_number(std::string_view word, DLDataType dtype) {
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  const std::string whole(word);
  char* end = nullptr;
  const long double number = std::strtold(whole.c_str(), &end);
  const long double range = dtype.code == kDLBool ? 2 : std::ldexp(1.0L, dtype.bits);
  const long double least = dtype.code == kDLInt ? -range / 2 : 0;
  const bool fits = number == std::trunc(number) && number >= least && number < least + range;
  if (*end != '\0' || !(fits || is_floating(dtype))) {
    fail(OD_ERROR_VALUE, "'", word, "' is no value of ", name_of(dtype));
  }
  return number;
}

}  // namespace

DLDataType part_of(DLDataType dtype) {
  return dtype.code == kDLComplex ? DLDataType{kDLFloat, static_cast<uint8_t>(dtype.bits / 2), 1}
                                  : dtype;
}

long double read_number(DLDataType dtype, const std::byte* at) {
  switch (bit_of(dtype)) {
    case OD_INT8: return load<int8_t>(at);
    case OD_INT16: return load<int16_t>(at);
    case OD_INT32: return load<int32_t>(at);
    case OD_INT64: return load<int64_t>(at);
    case OD_UINT16: return load<uint16_t>(at);
    case OD_UINT32: return load<uint32_t>(at);
    case OD_UINT64: return load<uint64_t>(at);
    case OD_FLOAT16: return widen(load<Float16>(at));
    case OD_BFLOAT16: return widen(load<BFloat16>(at));
    case OD_FLOAT8_E4M3FN: return widen(load<Float8E4M3>(at));
    case OD_FLOAT8_E5M2: return widen(load<Float8E5M2>(at));
    case OD_FLOAT32: return load<float>(at);
    case OD_FLOAT64: return load<double>(at);
    default: return load<uint8_t>(at);
  }
}

void write_number(DLDataType dtype, std::byte* at, long double number) {
  static_assert(std::endian::native == std::endian::little);
  const uint64_t bits = bits_of(dtype, number);
  std::memcpy(at, &bits, item_size(dtype));
}

FloatFormat format_of(DLDataType dtype) {
  switch (bit_of(dtype)) {
    case OD_FLOAT8_E4M3FN: return {448, 0x1p-6, 0x1p-3};
    case OD_FLOAT8_E5M2: return {57344, 0x1p-14, 0x1p-2};
    case OD_FLOAT16: return {65504, 0x1p-14, 0x1p-10};
    case OD_BFLOAT16: return {0x1.FEp127, FLT_MIN, 0x1p-7};
    case OD_FLOAT32: return {FLT_MAX, FLT_MIN, FLT_EPSILON};
    default: return {DBL_MAX, DBL_MIN, DBL_EPSILON};
  }
}

Tensor make_elements(const InputSpec& spec, Random& random, Data data) {
  Tensor tensor = Tensor::empty(spec.shape());
  const DLDataType part = part_of(spec.dtype);
  const auto bytes = static_cast<size_t>(item_size(part));
  std::byte* const first = tensor.data();
  if (tensor.bytes() == 0) return tensor;
  if (!spec.values.empty() || data == Data::kZeros) {
    std::memset(first, 0, tensor.bytes());
    std::byte* at = first;
    for (const std::string_view word : split(spec.values, ",")) {
      write_number(part, std::exchange(at, at + tensor.item_size()), parse_number(word, part));
    }
    return tensor;
  }
  for (std::byte* at = first; at < first + tensor.bytes(); at += bytes) {
    const uint64_t bits = is_floating(part) ? bits_of(part, draw_real(random(), part, data))
                                            : draw_integer(random(), part, data);
    std::memcpy(at, &bits, bytes);
  }
  return tensor;
}

}  // namespace od::cli
