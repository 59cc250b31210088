// Memory by address, for a device with 64-bit integers and narrow storage.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#include "opdock/kit/dispatch.glsl"

#define Address uint64_t

MEMORY(Bytes, uint8_t, 1);
MEMORY(Halves, uint16_t, 2);

// A warp is 32 threads that work side by side. Nothing counts on the device's subgroups.
const int kWarp = 32;
const int kWarps = kThreads / kWarp;
#define LANE (THREAD & (kWarp - 1))
#define WARP (THREAD >> 5)

// These two move an aligned unit of 1, 2, 4, 8 or 16 bytes.
uvec4 load_unit(Address at, int bytes) {
  if (bytes == 16) return QuadsIn(at).at[0];
  if (bytes == 8) return uvec4(PairsIn(at).at[0], 0, 0);
  if (bytes == 4) return uvec4(WordsIn(at).at[0], 0, 0, 0);
  return uvec4(bytes == 2 ? uint(HalvesIn(at).at[0]) : uint(BytesIn(at).at[0]), 0, 0, 0);
}

void store_unit(Address at, int bytes, uvec4 value) {
  if (bytes == 16) Quads(at).at[0] = value;
  if (bytes == 8) Pairs(at).at[0] = value.xy;
  if (bytes == 4) Words(at).at[0] = value.x;
  if (bytes == 2) Halves(at).at[0] = uint16_t(value.x);
  if (bytes == 1) Bytes(at).at[0] = uint8_t(value.x);
}

// The word that starts `bytes`, 0 to 3, into `low`.
uint funnel(uint low, uint high, uint bytes) {
  return uint(packUint2x32(uvec2(low, high)) >> (8 * bytes));
}

// Of an array of words.
#define BYTE(words, index) bitfieldExtract(words[(index) / 4], 8 * ((index) % 4), 8)

// A count that may be far beyond what one warp takes, or negative, as an int.
int nearby(int64_t count) { return int(clamp(count, -0x40000000l, 0x40000000l)); }
