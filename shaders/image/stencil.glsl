// For a warp that walks down a strip of bytes, 16 to a lane, with kReach more on either side and
// kRadius more rows above and below. Beyond a row's ends it sees any bytes, and `mend_edges` makes
// the elements there again. Declare first those two, kChannels, kAligned, kRunWords and a constant
// `border`.
const int kHaloWords = (kReach + 3) / 4;
const int kWindowWords = 4 + 2 * kHaloWords, kChunkWords = 4, kAlignedSkip = 16 - 4 * kHaloWords;
// Where the first element that a lane needs lies in its words.
const int kFirstByte = 4 * kHaloWords - kReach;
#include "common/window.glsl"
#include "common/writer.glsl"
#include "image/border.glsl"

Job job;
Window ahead;
Address column, next_row, target;
int64_t line;  // the row that is fetched next
int row_begin, row_end, rows_left, run_bytes;

void fetch_row() {
  Address from = next_row;
  int end = row_end;
  if (uint64_t(line) >= uint64_t(job.x.height)) {
    const int64_t y = beyond(line, job.x.height, border);
    from = column + y * job.x.row_step;
    if (y < 0) end = row_begin;
  }
  fetch(ahead, from, row_begin, end);
  next_row += job.x.row_step;
  ++line;
}

void begin_strip() {
  job = find_job();
  const Strip strip = strip_of(job, 16 * kWarp);
  const int64_t offset = strip.left + 16 * LANE - 4 * kHaloWords;
  row_begin = nearby(-offset);
  row_end = nearby(row_elements(job.x) - offset);
  column = row_of(job.x, strip.image, 0) + offset;
  line = strip.top - kRadius;
  next_row = column + line * job.x.row_step;
  target = row_of(job.y, strip.image, strip.top) + strip.left * (kRunWords / 4);
  rows_left = strip.exists ? nearby(job.x.height - strip.top) : 0;
  run_bytes = nearby(min(row_elements(job.x) - strip.left, 16l * kWarp)) * (kRunWords / 4);
  fetch_row();
}

// The rows in turn, from the highest.
void take_row(out uint words[32]) {
  read(ahead, words);
  fetch_row();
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

uint filter_slowly(int64_t image, int64_t y, int64_t pixel, int channel) {
  int64_t columns[9];
  UNROLLED(x, 2 * kRadius + 1) columns[x] = beyond(pixel + x - kRadius, job.x.width, border);
  ivec2 sums = ivec2(0);
  for (int down = 0; down <= 2 * kRadius; ++down) {
    const int64_t source = beyond(y + down - kRadius, job.x.height, border);
    const Address row = row_of(job.x, image, max(source, 0l)) + channel;
    UNROLLED(x, 2 * kRadius + 1) {
      const int value = int(load_unit(row + max(columns[x], 0l) * kChannels, 1).x);
      if (source >= 0 && columns[x] >= 0) sums += weights_at(down, x) * value;
    }
  }
  return result_of(sums);
}

void mend_edges() {
  groupMemoryBarrier();
  barrier();
  const Strip strip = strip_of(job, 16 * kWarp);
  const int to_the_end = nearby(row_elements(job.x) - strip.left);
  // Counted along the first kReach elements and then the last ones, the strip has these.
  const int begin = strip.left == 0 ? 0 : 2 * kReach - min(to_the_end, kReach);
  const int each = 2 * kReach - clamp(to_the_end - 16 * kWarp, 0, kReach) - begin;
  const int rows = strip.exists ? min(nearby(job.x.height - strip.top), job.rows) : 0;
  for (int n = LANE; n < rows * each; n += kWarp) {
    const int edge = begin + n % each, size = kRunWords / 4;
    const int64_t y = strip.top + n / each;
    const int64_t pixel = edge / kChannels + (edge < kReach ? 0 : job.x.width - 2 * kRadius);
    store_unit(row_of(job.y, strip.image, y) + (pixel * kChannels + edge % kChannels) * size, size,
               uvec4(filter_slowly(strip.image, y, pixel, edge % kChannels)));
  }
}
