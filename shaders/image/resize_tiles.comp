// Any arithmetic. A lane makes a strip of one channel of an output column: it resizes up to 16
// input rows across, into shared memory of its own, and then sums down them.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "image/resize.glsl"

const int kTileRows = 16;
const int kTogether = 4;  // rows whose loads are in flight

shared uint tile[kTileRows][kThreads];

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, kWarp);
  const uint element = uint(strip.left) + LANE;
  const int column = int(element / kChannels), channel = int(element % kChannels);
  if (!strip.exists || column >= job.across.outputs) return;
  const Address source = row_of(job.x, strip.image, 0) +
                         (first_of(job.across, column) * kChannels + channel) * kItem;
  const int top = int(strip.top), bottom = min(top + job.rows, job.down.outputs);
  const int begin = first_of(job.down, top), end = first_of(job.down, bottom - 1) + job.down.taps;

  // Only a strip of one row has more than a tile, and its sum goes on from one to the next.
  uint sum = kStart;
  for (int base = begin; base < end; base += kTileRows) {
    const int count = min(end - base, kTileRows);
    for (int line = 0; line < count; line += kTogether) {
      uint sums[kTogether];
      Address rows[kTogether];
      UNROLLED(k, kTogether) {
        sums[k] = kStart;
        rows[k] = source + min(base + line + k, end - 1) * job.x.row_step;
      }
      for (int tap = 0; tap < job.across.taps; ++tap) {
        const uint weight = weight_of(job.across, column, tap);
        UNROLLED(k, kTogether) {
          sums[k] = add(sums[k], weight, load_value(rows[k] + tap * kChannels * kItem));
        }
      }
      UNROLLED(k, kTogether) tile[line + k][THREAD] = finish(sums[k]);
    }

    Address to = row_of(job.y, strip.image, top) + column * job.pixel_step;
    for (int row = top; row < bottom; ++row, to += job.y.row_step) {
      const int offset = first_of(job.down, row) - base;
      for (int tap = max(-offset, 0); tap < min(job.down.taps, count - offset); ++tap) {
        sum = add(sum, weight_of(job.down, row, tap), tile[offset + tap][THREAD]);
      }
      if (base + kTileRows < end) break;
      store_sum(to + channel * job.channel_step, sum, channel);
      sum = kStart;
    }
  }
}
