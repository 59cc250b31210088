// Any dtype and radius. A workgroup sums down the columns of a tile into shared memory, and then
// across. It works in floats, which hold every sum of bytes exactly.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 1) const int kItem = 1;
layout(constant_id = 2) const int kRadius = 2;
const int kRows = 8;
const int kSums = 3 * kThreads;  // in each row, the neighbours on both sides included

#define CONSTANTS float taps[16]; uint border;  // from the edge to the centre
#include "image/strips.glsl"
#include "image/border.glsl"

shared Address rows[kRows + 30];  // 0 for a row of zeros
shared float tile[kRows][kSums];

float weight_of(int tap) { return taps[min(tap, 2 * kRadius - tap)]; }

// The element of a row that stands for `at`; -1 means zero.
int64_t column_for(Images x, int64_t at) {
  const int64_t elements = row_elements(x);
  if (uint64_t(at) < uint64_t(elements)) return at;
  const uint channels = uint(x.channels);
  const uint outside = uint(at < 0 ? at + kRadius * channels : at - elements);
  const int64_t pixel = beyond((at < 0 ? -kRadius : x.width) + outside / channels, x.width, border);
  return pixel < 0 ? -1 : pixel * channels + outside % channels;
}

void sum_down(inout float sums[kRows], int64_t column) {
  UNROLLED(line, kRows + 2 * kRadius) {
    const Address row = rows[line];
    const uint bits = row != 0 ? load_unit(row + column * kItem, kItem).x : 0;
    const float value = kItem == 4 ? uintBitsToFloat(bits) : float(bits);
    UNROLLED(k, kRows) {
      if (line >= k && line - k <= 2 * kRadius) sums[k] = fma(weight_of(line - k), value, sums[k]);
    }
  }
}

void main() {
  const Job job = find_job();
  const int channels = int(job.x.channels), reach = kRadius * channels;
  const int most = (kSums - 2 * reach) & ~15;
  const Strip strip = strip_at(job, warp_in(job) / kWarps, most);
  const int columns = nearby(min(row_elements(job.x) - strip.left, most));
  if (THREAD < kRows + 2 * kRadius) {
    const int64_t y = beyond(strip.top + THREAD - kRadius, job.x.height, border);
    rows[THREAD] = y < 0 ? 0 : row_of(job.x, strip.image, y);
  }
  barrier();

  float sums[kRows];
  [[dont_unroll]] for (int at = THREAD; at < columns + 2 * reach; at += kThreads) {
    UNROLLED(k, kRows) sums[k] = 0;
    const int64_t column = column_for(job.x, strip.left + at - reach);
    if (column >= 0) sum_down(sums, column);
    UNROLLED(k, kRows) tile[k][at] = sums[k];
  }
  barrier();

  [[dont_unroll]] for (int at = THREAD; at < columns; at += kThreads) {
    UNROLLED(k, kRows) sums[k] = 0;
    [[dont_unroll]] for (int tap = 0; tap <= 2 * kRadius; ++tap) {
      UNROLLED(k, kRows) sums[k] = fma(weight_of(tap), tile[k][at + tap * channels], sums[k]);
    }
    UNROLLED(k, kRows) {
      if (strip.top + k < job.x.height) {
        store_unit(row_of(job.y, strip.image, strip.top + k) + (strip.left + at) * kItem, kItem,
                   uvec4(kItem == 4 ? floatBitsToUint(sums[k]) : (uint(sums[k]) + 32768) >> 16));
      }
    }
  }
}
