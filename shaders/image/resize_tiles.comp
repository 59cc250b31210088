// A lane makes a strip of one output column: it resizes up to 32 input rows across, into shared
// memory of its own, and then sums down them. In fixed point it has a pixel, and else one channel.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "image/resize.glsl"

// If not 0, the taps of both axes, in fixed point. Those across then stay in registers.
layout(constant_id = 5) const int kTaps = 0;

const int kOwn = kMath == kFixed ? kChannels : 1;
const int kTileRows = 32;
const int kBytes = kTaps * kChannels, kWords = (kBytes + 3) / 4;
const int kTogether = kTaps == 0 ? 1 : (kBytes <= 24 ? 4 : 2);  // rows whose loads are in flight

shared uint tile[kTileRows][kThreads];

Job job;
int column;
uint weights[16];

uint part_of(uint cell, int c) { return kMath == kFixed ? bitfieldExtract(cell, 8 * c, 8) : cell; }

// `from` is the first element of the lane's footprint in some row.
uint sum_across(Address from) {
  uint sums[4];
  UNROLLED(c, kOwn) sums[c] = kStart;
  if (kTaps > 0) {
    const uint skip = uint(from) & 3;
    WordsIn aligned = WordsIn(from - skip);
    uint words[17];
    UNROLLED(k, kWords) words[k] = aligned.at[k];
    // The word after them, only if the footprint reaches it.
    words[kWords] = aligned.at[(skip + kBytes - 1) >> 2];
    UNROLLED(k, kWords) words[k] = funnel(words[k], words[k + 1], skip);
    UNROLLED(tap, kTaps) {
      UNROLLED(c, kOwn) sums[c] = add(sums[c], weights[tap], BYTE(words, tap * kChannels + c));
    }
  } else {
    for (int tap = 0; tap < job.across.taps; ++tap, from += kChannels * kItem) {
      const uint weight = weight_of(job.across, column, tap);
      UNROLLED(c, kOwn) sums[c] = add(sums[c], weight, load_value(from + c));
    }
  }
  uint cell = 0;
  UNROLLED(c, kOwn) cell |= finish(sums[c]) << 8 * c;
  return cell;
}

void main() {
  job = find_job();
  const Strip strip = strip_of(job, kWarp);
  const uint unit = uint(strip.left) + LANE;
  const int channel = int(unit % (kChannels / kOwn));
  column = int(unit / (kChannels / kOwn));
  if (!strip.exists || column >= job.across.outputs) return;
  UNROLLED(tap, kTaps) weights[tap] = weight_of(job.across, column, tap);
  const Address source = row_of(job.x, strip.image, 0) +
                         (first_of(job.across, column) * kChannels + channel) * kItem;
  const int top = int(strip.top), bottom = min(top + job.rows, job.down.outputs);
  const int begin = first_of(job.down, top), end = first_of(job.down, bottom - 1) + job.down.taps;

  // Only a strip of one row has more than a tile, and its sums go on from one to the next.
  uint sums[4];
  UNROLLED(c, kOwn) sums[c] = kStart;
  [[dont_unroll]] for (int base = begin; base < end; base += kTileRows) {
    const int count = min(end - base, kTileRows);
    [[dont_unroll]] for (int line = 0; line < count; line += kTogether) {
      uint cells[4];
      UNROLLED(k, kTogether) {
        cells[k] = sum_across(source + min(base + line + k, end - 1) * job.x.row_step);
      }
      UNROLLED(k, kTogether) tile[line + k][THREAD] = cells[k];
    }

    Address to = row_of(job.y, strip.image, top) + column * job.pixel_step;
    [[dont_unroll]] for (int row = top; row < bottom; ++row, to += job.y.row_step) {
      const int offset = first_of(job.down, row) - base;
      if (kTaps > 0) {
        UNROLLED(tap, kTaps) {
          const uint weight = weight_of(job.down, row, tap), cell = tile[offset + tap][THREAD];
          UNROLLED(c, kOwn) sums[c] = add(sums[c], weight, part_of(cell, c));
        }
      } else {
        for (int tap = max(-offset, 0); tap < min(job.down.taps, count - offset); ++tap) {
          const uint weight = weight_of(job.down, row, tap), cell = tile[offset + tap][THREAD];
          UNROLLED(c, kOwn) sums[c] = add(sums[c], weight, part_of(cell, c));
        }
        if (base + kTileRows < end) break;
      }
      UNROLLED(c, kOwn) {
        store_sum(to + (channel + c) * job.channel_step, sums[c], channel + c);
        sums[c] = kStart;
      }
    }
    if (kTaps > 0) break;
  }
}
