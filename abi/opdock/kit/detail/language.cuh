// What language.glsl gives a kernel, for CUDA.
#pragma once

#include "opdock/kit/detail/language.hpp"

#define FN __device__ __forceinline__
#define UNROLLED OD_UNROLLED
#define LOOP _Pragma("unroll 1") for
#define GROUP blockIdx.x
#define THREAD static_cast<int>(threadIdx.x)
#define LANE (THREAD & 31)
#define WARP (THREAD >> 5)

namespace od::kit {

using Quad = uint4;

FN Quad quad(uint x, uint y, uint z, uint w) { return {x, y, z, w}; }
FN Quad load_quad(Address at) { return load<Quad>(at); }
// From an integer address, the compiler cannot tell that a store is to global memory.
FN void store_quad(Address at, Quad value) {
  asm("st.global.wb.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(at), "r"(value.x), "r"(value.y),
      "r"(value.z), "r"(value.w)
      : "memory");
}
FN void store_word(Address at, uint value) {
  asm("st.global.wb.u32 [%0], %1;" ::"l"(at), "r"(value) : "memory");
}
FN void store_byte(Address at, uint value) {
  asm("st.global.wb.u8 [%0], %1;" ::"l"(at), "r"(value & 255U) : "memory");
}
FN uint low_word(double number) { return __double2loint(number); }
FN uint high_word(double number) { return __double2hiint(number); }
FN int64_t wide_product(int a, int b) {
  int64_t product = 0;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}
FN uint high_product(uint a, uint b) { return __umulhi(a, b); }
FN uint funnel(uint low, uint high, uint bytes) { return __funnelshift_r(low, high, 8 * bytes); }
FN Byte byte_of(uint word, int index) { return __byte_perm(word, 0, 0x4440 + index); }
FN uint word_of(Byte a, Byte b, Byte c, Byte d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}
FN int nearby(int64_t count) {
  return static_cast<int>(clamp<int64_t>(count, -0x40000000, 0x40000000));
}
// As in half.glsl.
FN float widen(uint bits, bool is_brain) {
  float value = __uint_as_float(bits << 16);
  if (!is_brain) asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(bits)));
  return value;
}
FN uint narrow(float value, bool is_brain) {
  const uint bits = __float_as_uint(value);
  if (is_brain) return isnan(value) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  uint16_t half = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}
// A zero that the compiler may neither move nor see through.
FN uint opaque_zero() {
  uint zero = 0;
  asm volatile("" : "+r"(zero));
  return zero;
}
FN void barrier() { __syncthreads(); }
FN void sync_team() { __syncwarp(); }

// A group's shared memory.
struct Tile {
  uint* tile;

  FN Quad tile_quad(int index) const { return reinterpret_cast<const Quad*>(tile)[index]; }
  FN void set_tile_quad(int index, Quad value) const {
    reinterpret_cast<Quad*>(tile)[index] = value;
  }
  FN Byte tile_byte(int index) const { return reinterpret_cast<const uint8_t*>(tile)[index]; }
  FN void add_to_tile(int index, uint value) const { atomicAdd(tile + index, value); }
  FN void raise_tile(int index, uint value) const { atomicMax(tile + index, value); }
};

}  // namespace od::kit
