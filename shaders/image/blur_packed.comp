// uint8 with a small radius. Sums across a row fit in 16 bits, so two share a register. Each is then
// added to the sums of the rows that wait for it.
#version 460
#extension GL_GOOGLE_include_directive : require
#define WRITTEN coherent
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kChannels = 3;
layout(constant_id = 2) const int kRadius = 2;
layout(constant_id = 3) const uint kBorder = 0;

const int kReach = kRadius * kChannels, kRunWords = 4;
#define CONSTANTS float taps[16];  // from the edge to the centre
#include "image/strips.glsl"
#include "image/stencil.glsl"

ivec2 weights_at(int y, int x) {
  return ivec2(taps[min(y, 2 * kRadius - y)] * taps[min(x, 2 * kRadius - x)], 0);
}

uint result_of(ivec2 sums) { return (sums.x + 32768) >> 16; }

uint words[32];

// Bytes `at` and `at + 2`, each in a half-word.
uint pair_at(int at) {
  if (at % 4 < 2) return (words[at / 4] >> 8 * (at % 4)) & 0x00FF00FF;
  return funnel(words[at / 4], words[at / 4 + 1], at % 4) & 0x00FF00FF;
}

void main() {
  begin_strip();
  uint weights[5];
  UNROLLED(tap, kRadius + 1) weights[tap] = uint(taps[tap]);
  float waiting[8][16];
  UNROLLED(tap, 2 * kRadius) UNROLLED(k, 16) waiting[tap][k] = 0;

  [[dont_unroll]] for (int row = -2 * kRadius; row < job.rows; ++row) {
    take_row(words);
    uint run[16];
    UNROLLED(k, 4) run[k] = 0;
    UNROLLED(pair, 8) {
      const int own = 4 * (pair / 2) + pair % 2, first = kFirstByte + own;
      uint sums = weights[kRadius] * pair_at(first + kReach);
      UNROLLED(tap, kRadius) {
        sums += weights[tap] *
                (pair_at(first + tap * kChannels) + pair_at(first + 2 * kReach - tap * kChannels));
      }
      UNROLLED(high, 2) {
        const int k = own + 2 * high;
        // Less 2^15, so that a float holds each total and a half beside it, which breaks the ties.
        precise float sum =
            uintBitsToFloat((high == 0 ? sums & 0xFFFF : sums >> 16) + 0x4B000000) - 8421376.0;
        precise float total = fma(sum, taps[0], waiting[0][k]);
        // Beside 1.5 * 2^23 it is rounded, and the last bits are that integer.
        const float rounded = fma(total, 1.0 / 65536, 12582912.0 + 128.0);
        run[k / 4] += (floatBitsToUint(rounded) - 0x4B400000) << 8 * (k % 4);
        UNROLLED(tap, 2 * kRadius) {
          const float earlier = tap + 1 < 2 * kRadius ? waiting[(tap + 1) % 8][k] : 0.5;
          waiting[tap][k] = fma(sum, taps[min(tap + 1, 2 * kRadius - 1 - tap)], earlier);
        }
      }
    }
    if (row >= 0) put_row(run);
  }
  mend_edges();
}
