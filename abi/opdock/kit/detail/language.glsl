// GLSL's side of language.hpp and language.cuh.
#include "opdock/kit/memory.glsl"

#define OD_GPU
// No multiplication is fused with an addition in what such a function returns.
#define OD_FN precise
#define OD_CONSTANT const
#define OD_UNUSED
#define OD_UNROLLED UNROLLED
#define Byte uint
#define FN
#define LOOP [[dont_unroll]] for
#define Quad uvec4
#define quad uvec4
#define multiply_add fma
#define low_word(number) unpackDouble2x32(number).x
#define high_word(number) unpackDouble2x32(number).y
// The operator's own use of it is what asks the device for float64.
#define load_double(from) packDouble2x32(PairsIn(from).at[0])

float reciprocal(float x) { return 1.0 / x; }
float to_real(Byte x) { return float(int(x)); }
const float kByteOffset = 8388608.0;
float offset_real(Byte x) { return uintBitsToFloat(x + 0x4B000000); }
float offset_byte(uint word, int index) { return uintBitsToFloat(0x4B000000 | (word >> 8 * index & 255)); }
Byte to_byte(float x) { return uint(clamp(int(x), 0, 255)); }
uint load_byte(Address at) { return uint(BytesIn(at).at[0]); }
uint load_word(Address at) { return WordsIn(at).at[0]; }
uint load_half_word(Address at) { return load_byte(at) | load_byte(at + 1) << 8; }
uint load_entry(Address at) { return load_word(at); }
Quad load_quad(Address from) { return QuadsIn(from).at[0]; }
void store_quad(Address at, Quad value) { Quads(at).at[0] = value; }
void store_word(Address at, uint value) { Words(at).at[0] = value; }
void store_byte(Address at, uint value) { Bytes(at).at[0] = uint8_t(value); }
Byte byte_of(uint word, int index) { return bitfieldExtract(word, 8 * index, 8); }
uint word_of(Byte a, Byte b, Byte c, Byte d) { return a + 256 * (b + 256 * (c + 256 * d)); }
void sync_team() { barrier(); }

int64_t wide_product(int a, int b) {
  int high, low;
  imulExtended(a, b, high, low);
  return packInt2x32(ivec2(low, high));
}

uint high_product(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

// A group's shared memory, of kTileWords.
#define DECLARE_TILE \
  shared uint tile[kTileWords]; \
  Quad tile_quad(int k) { return Quad(tile[4 * k], tile[4 * k + 1], tile[4 * k + 2], tile[4 * k + 3]); } \
  void set_tile_quad(int index, Quad value) { UNROLLED(k, 4) tile[4 * index + k] = value[k]; } \
  Byte tile_byte(int index) { return byte_of(tile[index >> 2], index & 3); } \
  void add_to_tile(int index, uint value) { atomicAdd(tile[index], value); } \
  void raise_tile(int index, uint value) { atomicMax(tile[index], value); }
