// Fixed point, with few taps across. A lane walks down one output column: it resizes each input
// row across, keeps the last few in registers, and makes an output whenever they are its footprint.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "image/resize.glsl"

layout(constant_id = 5) const int kAcross = 4;  // taps
layout(constant_id = 6) const int kDown = 4;

const int kBytes = kAcross * kChannels, kWords = (kBytes + 3) / 4;
const int kTogether = kDown == 1 ? 1 : 4;  // rows whose loads are in flight

Job job;
uint weights[8];

// A pixel is a word.
uint sum_across(Address from) {
  const uint skip = uint(from) & 3;
  WordsIn aligned = WordsIn(from - skip);
  uint words[10];
  UNROLLED(k, kWords) words[k] = aligned.at[k];
  // The word after them, only if the taps reach it.
  words[kWords] = aligned.at[(skip + kBytes - 1) >> 2];
  UNROLLED(k, kWords) words[k] = funnel(words[k], words[k + 1], skip);
  uint pixel = 0;
  UNROLLED(c, kChannels) {
    uint sum = kStart;
    UNROLLED(tap, kAcross) sum = add(sum, weights[tap], BYTE(words, tap * kChannels + c));
    pixel += finish(sum) << 8 * c;
  }
  return pixel;
}

void main() {
  job = find_job();
  const Strip strip = strip_of(job, kWarp);
  const int column = int(strip.left) + LANE;
  if (!strip.exists || column >= job.across.outputs) return;
  UNROLLED(k, kAcross) weights[k] = weight_of(job.across, column, k);
  const Address source = row_of(job.x, strip.image, 0) + first_of(job.across, column) * kChannels;
  Address to = row_of(job.y, strip.image, strip.top) + column * job.pixel_step;
  int row = int(strip.top);
  const int bottom = min(row + job.rows, job.down.outputs), height = int(job.x.height);

  uint held[32];
  UNROLLED(tap, kDown) held[tap] = 0;
  int line = 0;                              // the next input row
  int due = first_of(job.down, row) + kDown;  // and the one after the footprint of `row`
  [[dont_unroll]] while (row < bottom) {
    line = max(line, due - kDown);
    uint pixels[4];
    Address from = source + line * job.x.row_step;
    UNROLLED(k, kTogether) {
      pixels[k] = sum_across(from);
      if (line + k + 1 < height) from += job.x.row_step;
    }
    [[dont_unroll]] for (int k = 0; k < kTogether; ++k) {
      UNROLLED(tap, kDown - 1) held[tap] = held[tap + 1];
      held[kDown - 1] = pixels[0];
      UNROLLED(n, kTogether - 1) pixels[n] = pixels[n + 1];
      ++line;
      [[dont_unroll]] while (due == line) {
        uint sums[4];
        UNROLLED(c, kChannels) sums[c] = kStart;
        UNROLLED(tap, kDown) {
          const uint weight = weight_of(job.down, row, tap);
          UNROLLED(c, kChannels) sums[c] = add(sums[c], weight, BYTE(held, 4 * tap + c));
        }
        ++row;
        due = row < bottom ? first_of(job.down, row) + kDown : -1;
        UNROLLED(c, kChannels) store_sum(to + c * job.channel_step, sums[c], c);
        to += job.y.row_step;
      }
    }
  }
}
