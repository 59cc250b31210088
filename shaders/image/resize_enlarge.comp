// Enlarges bytes in fixed point, with two taps. A workgroup makes a tile: each thread resizes four
// elements of its input rows across, into shared memory, and then each warp sums whole rows down.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "image/resize.glsl"

layout(constant_id = 0) const bool kAligned = false;

const int kTaps = 2, kLines = 16, kColumns = 4 * kThreads, kRunWords = 4;
#include "common/writer.glsl"

// No weight is negative, so a sum needs no clamp. It is moved to the highest byte.
const int kLift = 2;

shared uint lines[kLines][kThreads];
shared int first_lines[kWarp];
shared uvec2 row_weights[kWarp];

uint word_of(uvec4 sums) {
  const uvec4 bytes = sums >> 24;
  return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

uvec2 weights_of(Axis axis, int own) {
  return uvec2(weight_of(axis, own, 0), weight_of(axis, own, 1)) << kLift;
}

void sum_across(Job job, Strip strip, int origin) {
  Address from[4];
  uvec2 weights[4];
  UNROLLED(k, 4) {
    const uint element = min(uint(strip.left) + 4 * THREAD + k, uint(row_elements(job.y)) - 1);
    const int pixel = int(element / kChannels);
    const int own = job.pixel_step < 0 ? job.across.outputs - 1 - pixel : pixel;
    from[k] = row_of(job.x, strip.image, origin) +
              (first_of(job.across, own) * kChannels + element % kChannels);
    weights[k] = weights_of(job.across, own);
  }
  const int remaining = int(job.x.height) - origin;
  UNROLLED(line, kLines) {
    uvec4 sums = uvec4(kStart << kLift);
    const int64_t step = line + 1 < remaining ? job.x.row_step : 0;
    UNROLLED(k, 4) {
      UNROLLED(tap, kTaps) sums[k] += weights[k][tap] * uint(BytesIn(from[k]).at[tap * kChannels]);
      from[k] += step;
    }
    lines[line][THREAD] = word_of(sums);
  }
}

void main() {
  const Job job = find_job();
  const Strip strip = strip_at(job, warp_in(job) / kWarps, kColumns);
  const int top = int(strip.top), rows = min(job.down.outputs - top, job.rows);
  const int origin = first_of(job.down, top);
  if (THREAD < kWarp) {
    const int own = top + min(THREAD, rows - 1);
    first_lines[THREAD] = first_of(job.down, own) - origin;
    row_weights[THREAD] = weights_of(job.down, own);
  }
  sum_across(job, strip, origin);
  barrier();

  // A mirrored target starts at its last pixel.
  Address to = row_of(job.y, strip.image, top + WARP) + strip.left +
               min((job.y.width - 1) * job.pixel_step, 0l);
  const int bytes = nearby(min(row_elements(job.y) - strip.left, kColumns));
  [[dont_unroll]] for (int first = 0; first < rows; first += kWarps) {
    const int line = first_lines[first + WARP];
    const uvec2 weights = row_weights[first + WARP];
    uint run[16];
    UNROLLED(word, 4) {
      uvec4 sums = uvec4(kStart << kLift);
      UNROLLED(tap, kTaps) {
        const uint four = lines[line + tap][4 * LANE + word];
        UNROLLED(k, 4) sums[k] += weights[tap] * bitfieldExtract(four, 8 * k, 8);
      }
      run[word] = word_of(sums);
    }
    write_run(to, run, first + WARP < rows ? bytes : 0);
    to += kWarps * job.y.row_step;
  }
}
