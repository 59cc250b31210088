// uint8. A workgroup walks down a strip, four rows at a time. Each thread sums a word of columns
// down, two to a register, since those sums fit in 16 bits. Then each warp sums one row across.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kChannels = 3;
layout(constant_id = 2) const int kRadius = 2;
layout(constant_id = 3) const uint kBorder = 0;

const int kReach = kRadius * kChannels, kHaloWords = (kReach + 3) / 4;
const int kColumns = (4 * kThreads - 8 * kHaloWords) / 16 * 16, kRunWords = 4;
#define CONSTANTS float taps[16];  // from the edge to the centre
#include "image/strips.glsl"
#include "image/border.glsl"
#include "common/writer.glsl"

// Sums down, less 2^15. A gap follows each lane's four, so that lanes read different banks.
shared vec4 sums[kWarps][kThreads / 4 * 5];
const float kZeroSum = -32768;

Address column;  // the thread's word, or one inside the row if that is not
int last_byte;   // of it that the row has
int64_t row_step;
int height;

// Of a row: two aligned words, and where the thread's own starts in them.
uvec3 fetch_at(Address at) {
  if (kAligned) return uvec3(WordsIn(at).at[0], 0, 0);
  const uint skip = uint(at) & 3;
  return uvec3(WordsIn(at - skip).at[0], WordsIn(at - skip).at[(skip + last_byte) >> 2], skip);
}

// Four rows from `y` on. Most are inside the image, and their addresses are then cheap.
void fetch(out uvec3 raw[kWarps], int y) {
  if (y < 0 || y + kWarps > height) {
    UNROLLED(k, kWarps) raw[k] = fetch_at(column + inside(y + k, height, kBorder) * row_step);
    return;
  }
  Address at = column + y * row_step;
  UNROLLED(k, kWarps) {
    raw[k] = fetch_at(at);
    at += row_step;
  }
}

// Which element of the sums the thread fills in beyond the row's ends, and from which. Either may be
// -1, for none and for a zero.
ivec2 find_extension(Job job, int first) {
  const int pixel = THREAD / kChannels + (THREAD < kReach ? -kRadius : int(job.x.width) - kRadius);
  const int source = inside(pixel, int(job.x.width), kBorder);
  const ivec2 at = ivec2(pixel, source) * kChannels + THREAD % kChannels - first;
  const bool fills = THREAD < 2 * kReach && uint(at.x) < uint(4 * kThreads);
  return ivec2(fills ? at.x : -1, kBorder == kZero ? -1 : clamp(at.y, 0, 4 * kThreads - 1));
}

#define SUM_AT(row, element) sums[row][((element) >> 2) + ((element) >> 4)][(element) & 3]

void extend(ivec2 extension) {
  UNROLLED(k, kWarps) {
    if (extension.x >= 0) SUM_AT(k, extension.x) = extension.y < 0 ? kZeroSum : SUM_AT(k, extension.y);
  }
  barrier();
}

uint weights[16];
uvec2 waiting[30];  // sums that lack their last rows

// Returns the sums that this row completes: of bytes 0 and 2, and of 1 and 3.
uvec2 add_row(uvec3 raw, int y) {
  uint word = kAligned ? raw.x : funnel(raw.x, raw.y, raw.z);
  if (kBorder == kZero && uint(y) >= uint(height)) word = 0;
  const uvec2 pairs = uvec2(word, word >> 8) & 0x00FF00FF;
  const uvec2 done = waiting[0] + pairs * weights[0];
  UNROLLED(k, 2 * kRadius) {
    const uvec2 earlier = k + 1 < 2 * kRadius ? waiting[(k + 1) % 30] : uvec2(0);
    waiting[k] = earlier + pairs * weights[min(k + 1, 2 * kRadius - 1 - k)];
  }
  return done;
}

// A float holds each total and a half beside it, which breaks the ties.
void sum_across(out uint run[16]) {
  const int first = 5 * min(LANE, kColumns / 16 - 1);
  float totals[16];
  UNROLLED(k, 16) totals[k] = 0.5;
  vec4 near[34];
  UNROLLED(quad, 4 + 2 * kHaloWords) near[quad] = sums[WARP][first + quad + quad / 4];
  UNROLLED(tap, 2 * kRadius + 1) {
    UNROLLED(k, 16) {
      const int at = 4 * kHaloWords - kReach + tap * kChannels + k;
      totals[k] = fma(near[at / 4][at % 4], taps[min(tap, 2 * kRadius - tap)], totals[k]);
    }
  }
  UNROLLED(k, 4) run[k] = 0;
  UNROLLED(k, 16) {
    // Beside 1.5 * 2^23 it is rounded, and the last bits are that integer.
    precise float rounded = fma(totals[k], 1.0 / 65536, 12582912.0 + 128.0);
    run[k / 4] += (floatBitsToUint(rounded) - 0x4B400000) << 8 * (k % 4);
  }
}

void main() {
  const Job job = find_job();
  const Strip strip = strip_at(job, warp_in(job) / kWarps, kColumns);
  const int elements = int(row_elements(job.x)), first = int(strip.left) - 4 * kHaloWords;
  const int own = clamp(first + 4 * THREAD, 0, (elements - 1) & ~3);
  column = row_of(job.x, strip.image, 0) + own;
  last_byte = min(elements - 1 - own, 3);
  row_step = job.x.row_step;
  height = int(job.x.height);
  const bool has_ends = first < 0 || first + 4 * kThreads > elements;
  const ivec2 extension = find_extension(job, first);
  UNROLLED(k, kRadius + 1) weights[k] = uint(taps[k]);
  UNROLLED(k, 2 * kRadius) waiting[k] = uvec2(0);
  const int top = int(strip.top), bottom = min(top + job.rows, height);
  const int bytes = nearby(min(row_elements(job.x) - strip.left, kColumns));
  Address to = row_of(job.y, strip.image, top + WARP) + strip.left;

  // `row` is the first output that the next four inputs complete.
  int row = top - (2 * kRadius + 3) / 4 * 4;
  uvec3 ahead[kWarps];
  fetch(ahead, row + kRadius);
  [[dont_unroll]] for (; row < bottom; row += kWarps) {
    uvec2 done[kWarps];
    UNROLLED(k, kWarps) done[k] = add_row(ahead[k], row + kRadius + k);
    fetch(ahead, row + kWarps + kRadius);
    if (row < top) continue;
    if (kAligned) barrier();  // otherwise the writer has had one
    UNROLLED(k, kWarps) {
      const uvec4 each = uvec4(done[k] & 0xFFFF, done[k] >> 16);
      precise vec4 centred = uintBitsToFloat(each | 0x4B000000) - (8388608.0 - kZeroSum);
      sums[k][THREAD + THREAD / 4] = centred;
    }
    barrier();
    if (has_ends) extend(extension);
    uint run[16];
    sum_across(run);
    write_run(to, run, row + WARP < bottom ? bytes : 0);
    to += kWarps * job.y.row_step;
  }
}
