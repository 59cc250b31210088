// Rows, and interleaved units to planes and back. Each lane moves 16 bytes of every plane.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kUnit = 1;
layout(constant_id = 2) const int kPlanes = 1;
layout(constant_id = 3) const bool kMerges = false;

const int kWindowWords = kMerges ? 4 : 4 * kPlanes, kChunkWords = 4, kAlignedSkip = 0;
const int kRunWords = kMerges ? 4 * kPlanes : 4;
#include "common/window.glsl"
#include "common/writer.glsl"
#define TENSORS 3
#include "common/indexer.glsl"

layout(push_constant) uniform Constants {
  HEADER;
  Address to, from;
  int64_t extent;  // in units
  int64_t plane;   // bytes from one to the next
};

// Where byte `at` of a plane lies among the interleaved bytes.
int interleaved(int which, int at) { return (at / kUnit * kPlanes + which) * kUnit + at % kUnit; }

void main() {
  const uint piece = GROUP * kWarps + WARP, count = Indexer(table).count;
  int64_t at[3];
  locate(Indexer(table), min(piece, count - 1), at);
  const int bytes = piece < count ? nearby(min((extent - at[2]) * kUnit, 16l * kWarp)) : 0;
  const int own = bytes - 16 * LANE;
  uint words[32], run[16];
  if (kMerges) {
    UNROLLED(k, kRunWords) run[k] = 0;
    UNROLLED(which, kPlanes) {
      load(words, from + at[1] + which * plane + 16 * LANE, 0, own);
      UNROLLED(k, 16) {
        const int place = interleaved(which, k);
        run[place / 4] |= BYTE(words, k) << 8 * (place % 4);
      }
    }
    write_run(to + at[0], run, bytes * kPlanes);
  } else {
    load(words, from + at[1] + 16 * kPlanes * LANE, 0, own * kPlanes);
    UNROLLED(which, kPlanes) {
      UNROLLED(k, 4) run[k] = 0;
      UNROLLED(k, 16) run[k / 4] |= BYTE(words, interleaved(which, k)) << 8 * (k % 4);
      write_run(to + at[0] + which * plane, run, bytes);
    }
  }
}
