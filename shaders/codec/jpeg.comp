// The JPEG decoder, for Vulkan.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/detail/language.glsl"

#include "codec/layout.glsl"

layout(constant_id = 0) const int kStage = 0;

layout(push_constant) uniform Constants {
  HEADER;
  uvec2 images_table;
  uint images;
};

layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer ImageIn { Image value; };
layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer PlaneIn { Plane value; };

// A loop, so that `continue` ends the thread's part.
#define EACH_THREAD(thread) [[unroll]] for (int thread = THREAD, once = 0; once < 1; ++once)
#define tile_half(index) bitfieldExtract(tile[(index) >> 1], 16 * ((index) & 1), 16)
#define fill_tile_half(word, upper, value) tile[word] |= ((value) & 0xFFFF) << 16 * (upper)
#define take_number(word) atomicAdd(tile[word], 1)

DECLARE_TILE

Address table_address() { return packUint2x32(images_table); }
uint image_count() { return images; }
Image image_at(Address at) { return ImageIn(at).value; }
Plane plane_at(Address at) { return PlaneIn(at).value; }
uint load_half(Address at) { return uint(HalvesIn(at).at[0]); }
Quad load_changing(Address at) { return Quads(at).at[0]; }
void store_pair(Address at, uint x, uint y) { Pairs(at).at[0] = uvec2(x, y); }
uint count_bits(uint word) { return uint(bitCount(word)); }
uint shifted_left(uint high, uint low, uint bits) { return uint(packUint2x32(uvec2(low, high)) << (bits & 31) >> 32); }

#include "codec/stages.glsl"

void main() { run(); }
