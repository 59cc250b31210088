// uint8 with 1 to 4 channels. It sums down the columns first, in floats, which hold each sum
// exactly, and so only two rows stay in registers.
#version 460
#extension GL_GOOGLE_include_directive : require
#define WRITTEN coherent
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kChannels = 1;
layout(constant_id = 2) const int kGradient = 0;
layout(constant_id = 3) const uint kBorder = 0;
const int kMagnitude = 0, kDx = 1;

const int kRadius = 1, kReach = kChannels, kRunWords = kGradient == kMagnitude ? 4 : 8;
const int kColumns = 16 + 2 * kReach;
#include "image/strips.glsl"
#include "image/stencil.glsl"

uint result_of(float dx, float dy) {
  // No root of an integer up to 255^2 is within 4e-4 of a half, far more than `sqrt` can be off.
  const float result = kGradient == kMagnitude ? min(sqrt(fma(dx, dx, dy * dy)), 255.0)
                                               : (kGradient == kDx ? dx : dy);
  // Beside 1.5 * 2^23 it is rounded, and the last bits are that integer.
  return floatBitsToUint(result + 12582912.0) - 0x4B400000;
}

ivec2 weights_at(int y, int x) { return ivec2((x - 1) * (2 - abs(y - 1)), (y - 1) * (2 - abs(x - 1))); }

uint result_of(ivec2 sums) { return result_of(float(sums.x), float(sums.y)); }

// Each byte plus 2^15, which needs no conversion. The differences lose that again.
void take_floats(int turn, out float row[24]) {
  uint words[32];
  take_row(turn, words);
  UNROLLED(k, kColumns) {
    const int at = kFirstByte + k;
    const uint moved = at % 4 == 0 ? words[at / 4] << 8 : words[at / 4] >> 8 * (at % 4 - 1);
    row[k] = uintBitsToFloat((moved & 0xFF00) | 0x47000000);
  }
}

// The next row takes the place of `above`.
void make_row(int turn, inout float above[24], float level[24]) {
  float below[24], smoothed[24], difference[24];
  take_floats(turn, below);
  UNROLLED(k, kColumns) {
    smoothed[k] = fma(2.0, level[k], above[k] + below[k]);
    difference[k] = below[k] - above[k];
    above[k] = below[k];
  }
  uint run[16];
  UNROLLED(k, kRunWords) run[k] = 0;
  UNROLLED(k, 16) {
    const float dx = smoothed[k + 2 * kReach] - smoothed[k];
    const float dy = fma(2.0, difference[k + kReach], difference[k] + difference[k + 2 * kReach]);
    const uint bits = result_of(dx, dy);
    if (kGradient == kMagnitude) {
      run[k / 4] += bits << 8 * (k % 4);
    } else {
      run[k / 2] |= (bits & 0xFFFF) << 16 * (k % 2);
    }
  }
  put_row(run);
}

void main() {
  begin_strip();
  float even[24], odd[24];
  take_floats(0, even);
  take_floats(1, odd);
  // The strip's height is even. The two rows take turns, so that neither is moved.
  [[dont_unroll]] for (int row = 0; row < job.rows; row += 2) {
    make_row(0, even, odd);
    make_row(1, odd, even);
  }
  if (!kExtendsRows) mend_edges();
}
