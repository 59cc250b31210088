// Weighs columns and then rows. A group makes 8 rows of kTapColumns elements, from the sums of their
// columns in shared memory.
KERNEL_BEGIN

VARIANTS(kStage == kApply && kChannels == 1)
OD_CONSTANT int kRows = 8, kPitch = kTapColumns + 2 * 4 * 31, kSourcesAt = kRows * kPitch;
OD_CONSTANT int kTileWords = kSourcesAt + kRows + 2 * 31, kResidentGroups = 8;
#include "opdock/kit/detail/group.glsl"

FN float weight_at(int index) { return uintBitsToFloat(table_word(job.params + uint(8 + 4 * index))); }

// `line` counts from the first row that the group reads.
FN float source_at(Address column, int line) {
  Address at = column + int64_t(tile[kSourcesAt + line]) * job.x_row;
  return kItem == 1 ? to_real(load_byte(at)) : uintBitsToFloat(load_word(at));
}

// The rows above and below move on by one for each tap, so a tap costs two loads for all 8 sums.
FN void sum_column(Address column, int at, int reach) {
  float sums[kRows], above[kRows], below[kRows];
  float weight = weight_at(0);
  UNROLLED(k, kRows) {
    above[k] = below[k] = source_at(column, reach + k);
    sums[k] = first_tap(above[k], weight);
  }
  LOOP (int tap = 1; tap <= reach; ++tap) {
    UNROLLED(k, kRows - 1) {
      above[kRows - 1 - k] = above[kRows - 2 - k];
      below[k] = below[k + 1];
    }
    above[0] = source_at(column, reach - tap);
    below[kRows - 1] = source_at(column, reach + kRows - 1 + tap);
    weight = weight_at(tap);
    UNROLLED(k, kRows) sums[k] = with_taps(sums[k], above[k], below[k], weight);
  }
  UNROLLED(k, kRows) tile[k * kPitch + at] = floatBitsToUint(sums[k]);
}

FN float sum_at(int row, int at) { return uintBitsToFloat(tile[row * kPitch + at]); }

FN void sum_rows(Address to, int at, int reach, int rows) {
  float sums[kRows];
  float weight = weight_at(32);
  UNROLLED(k, kRows) sums[k] = first_tap(sum_at(k, at), weight);
  LOOP (int tap = 1; tap <= reach; ++tap) {
    weight = weight_at(32 + tap);
    int apart = tap * job.channels;
    UNROLLED(k, kRows) sums[k] = with_taps(sums[k], sum_at(k, at - apart), sum_at(k, at + apart), weight);
  }
  UNROLLED(k, kRows) {
    if (k < rows && kItem == 1) store_byte(to + k * job.y_row, rounded(sums[k]));
    if (k < rows && kItem != 1) store_word(to + k * job.y_row, floatBitsToUint(sums[k]));
  }
}

FN void run() {
  find_job(GROUP);
  Place place = place_of(group);
  int down = int(table_word(job.params)), across = int(table_word(job.params + 4U));
  int channels = job.channels, pixels = kTapColumns / channels, top = kRows * place.row, left = pixels * place.column;
  int count = min(job.width - left, pixels) * channels, margin = across * channels;
  if (THREAD < kRows + 2 * down) tile[kSourcesAt + THREAD] = uint(mirrored(top - down + THREAD, job.height));
  barrier();
  LOOP (int at = THREAD; at < count + 2 * margin; at += kGroupThreads) {
    int pixel = divide(at, channels);
    int64_t element = int64_t(mirrored(left - across + pixel, job.width)) * channels + (at - pixel * channels);
    sum_column(job.x + element * kItem, at, down);
  }
  barrier();
  LOOP (int at = THREAD; at < count; at += kGroupThreads) {
    sum_rows(job.y + top * job.y_row + (int64_t(left) * channels + at) * kItem, margin + at, across, job.height - top);
  }
}

KERNEL_END;
