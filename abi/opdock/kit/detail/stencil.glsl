// A function of the 3x3 elements around each. A lane makes 16 bytes of four rows in each round. The outermost
// pixels, and alpha, are kept.
KERNEL_BEGIN

VARIANTS(kStage == kApply)
#define MOST_WORDS 12
OD_CONSTANT int kMarginWords = kItem == 4 ? kChannels : 1;
OD_CONSTANT int kWindowWords = 4 + 2 * kMarginWords, kRunQuads = 1, kTeam = 16, kStagedQuad = 0;
OD_CONSTANT int kRows = 4, kTileWords = 4 * kGroupThreads + 4, kResidentGroups = 4;
#include "opdock/kit/detail/group.glsl"
#include "opdock/kit/detail/runs.glsl"

Params params;

FN uint element_at(Run above, Run middle, Run below, int index) {
  Around bytes;
  RealAround reals;
  UNROLLED(k, 3) {
    int at = index + 4 / kItem * kMarginWords + (k - 1) * kChannels;
    if (kItem == 4) {
      reals.at[k] = REAL_AT(above, at);
      reals.at[k + 3] = REAL_AT(middle, at);
      reals.at[k + 6] = REAL_AT(below, at);
    } else {
      bytes.at[k] = BYTE_AT(above, at);
      bytes.at[k + 3] = BYTE_AT(middle, at);
      bytes.at[k + 6] = BYTE_AT(below, at);
    }
  }
  return kItem == 4 ? floatBitsToUint(stencil(reals, params)) : stencil(bytes, params);
}

// The bits of a word that are kept, where the row ends `remaining` bytes after its start.
FN uint kept_bits(int index, bool starts_row, int remaining) {
  int pixel = kChannels * kItem;
  int before = starts_row ? pixel - 4 * index : 0, changed = remaining - pixel - 4 * index;
  uint kept = before >= 4 ? ~0U : (1U << (8 * max(before, 0))) - 1U;
  kept |= changed >= 4 ? 0U : ~0U << (8 * max(changed, 0));
  if (kChannels % 2 == 1) return kept;
  if (kItem == 4) return index % kChannels == kChannels - 1 ? ~0U : kept;
  return kept | (kChannels == 2 ? 0xFF00FF00U : 0xFF000000U);
}

Address column;  // of the lane's window, in the first row
bool has_aligned_rows;

FN Address window_of(int y) { return column + clamp(y, 0, job.height - 1) * job.x_row; }

// Most images' rows are aligned, and their words then only have other names.
FN Run row_from(Run raw, int y) {
  if (!has_aligned_rows) {
    raw = shifted(raw, window_of(y));
  } else {
    UNROLLED(k, kWindowWords) raw.at[k] = raw.at[k + 3];
  }
  return raw;
}

FN void run() {
  find_job(GROUP);
  params = params_at(job.params);
  Place place = place_of(group * uint(kGroupThreads / kTeam) + uint(THREAD / kTeam));
  int top = kRows * job.rounds * place.row, lane = THREAD % kTeam;
  int64_t left = int64_t(place.column) * (16 * kTeam);
  int bytes = nearby(job.row_bytes - left);
  column = job.x + left + ((16 * lane < bytes ? 16 * lane : 0) - 4 * kMarginWords);
  has_aligned_rows = kItem == 1 && ((int(job.x) | int(job.x_row)) & 15) == 0;
  // What a window takes beyond a long row is in the tensor, if there are rows on both sides.
  int inner_end = job.row_bytes >= 16 * kWindowQuads && job.x_row >= job.row_bytes ? job.height - 1 : 0;
  uint kept[4];
  UNROLLED(k, 4) kept[k] = kept_bits(k, place.column == 0 && lane == 0, bytes - 16 * lane);

  Run rows[kRows + 2];
  UNROLLED(k, 2) rows[k] = fetch(window_of(top + k - 1), 16 * lane < bytes);
  UNROLLED(k, 2) rows[k] = row_from(rows[k], top + k - 1);
  LOOP (int round = 0; round < job.rounds; ++round, top += kRows) {
    if (top + kRows < inner_end) {
      Address at = column + top * job.x_row;
      UNROLLED(y, kRows) rows[y + 2] = fetch_inside(at += job.x_row);
    } else {
      UNROLLED(y, kRows) rows[y + 2] = fetch(window_of(top + y + 1), 16 * lane < bytes);
    }
    UNROLLED(y, kRows) {
      rows[y + 2] = row_from(rows[y + 2], top + y + 1);
      uint whole_row = top + y == 0 || top + y == job.height - 1 ? ~0U : 0U;
      Run made;
      UNROLLED(k, 4) {
        uint parts[4];
        UNROLLED(n, 4 / kItem) parts[n] = element_at(rows[y], rows[y + 1], rows[y + 2], 4 / kItem * k + n);
        uint word = kItem == 4 ? parts[0] : word_of(parts[0], parts[1], parts[2], parts[3]);
        uint keeps = kept[k] | whole_row;
        made.at[k] = (word & ~keeps) | (rows[y + 1].at[k + kMarginWords] & keeps);
      }
      write_run(job.y + (top + y) * job.y_row + left, made, top + y < job.height ? bytes : 0);
    }
    UNROLLED(k, 2) rows[k] = rows[k + kRows];
  }
}

KERNEL_END;
