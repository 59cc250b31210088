// The kit's arithmetic is written in what C++, CUDA and GLSL have in common. This gives the first
// two the rest of that; language.glsl does so for GLSL. It reads no large header, since
// each operator is compiled by itself.
#pragma once

#include <cstdint>
#ifndef __CUDACC__
#include <cmath>
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): `k` is declared.
#ifdef __CUDACC__
#define OD_GPU
#define OD_FN __device__ __forceinline__
#define OD_UNROLLED(k, count) _Pragma("unroll") for (int k = 0; (k) < (count); ++(k))
#else
#define OD_HOST
#define OD_FN [[gnu::always_inline]] inline
#define OD_UNROLLED(k, count) _Pragma("GCC unroll 16") for (int k = 0; (k) < (count); ++(k))
#endif
// NOLINTEND(bugprone-macro-parentheses)
#define OD_CONSTANT static constexpr
#define OD_UNUSED [[maybe_unused]]

namespace od::kit {

using uint = uint32_t;
using Address = uint64_t;

// From 0 to 255. It is as narrow as the device likes, so convert to it only what fits.
#ifdef OD_GPU
using Byte = uint32_t;
#else
using Byte = uint8_t;
#endif

template <class T>
OD_FN T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
OD_FN T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
OD_FN T clamp(T x, T least, T most) {
  return min(max(x, least), most);
}

#ifdef OD_GPU
OD_FN float inversesqrt(float x) { return rsqrtf(x); }
OD_FN float floor(float x) { return floorf(x); }
OD_FN double floor(double x) { return ::floor(x); }
OD_FN uint floatBitsToUint(float x) { return __float_as_uint(x); }
OD_FN float uintBitsToFloat(uint x) { return __uint_as_float(x); }
OD_FN float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
OD_FN float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
OD_CONSTANT float kByteOffset = 8388608;
OD_FN float offset_real(Byte x) { return __uint_as_float(x + 0x4B000000); }
OD_FN float offset_byte(uint word, int index) {
  // The block's depth is 1. It keeps this number in a register, and the selector in the
  // instruction.
  return __uint_as_float(__byte_perm(word, 0x4B000000 * blockDim.z, 0x7440 + index));
}
OD_FN Byte to_byte(float x) {
  Byte byte = 0;
  asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(byte) : "f"(x));
  return byte;
}
template <class T>
OD_FN T load(Address at) {
  return __ldg(reinterpret_cast<const T*>(at));
}
// The operator's tables may lie among the kernel's arguments.
OD_FN double load_double(Address at) { return *reinterpret_cast<const double*>(at); }
OD_FN uint load_entry(Address at) { return *reinterpret_cast<const uint*>(at); }
#else
using std::abs, std::cos, std::exp, std::log, std::pow, std::sin, std::sqrt, std::tanh;
OD_FN float inversesqrt(float x) { return 1 / sqrt(x); }
OD_FN float floor(float x) { return __builtin_floorf(x); }
OD_FN double floor(double x) { return __builtin_floor(x); }
OD_FN uint floatBitsToUint(float x) { return __builtin_bit_cast(uint, x); }
OD_FN float uintBitsToFloat(uint x) { return __builtin_bit_cast(float, x); }
// These two may differ between devices in their last bits.
OD_FN float multiply_add(float a, float b, float c) { return a * b + c; }
OD_FN float reciprocal(float x) { return 1 / x; }
// These two give a byte plus this, which a GPU does without its slower conversions.
OD_CONSTANT float kByteOffset = 0;
OD_FN float offset_real(Byte x) { return static_cast<float>(static_cast<int>(x)); }
OD_FN float offset_byte(uint word, int index) {
  return static_cast<float>(static_cast<int>(word >> 8 * index & 255));
}
// Drops the fraction, and holds the rest to 0 to 255. For less than 2^31.
OD_FN Byte to_byte(float x) { return clamp(static_cast<int>(x), 0, 255); }
template <class T>
OD_FN T load(Address at) {
  T value;
  __builtin_memcpy(&value, reinterpret_cast<const void*>(at), sizeof(T));
  return value;
}
OD_FN double load_double(Address at) { return load<double>(at); }
OD_FN uint load_entry(Address at) { return load<uint>(at); }
#endif

OD_FN float to_real(Byte x) { return static_cast<float>(static_cast<int>(x)); }
OD_FN uint load_byte(Address at) { return load<uint8_t>(at); }
OD_FN uint load_word(Address at) { return load<uint>(at); }
OD_FN uint load_half_word(Address at) { return load<uint16_t>(at); }

// As od::Divisor.
struct Divisor {
  uint divisor, shift, magic;
};

}  // namespace od::kit
