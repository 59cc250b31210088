// For a warp that walks down a strip of bytes, 16 to a lane, with kReach more on either side and
// kRadius more rows above and below. Unless kExtendsRows, it sees any bytes beyond a row's ends, and
// `mend_edges` makes the elements there again. Declare first those two, kChannels, kBorder, kAligned
// and kRunWords, and define WRITTEN as `coherent`.
#extension GL_KHR_memory_scope_semantics : require

const int kHaloWords = (kReach + 3) / 4;
const int kWindowWords = 4 + 2 * kHaloWords, kChunkWords = kAligned ? 4 : 2,
          kAlignedSkip = 16 - 4 * kHaloWords;
// Where the first element that a lane needs lies in its words.
const int kFirstByte = 4 * kHaloWords - kReach;
// Where rows end with a lane's bytes, that lane can fill in the one pixel beyond.
const bool kExtendsRows = kAligned && kRunWords == 4 && kRadius == 1;
#include "common/window.glsl"
#include "common/writer.glsl"
#include "image/border.glsl"

Job job;
Window ahead[2];  // the rows take turns
Address column, target;
int line;  // the row that is taken next
int row_begin, row_end, rows_left, run_bytes;

bool is_zero(int at, int extent) { return kBorder == kZero && uint(at) >= uint(extent); }

void fetch_row(int turn, int y) {
  fetch(ahead[turn], column + inside(y, int(job.x.height), kBorder) * job.x.row_step, row_begin, row_end);
}

void begin_strip() {
  job = find_job();
  const Strip strip = strip_of(job, 16 * kWarp);
  const int64_t offset = strip.left + 16 * LANE - 4 * kHaloWords;
  row_begin = nearby(-offset);
  row_end = nearby(row_elements(job.x) - offset);
  column = row_of(job.x, strip.image, 0) + offset;
  line = int(strip.top) - kRadius;
  target = row_of(job.y, strip.image, strip.top) + strip.left * (kRunWords / 4);
  rows_left = strip.exists ? int(job.x.height - strip.top) : 0;
  run_bytes = nearby(min(row_elements(job.x) - strip.left, 16l * kWarp)) * (kRunWords / 4);
  UNROLLED(turn, 2) fetch_row(turn, line + turn);
}

uint word_at(uint words[32], int byte) { return funnel(words[byte / 4], words[byte / 4 + 1], byte % 4); }

// The rows from the highest on, for turns 0 and 1 in alternation.
void take_row(int turn, out uint words[32]) {
  read(ahead[turn], words);
  UNROLLED(k, kWindowWords) words[k] = is_zero(line, int(job.x.height)) ? 0 : words[k];
  fetch_row(turn, ++line + 1);
  if (!kExtendsRows) return;
  const int inward = kBorder == kReflect101 ? 2 * kChannels : kChannels;
  if (row_begin > 0) words[0] = kBorder == kZero ? 0 : word_at(words, inward);
  if (row_end == 20) words[5] = kBorder == kZero ? 0 : word_at(words, 20 - inward);
}

// All warps put `job.rows` rows, so that they meet the same barriers.
void put_row(uint run[16]) {
  write_run(target, run, rows_left-- > 0 ? run_bytes : 0);
  target += job.y.row_step;
}

// The shader defines these two: the weights of two sums, at a place in the square around an element,
// and the bits that those sums give.
ivec2 weights_at(int y, int x);
uint result_of(ivec2 sums);

uint filter_slowly(Address image, int y, int pixel) {
  const int size = 2 * kRadius + 1, height = int(job.x.height), width = int(job.x.width);
  ivec2 sums = ivec2(0);
  UNROLLED(k, size) {
    const int source = y + k - kRadius;
    BytesIn row = BytesIn(image + inside(source, height, kBorder) * job.x.row_step);
    UNROLLED(x, size) {
      const int value = int(uint(row.at[inside(pixel + x - kRadius, width, kBorder) * kChannels]));
      const bool counts = !is_zero(source, height) && !is_zero(pixel + x - kRadius, width);
      sums += weights_at(k, x) * (counts ? value : 0);
    }
  }
  return result_of(sums);
}

void mend_edges() {
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer,
                 gl_SemanticsAcquireRelease);
  job = find_job();  // again, so that the strip's loop need not keep it in registers
  const Strip strip = strip_of(job, 16 * kWarp);
  const int to_the_end = int(row_elements(job.x) - strip.left);
  // Counted along the first kReach elements and then the last ones, the strip has these.
  const int begin = strip.left == 0 ? 0 : 2 * kReach - min(to_the_end, kReach);
  const int each = 2 * kReach - clamp(to_the_end - 16 * kWarp, 0, kReach) - begin;
  const int rows = strip.exists ? min(int(job.x.height - strip.top), job.rows) : 0;
  for (int n = LANE; n < rows * each; n += kWarp) {
    const int edge = begin + n % each, channel = edge % kChannels, size = kRunWords / 4;
    const int y = int(strip.top) + n / each;
    const int pixel = edge / kChannels + (edge < kReach ? 0 : int(job.x.width) - 2 * kRadius);
    store_unit(row_of(job.y, strip.image, y) + (pixel * kChannels + channel) * size, size,
               uvec4(filter_slowly(row_of(job.x, strip.image, 0) + channel, y, pixel)));
  }
}
