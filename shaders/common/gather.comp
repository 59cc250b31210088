// Copies units between any two layouts. It runs on every device: it counts addresses in two words,
// and with BY_WORDS it writes narrow units into whole words.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/dispatch.glsl"

#ifndef BY_WORDS
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
MEMORY(Bytes, uint8_t, 1);
MEMORY(Halves, uint16_t, 2);
#endif

layout(constant_id = 0) const int kUnit = 1;  // bytes: a power of two up to 16
const int kEach = 4;

// As od::Indexer<2>.
layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer Indexer {
  uint count;
  int rank;
  uvec2 start[2];
  Divisor extents[17];
  uvec2 steps[17][2];
};

layout(push_constant) uniform Constants {
  HEADER;
  uvec2 to, from;
};

uvec2 plus(uvec2 a, uvec2 b) {
  uint carry;
  const uint low = uaddCarry(a.x, b.x, carry);
  return uvec2(low, a.y + b.y + carry);
}

uvec2 times(uvec2 a, uint factor) {
  uvec2 product;
  umulExtended(a.x, factor, product.y, product.x);
  return uvec2(product.x, product.y + a.y * factor);
}

uvec2 word_of(uvec2 at) { return uvec2(at.x & ~3u, at.y); }

uvec4 load(uvec2 at) {
  if (kUnit == 16) return QuadsIn(at).at[0];
  if (kUnit == 8) return uvec4(PairsIn(at).at[0], 0, 0);
  return uvec4(WordsIn(word_of(at)).at[0] >> (kUnit == 4 ? 0 : 8 * (at.x & 3)));
}

void store(uvec2 at, uvec4 value) {
  if (kUnit == 16) {
    Quads(at).at[0] = value;
  } else if (kUnit == 8) {
    Pairs(at).at[0] = value.xy;
  } else if (kUnit == 4) {
    Words(at).at[0] = value.x;
  } else {
#ifdef BY_WORDS
    const uint mask = kUnit == 1 ? 0xFF : 0xFFFF;
    atomicAnd(Words(word_of(at)).at[0], ~(mask << (8 * (at.x & 3))));
    atomicOr(Words(word_of(at)).at[0], (value.x & mask) << (8 * (at.x & 3)));
#else
    if (kUnit == 2) Halves(at).at[0] = uint16_t(value.x);
    if (kUnit == 1) Bytes(at).at[0] = uint8_t(value.x);
#endif
  }
}

void main() {
  Indexer walk = Indexer(table);
  const uint first = GROUP * (kThreads * kEach) + THREAD;
  uint positions[kEach];
  uvec2 targets[kEach], sources[kEach];
  UNROLLED(k, kEach) {
    positions[k] = min(first + k * kThreads, walk.count - 1);
    targets[k] = plus(to, walk.start[0]);
    sources[k] = plus(from, walk.start[1]);
  }
  for (int axis = 0; axis < walk.rank; ++axis) {
    const Divisor extent = walk.extents[axis];
    const uvec2 to_step = walk.steps[axis][0], from_step = walk.steps[axis][1];
    UNROLLED(k, kEach) {
      const uint index = split(positions[k], extent);
      targets[k] = plus(targets[k], times(to_step, index));
      sources[k] = plus(sources[k], times(from_step, index));
    }
  }
  uvec4 values[kEach];
  UNROLLED(k, kEach) values[k] = load(sources[k]);
  UNROLLED(k, kEach) {
    if (first + k * kThreads < walk.count) store(targets[k], values[k]);
  }
}
