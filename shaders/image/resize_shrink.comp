// Fixed point, with many taps across. A workgroup walks down 32 output columns, a warp to an input
// row. It parts the row's channels in shared memory, so that a word holds four taps of one channel.
#version 460
#extension GL_GOOGLE_include_directive : require
#ifdef DOTS
#include "common/dots.glsl"
#endif
#include "image/resize.glsl"

layout(constant_id = 0) const bool kAligned = false;  // the input's rows, to 16 bytes
layout(constant_id = 5) const int kWords = 4;         // that hold an output's taps across
layout(constant_id = 6) const int kPitch = 64;        // words that hold all 32 outputs'
layout(constant_id = 7) const int kDown = 12;         // taps

// A lane fetches that many times four pixels.
const int kFours = kPitch <= 64 ? kPitch / kWarp : (kPitch <= 128 ? 4 : 8);
const int kWindowWords = kFours * kChannels, kChunkWords = kFours < 4 ? kFours : 4, kAlignedSkip = 0;
#include "common/window.glsl"

// Outputs are made after that many input rows, which gives each warp about one.
const int kTogether = 16, kLines = kDown <= kTogether ? 32 : 64;
shared uint planes[kWarps * kChannels * kPitch];
shared uint lines[kLines * kWarp];  // resized across, with a pixel in a word

Job job;
uvec4 weights[18];

#ifdef DOTS
// A weight has three bytes, each with a sum of its own.
uvec4 prepared(uvec4 four) {
  uvec4 limbs = uvec4(0);
  UNROLLED(limb, 3) UNROLLED(k, 4) limbs[limb] |= (four[k] >> 8 * limb & 0xFF) << 8 * k;
  return limbs;
}

uvec3 add_four(uvec3 sums, uvec4 limbs, uint taps) {
  return sums + uvec3(dot_bytes(limbs.x, taps), dot_bytes(limbs.y, taps), dot_signed_bytes(limbs.z, taps));
}
#else
uvec4 prepared(uvec4 four) { return four; }

uvec3 add_four(uvec3 sums, uvec4 four, uint taps) {
  UNROLLED(k, 4) sums.x += four[k] * bitfieldExtract(taps, 8 * k, 8);
  return sums;
}
#endif

// The first `skip` bytes of the words come before the taps.
void load_weights(int column, int skip) {
  UNROLLED(word, kWords) {
    uvec4 four;
    UNROLLED(k, 4) {
      const int tap = 4 * word + k - skip;
      four[k] = uint(tap) < uint(job.across.taps) ? weight_of(job.across, column, tap) : 0;
    }
    weights[word] = prepared(four);
  }
}

void part_channels(Window window) {
  uint words[32];
  read(window, words);
  if (kPitch < kWarp * kFours && LANE * kFours >= kPitch) return;
  UNROLLED(c, kChannels) UNROLLED(n, kFours) {
    uint four = BYTE(words, 4 * n * kChannels + c);
    UNROLLED(k, 3) four = bitfieldInsert(four, BYTE(words, (4 * n + k + 1) * kChannels + c), 8 * k + 8, 8);
    planes[(WARP * kChannels + c) * kPitch + LANE * kFours + n] = four;
  }
}

uint sum_across(int first_word) {
  uint pixel = 0;
  UNROLLED(c, kChannels) {
    uvec3 sums = uvec3(kStart, 0, 0);
    UNROLLED(k, kWords) sums = add_four(sums, weights[k], planes[(WARP * kChannels + c) * kPitch + first_word + k]);
    pixel += finish(sums.x + (sums.y << 8) + (sums.z << 16)) << 8 * c;
  }
  return pixel;
}

void sum_down(int row, Address to) {
  const int first = first_of(job.down, row);
  uvec4 sums = uvec4(kStart);
  UNROLLED(tap, kDown) {
    const uint weight = weight_of(job.down, row, tap), pixel = lines[((first + tap) & (kLines - 1)) * kWarp + LANE];
    UNROLLED(c, kChannels) sums[c] += weight * bitfieldExtract(pixel, 8 * c, 8);
  }
  UNROLLED(c, kChannels) store_sum(to + c * job.channel_step, sums[c], c);
}

void main() {
  job = find_job();
  const Strip strip = strip_at(job, warp_in(job) / kWarps, kWarp);
  const int left = int(strip.left), last = min(left + kWarp, job.across.outputs) - 1;
  const int column = min(left + LANE, last), first = first_of(job.across, column);
  const int origin = first_of(job.across, left) & -(4 * kChunkWords);
  load_weights(column, first & 3);
  const int bytes = (first_of(job.across, last) + job.across.taps - origin - 4 * kFours * LANE) * kChannels;
  const Address source = row_of(job.x, strip.image, 0) + int64_t(origin + 4 * kFours * LANE) * kChannels;
  const Address target = row_of(job.y, strip.image, 0) + column * job.pixel_step;
  const int top = int(strip.top), bottom = min(top + job.rows, job.down.outputs);
  const int begin = first_of(job.down, top), end = first_of(job.down, bottom - 1) + kDown;

  int row = left + LANE <= last ? top + WARP : bottom;  // the next that the lane makes
  Window ahead;
  fetch(ahead, source + min(begin + WARP, end - 1) * job.x.row_step, 0, bytes);
  [[dont_unroll]] for (int line = begin; line < end;) {
    [[dont_unroll]] for (const int stop = min(line + kTogether, end); line < stop; line += kWarps) {
      part_channels(ahead);
      fetch(ahead, source + min(line + kWarps + WARP, end - 1) * job.x.row_step, 0, bytes);
      barrier();
      lines[((line + WARP) & (kLines - 1)) * kWarp + LANE] = sum_across((first - origin) >> 2);
      barrier();
    }
    [[dont_unroll]] for (; row < bottom && first_of(job.down, row) + kDown <= line; row += kWarps) {
      sum_down(row, target + row * job.y.row_step);
    }
  }
}
