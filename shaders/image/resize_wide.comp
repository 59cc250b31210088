// A workgroup makes one element, whose footprint is long on one axis. Either the height stays and
// that is across, or it is down and the width does not shrink.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "image/resize.glsl"

const int kShortTaps = 6;  // the most of an axis that does not shrink: Lanczos has those

shared uint parts[kThreads];

void main() {
  const Job job = find_job();
  const Strip at = strip_at(job, warp_in(job) / kWarps, 1);
  const int column = int(at.left) / kChannels, channel = int(at.left) % kChannels;
  const int row = int(at.top), pixel = kChannels * kItem;
  const Address corner = row_of(job.x, at.image, first_of(job.down, row)) +
                         first_of(job.across, column) * pixel + channel * kItem;
  const bool is_across = job.x.height == job.y.height;

  // So many floats would lose too much in a plain sum: `lost` carries each rounding error on.
  uint sum = 0;
  precise float lost = 0;
  for (int tap = THREAD; tap < (is_across ? job.across.taps : job.down.taps); tap += kThreads) {
    uint value = kStart;
    if (is_across) {
      value = load_value(corner + tap * pixel);
    } else {
      UNROLLED(k, kShortTaps) {
        if (k < job.across.taps) {
          value = add(value, weight_of(job.across, column, k),
                      load_value(corner + tap * job.x.row_step + k * pixel));
        }
      }
      value = finish(value);
    }
    const uint weight = is_across ? weight_of(job.across, column, tap) : weight_of(job.down, row, tap);
    if (kMath == kFixed) {
      sum = add(sum, weight, value);
    } else {
      precise float term = uintBitsToFloat(add(floatBitsToUint(lost), weight, value));
      precise float total = uintBitsToFloat(sum) + term;
      lost = term - (total - uintBitsToFloat(sum));
      sum = floatBitsToUint(total);
      if ((sum << 1) >= 0xFF000000) lost = 0;
    }
  }

  parts[THREAD] = sum;
  for (int apart = kThreads / 2; apart > 0; apart /= 2) {
    barrier();
    if (THREAD >= apart) continue;
    sum = add(sum, kMath == kFixed ? 1 : floatBitsToUint(1.0), parts[THREAD + apart]);
    parts[THREAD] = sum;
  }
  if (THREAD > 0) return;
  store_sum(row_of(job.y, at.image, row) + column * job.pixel_step + channel * job.channel_step,
            kMath == kFixed ? sum + kStart : sum, channel);
}
