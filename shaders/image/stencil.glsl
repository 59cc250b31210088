// For a warp that walks down a strip of bytes, 16 to a lane, with kReach more on either side and
// kRadius more rows above and below. Beyond a row's ends it sees any bytes: another shader makes
// the elements there again. Declare first those two, kAligned, kRunWords and a constant `border`.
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
