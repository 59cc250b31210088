// Transposes through shared memory, a square tile to a workgroup, so that both sides coalesce.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common/memory.glsl"
#define TENSORS 4
#include "common/indexer.glsl"

layout(constant_id = 0) const int kGrain = 4;   // bytes that move together: 1, 2 or 4
layout(constant_id = 1) const int kGrains = 1;  // of a unit: at most 4
const int kSide = kGrains == 1 ? 64 : 32;       // units
const int kLine = kSide * kGrains;
const int kTogether = 8;  // loads that a thread has in flight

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
  [[dont_unroll]] for (uint first = THREAD; first < kSide * kLine; first += kTogether * kThreads) {
    uint loaded[kTogether];
    UNROLLED(k, kTogether) {
      const uint row = min((first + k * kThreads) / kLine, height - 1);
      const uint grain = min((first + k * kThreads) % kLine, width * kGrains - 1);
      loaded[k] = load_unit(from + at[1] + row * from_pitch + grain * kGrain, kGrain).x;
    }
    UNROLLED(k, kTogether) {
      held[place((first + k * kThreads) / kLine, (first + k * kThreads) % kLine)] = loaded[k];
    }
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
