// Transposes through shared memory, a square tile to a workgroup, so that both sides coalesce.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"
#define TENSORS 4
#include "common/indexer.glsl"

layout(constant_id = 0) const int kGrain = 4;   // bytes that move together: 1, 2 or 4
layout(constant_id = 1) const int kGrains = 1;  // of a unit: at most 4
const int kSide = kGrains == 1 ? 64 : 32;       // units
const int kLine = kSide * kGrains;
const int kEach = kSide * kLine / kThreads;

layout(push_constant) uniform Constants {
  HEADER;
  Address to, from;
  int64_t rows, columns;  // of the source
  int64_t to_pitch, from_pitch;
};

// Each row is turned by a unit more than the one before, so that a column lies in many banks.
shared uint held[kSide * kLine];
uint place(uint row, uint grain) { return row * kLine + (grain + row * kGrains) % kLine; }

void main() {
  int64_t at[4];
  locate(Indexer(table), GROUP, at);
  const uint height = uint(min(rows - at[2], kSide)), width = uint(min(columns - at[3], kSide));
  uint loaded[32];
  UNROLLED(k, kEach) {
    const uint next = uint(k * kThreads + THREAD);
    const uint row = min(next / kLine, height - 1), grain = min(next % kLine, width * kGrains - 1);
    loaded[k] = load_unit(from + at[1] + row * from_pitch + grain * kGrain, kGrain).x;
  }
  UNROLLED(k, kEach) {
    const uint next = uint(k * kThreads + THREAD);
    held[place(next / kLine, next % kLine)] = loaded[k];
  }
  barrier();
  [[dont_unroll]] for (uint first = THREAD; first < width * kLine; first += 8 * kThreads) {
    UNROLLED(k, 8) {
      const uint column = (first + k * kThreads) / kLine, grain = (first + k * kThreads) % kLine;
      const uint value = held[place(grain / kGrains, column * kGrains + grain % kGrains)];
      if (column < width && grain < height * kGrains) {
        store_unit(to + at[0] + column * to_pitch + grain * kGrain, kGrain, uvec4(value));
      }
    }
  }
}
