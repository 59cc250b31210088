// Puts an image into another, or mirrors it. A warp makes a piece of an output row.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kItem = 1;
layout(constant_id = 2) const int kMirrored = 0;  // channels, or 0 not to mirror

// To mirror, a lane takes 16 bytes for each channel, and so whole pixels.
const int kRunWords = kMirrored > 0 ? 4 * kMirrored : 4;
const int kWindowWords = kRunWords, kChunkWords = 4, kAlignedSkip = 0;
const int kOwn = 4 * kRunWords;
#include "common/window.glsl"
#include "common/writer.glsl"
#define CONSTANTS uint fill;
#define JOB_MEMBERS int rounds; int64_t top, left;
#include "image/strips.glsl"

// Of a word, the bytes before that one.
uint bytes_before(int at) { return at >= 4 ? ~0u : (1u << 8 * max(at, 0)) - 1; }

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, job.rounds * kOwn * kWarp);
  const int64_t row_bytes = row_elements(job.x) * kItem;
  const int64_t line = strip.top - job.top;
  const int64_t margin = job.left * job.x.channels * kItem;
  const bool has_source = uint64_t(line) < uint64_t(job.x.height);
  int64_t left = strip.left;
  [[dont_unroll]] for (int round = 0; round < job.rounds; ++round, left += kOwn * kWarp) {
    const int64_t own = left + kOwn * LANE;
    const int64_t offset = kMirrored > 0 ? row_bytes - own - kOwn : own - margin;
    const int begin = nearby(-offset), end = has_source ? nearby(row_bytes - offset) : begin;
    uint words[32], run[16];
    load(words, row_of(job.x, strip.image, line) + offset, begin, end);
    if (kMirrored > 0) {
      const int pixel = max(kItem * kMirrored, 1);
      UNROLLED(k, kRunWords) {
        run[k] = 0;
        UNROLLED(n, 4) {
          const int at = 4 * k + n;
          run[k] |= BYTE(words, kOwn - (at / pixel + 1) * pixel + at % pixel) << 8 * n;
        }
      }
    } else {
      UNROLLED(k, 4) run[k] = words[k];
      if (begin > 0 || end < kOwn) {
        UNROLLED(k, 4) {
          const uint inside = bytes_before(end - 4 * k) & ~bytes_before(begin - 4 * k);
          run[k] = (run[k] & inside) | (fill & ~inside);
        }
      }
    }
    write_run(row_of(job.y, strip.image, strip.top) + left, run,
              strip.exists ? nearby(row_elements(job.y) * kItem - left) : 0);
  }
}
