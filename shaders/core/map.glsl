// An elementwise shader over any layouts, which `map_vulkan` runs. After it, define `apply`.
#include "opdock/kit/memory.glsl"
#include "opdock/kit/half.glsl"
#define TENSORS 3
#include "common/indexer.glsl"

layout(constant_id = 0) const int kCount = 1;    // elements that move together
layout(constant_id = 1) const int kRepeats = 0;  // a bit an input: one element stands for them
layout(constant_id = 2) const int kToCode = 0;   // as in DLDataType
layout(constant_id = 3) const int kToBytes = 1;
layout(constant_id = 4) const int kFromCode = 0;
layout(constant_id = 5) const int kFromBytes = 1;
const int kInt = 0, kUInt = 1, kFloat = 2, kBrain = 4, kBool = 6;
const int kEach = 4;

layout(push_constant) uniform Constants {
  HEADER;
  Address tensors[3];  // the output first
};

// From the bits of the inputs to those of the output; any beyond its size are dropped.
uint64_t apply(uint64_t a, uint64_t b);

// The output may be an input, so these loads are not marked read-only.
uvec4 load_pack(Address at, bool repeats) {
  const int bytes = (repeats ? 1 : kCount) * kFromBytes;
  if (bytes == 16) return Quads(at).at[0];
  if (bytes == 8) return Pairs(at).at[0].xyxy;
  if (bytes == 4) return uvec4(Words(at).at[0]);
  return uvec4(bytes == 2 ? uint(Halves(at).at[0]) : uint(Bytes(at).at[0]));
}

uint64_t element(uvec4 pack, int k) {
  if (kFromBytes == 8) return packUint2x32(k == 0 ? pack.xy : pack.zw);
  const uint word = pack[k * kFromBytes / 4];
  return kFromBytes == 4 ? word : bitfieldExtract(word, 8 * (k * kFromBytes % 4), 8 * kFromBytes);
}

void main() {
  const bool repeats_a = (kRepeats & 1) != 0, repeats_b = (kRepeats & 2) != 0;
  const uint first = GROUP * (kThreads * kEach) + THREAD;
  const uint end = min(Indexer(table).count, first + kThreads * kEach);
  [[dont_unroll]] for (uint position = first; position < end; position += kThreads) {
    int64_t at[3];
    locate(Indexer(table), position, at);
    const uvec4 a = load_pack(tensors[1] + at[1], repeats_a);
    const uvec4 b = INPUTS == 2 ? load_pack(tensors[2] + at[2], repeats_b) : a;
    uvec4 y = uvec4(0);
    UNROLLED(k, kCount) {
      const uvec2 bits =
          unpackUint2x32(apply(element(a, repeats_a ? 0 : k), element(b, repeats_b ? 0 : k)));
      const int word = k * kToBytes / 4;
      if (kToBytes == 8) y[(word + 1) % 4] = bits.y;
      y[word] |= kToBytes >= 4 ? bits.x
                               : bitfieldExtract(bits.x, 0, 8 * kToBytes) << 8 * (k * kToBytes % 4);
    }
    store_unit(tensors[0] + at[0], kCount * kToBytes, y);
  }
}
