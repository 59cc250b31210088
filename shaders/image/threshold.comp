#version 460
#extension GL_GOOGLE_include_directive : require
#include "common/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kItem = 1;

const int kWindowWords = 4, kChunkWords = 4, kAlignedSkip = 0, kRunWords = 4;
#include "common/window.glsl"
#include "common/writer.glsl"
#define CONSTANTS int value; uint maximum;  // for floats, their bits
#define JOB_MEMBERS int rounds;
#include "image/strips.glsl"

// Floats are compared as integers in their order: the device may take a subnormal for zero.
int rank_of(int bits) { return bits < 0 ? -(bits & 0x7FFFFFFF) : bits; }

uint apply(uint word) {
  if (kItem == 4) return rank_of(int(word)) > rank_of(value) && int(word) <= 0x7F800000 ? maximum : 0;
  // In a half-word of its own, a byte plus 255 less the value carries if it is the greater.
  const uint bias = (255 - value) * 0x00010001;
  const uint even = (word & 0x00FF00FF) + bias, odd = ((word >> 8) & 0x00FF00FF) + bias;
  return (((even >> 8) & 0x00010001) | (odd & 0x01000100)) * maximum;
}

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, job.rounds * 16 * kWarp);
  int64_t left = strip.left;
  [[dont_unroll]] for (int round = 0; round < job.rounds; ++round, left += 16 * kWarp) {
    const int bytes = strip.exists ? nearby(row_elements(job.x) * kItem - left) : 0;
    uint words[32], run[16];
    load(words, row_of(job.x, strip.image, strip.top) + left + 16 * LANE, 0, bytes - 16 * LANE);
    UNROLLED(k, 4) run[k] = apply(words[k]);
    write_run(row_of(job.y, strip.image, strip.top) + left, run, bytes);
  }
}
