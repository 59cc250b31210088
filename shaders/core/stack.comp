// Copies the compact samples of a batch.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
const int kWindowWords = 4, kChunkWords = 4, kAlignedSkip = 0, kRunWords = 4;
const int kRounds = 4;
#include "common/window.glsl"
#include "common/writer.glsl"

struct Job {
  uint first_warp;
  Address to, from;
  int64_t bytes;
};
#include "common/jobs.glsl"

void main() {
  const Job job = find_job();
  int64_t offset = int64_t(warp_in(job)) * (kRounds * 16 * kWarp);
  [[dont_unroll]] for (int round = 0; round < kRounds; ++round, offset += 16 * kWarp) {
    const int bytes = nearby(job.bytes - offset);
    uint words[32], run[16];
    load(words, job.from + offset + 16 * LANE, 0, bytes - 16 * LANE);
    UNROLLED(k, 4) run[k] = words[k];
    write_run(job.to + offset, run, bytes);
  }
}
