// Fixed point, with no shared memory. A lane walks down one output column: it resizes each input
// row across, keeps the last few in registers, and makes an output whenever they are its footprint.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "image/resize.glsl"

// Taps across come in steps of kStep. The weights of a single step stay in registers.
layout(constant_id = 5) const int kStep = 4;
layout(constant_id = 6) const bool kHasSteps = false;
layout(constant_id = 7) const int kDown = 4;  // taps

const int kBytes = kStep * kChannels, kWords = (kBytes + 3) / 4;
const int kTogether = kDown == 1 ? 1 : 4;  // rows whose loads are in flight

Job job;
int column;
uint weights[8];

// Of words that start `skip` bytes before the taps.
void add_taps(inout uint sums[4], uint words[10], uint skip) {
  UNROLLED(k, kWords) words[k] = funnel(words[k], words[k + 1], skip);
  UNROLLED(tap, kStep) {
    UNROLLED(c, kChannels) sums[c] = add(sums[c], weights[tap], BYTE(words, tap * kChannels + c));
  }
}

void add_only_step(inout uint sums[4], Address from) {
  const uint skip = uint(from) & 3;
  WordsIn aligned = WordsIn(from - skip);
  uint words[10];
  UNROLLED(k, kWords) words[k] = aligned.at[k];
  // The word after them, only if the taps reach it.
  words[kWords] = aligned.at[(skip + kBytes - 1) >> 2];
  add_taps(sums, words, skip);
}

// Lanes are then far apart, and the cache limits them by their loads. So each load is a pair of
// words, and a step keeps its last one for the next.
void add_step(inout uint sums[4], inout uvec2 kept, Address from, bool is_last) {
  const uint skip = uint(from) & 7;
  PairsIn aligned = PairsIn(from - skip);
  uint words[10];
  UNROLLED(k, kChannels + 1) {
    if (k > 0 && (k < kChannels || skip != 0 || !is_last)) kept = aligned.at[k];
    words[2 * k] = kept.x;
    words[2 * k + 1] = kept.y;
  }
  UNROLLED(k, kWords + 1) {
    const uint near = words[k], far = words[k + 1];
    words[k] = skip >= 4 ? far : near;
  }
  add_taps(sums, words, skip & 3);
}

// A pixel is a word.
void sum_across(out uint pixels[4], Address first, int rows) {
  uint sums[4][4];
  Address from[4];
  uvec2 kept[4];
  UNROLLED(k, kTogether) {
    UNROLLED(c, kChannels) sums[k][c] = kStart;
    from[k] = first;
    if (k + 1 < rows) first += job.x.row_step;
    if (kHasSteps) kept[k] = PairsIn(from[k] & ~7ul).at[0];
    if (!kHasSteps) add_only_step(sums[k], from[k]);
  }
  [[dont_unroll]] for (int tap = 0; kHasSteps && tap < job.across.taps; tap += kStep) {
    UNROLLED(k, kStep) weights[k] = weight_of(job.across, column, tap + k);
    UNROLLED(k, kTogether) {
      add_step(sums[k], kept[k], from[k], tap + kStep == job.across.taps);
      from[k] += kBytes;
    }
  }
  UNROLLED(k, kTogether) {
    pixels[k] = 0;
    UNROLLED(c, kChannels) pixels[k] += finish(sums[k][c]) << 8 * c;
  }
}

void main() {
  job = find_job();
  const Strip strip = strip_of(job, kWarp);
  column = int(strip.left) + LANE;
  if (!strip.exists || column >= job.across.outputs) return;
  if (!kHasSteps) UNROLLED(k, kStep) weights[k] = weight_of(job.across, column, k);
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
    sum_across(pixels, source + line * job.x.row_step, height - line);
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
