// Any dtype and number of channels: one element a lane. It adds in the order of kernels.hpp.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 1) const int kItem = 1;
layout(constant_id = 2) const int kGradient = 0;
const int kMagnitude = 0, kDx = 1;
const int kRows = 8;

#define CONSTANTS uint border;
#include "image/strips.glsl"
#include "image/border.glsl"

float element(Address row, int64_t at, bool exists) {
  const uint bits = load_unit(row + max(at, 0l) * kItem, kItem).x;
  return !exists || at < 0 ? 0.0 : (kItem == 4 ? uintBitsToFloat(bits) : float(bits));
}

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, kWarp);
  const int64_t channels = job.x.channels, elements = row_elements(job.x);
  const int64_t at = strip.left + LANE;
  if (!strip.exists || at >= elements) return;

  int64_t left = at - channels, right = at + channels;
  if (left < 0) {
    const int64_t column = beyond(-1, job.x.width, border);
    left = column < 0 ? -1 : at + column * channels;
  }
  if (right >= elements) {
    const int64_t column = beyond(job.x.width, job.x.width, border);
    right = column < 0 ? -1 : at - (job.x.width - 1 - column) * channels;
  }
  const int64_t first = beyond(strip.top - 1, job.x.height, border);
  const int64_t past = beyond(job.x.height, job.x.height, border);
  precise float difference[kRows + 2], smoothed[kRows + 2];
  UNROLLED(k, kRows + 2) {
    const int64_t y = k == 0 ? first : (strip.top + k <= job.x.height ? strip.top + k - 1 : past);
    const Address row = row_of(job.x, strip.image, max(y, 0l));
    const float before = element(row, left, y >= 0), after = element(row, right, y >= 0);
    const float middle = element(row, at, y >= 0);
    difference[k] = after - before;
    smoothed[k] = (before + after) + (middle + middle);
  }

  const int size = kItem == 1 && kGradient != kMagnitude ? 2 : kItem;
  UNROLLED(k, kRows) {
    precise float dx = (difference[k] + difference[k + 1]) + (difference[k + 1] + difference[k + 2]);
    precise float dy = smoothed[k + 2] - smoothed[k];
    precise float square = dx * dx + dy * dy;
    float result = kGradient == kMagnitude ? sqrt(square) : (kGradient == kDx ? dx : dy);
    if (size == 1) result = roundEven(min(result, 255.0));
    if (strip.top + k < job.x.height) {
      store_unit(row_of(job.y, strip.image, strip.top + k) + at * size, size,
                 uvec4(kItem == 4 ? floatBitsToUint(result) : uint(int(result))));
    }
  }
}
