// Three passes of a box along the rows, and three down. Up to a reach of 1, a thread does all three of
// an axis in its registers, for 16 places. A wider box, and one of floats, takes a launch for each.
KERNEL_BEGIN

VARIANTS(kStage == kFusedAcross ? kItem == 1 : kChannels == 1 && (kItem == 1 || kStage != kFusedDown))
#define MOST_WORDS 28
OD_CONSTANT bool kIsAcross = kStage == kFusedAcross;
OD_CONSTANT int kWindowWords = kIsAcross ? 7 * kChannels : 4, kRunQuads = kIsAcross ? kChannels : 1;
OD_CONSTANT int kTeam = kIsAcross ? 16 : kWarp, kStagedQuad = 0, kResidentGroups = 6;
OD_CONSTANT int kTileWords = (kStage == kFusedDown ? 16 : 4 * kRunQuads) * kGroupThreads + 4;
#include "opdock/kit/detail/group.glsl"
#include "opdock/kit/detail/runs.glsl"

Params params;

// The 16 places, and 6 on each side.
struct Line {
  Byte at[28];
};

// In each pass, places beyond the image take the value at its edge. `last` is that of its end.
FN Line three_passes(Line line, bool is_first, int last, bool has_edges, bool is_wide) {
  UNROLLED(pass, 3) {
    if (has_edges) {
      // This keeps it a branch, which most warps pass over.
      int end = last + int(opaque_zero());
      UNROLLED(k, 28) {
        if (k < 2 * pass || k >= 28 - 2 * pass || k == 6) continue;
        Byte edge = line.at[k < 6 ? 6 : k - 1], own = line.at[k];
        line.at[k] = (k < 6 ? is_first : k > end) ? edge : own;
      }
    }
    Line next = line;
    UNROLLED(n, 24) {
      int k = n + 2;
      if (n < 2 * pass || n >= 24 - 2 * pass) continue;
      next.at[k] = is_wide ? box(line.at[k - 1] + line.at[k] + line.at[k + 1], line.at[k - 2] + line.at[k + 2], params)
                           : box(line.at[k], line.at[k - 1] + line.at[k + 1], params);
    }
    line = next;
  }
  return line;
}

FN Run blurred_across(Run run, bool is_first, int last, bool has_edges, bool is_wide) {
  Byte bytes[64];
  UNROLLED(c, kChannels) {
    Line line;
    UNROLLED(k, 28) line.at[k] = BYTE_AT(run, k * kChannels + c);
    line = three_passes(line, is_first, last, has_edges, is_wide);
    UNROLLED(k, 16) bytes[k * kChannels + c] = line.at[k + 6];
  }
  UNROLLED(k, 4 * kChannels) run.at[k] = word_of(bytes[4 * k], bytes[4 * k + 1], bytes[4 * k + 2], bytes[4 * k + 3]);
  return run;
}

// The two teams of a warp take the same columns of two rows.
FN void fused_across(uint index) {
  Place place = place_of(index * uint(kWarps) + uint(WARP));
  place.row = 2 * place.row + LANE / kTeam;
  int left = 16 * kTeam * place.column, x = left + 16 * (THREAD % kTeam);
  bool exists = place.row < job.height;
  Address from = job.x + place.row * job.x_row + int64_t(x - 6) * kChannels;
  Run run = shifted(fetch(from, exists && x < job.width), from);
  int last = x < job.width ? job.width + 5 - x : 27;
  bool has_edges = left == 0 || left + 16 * kTeam + 6 > job.width;
  if (params.reach == 0) {
    run = blurred_across(run, x == 0, last, has_edges, false);
  } else {
    run = blurred_across(run, x == 0, last, has_edges, true);
  }
  write_run(job.y + place.row * job.y_row + int64_t(left) * kChannels, run,
            exists ? min(job.width - left, 16 * kTeam) * kChannels : 0);
}

// Each word is of one row.
FN Run blurred_down(Run rows, bool is_first, int last, bool has_edges, bool is_wide) {
  Run made = rows;
  UNROLLED(c, 4) {
    Line line;
    UNROLLED(k, 28) line.at[k] = byte_of(rows.at[k], c);
    line = three_passes(line, is_first, last, has_edges, is_wide);
    UNROLLED(k, 16) made.at[k] = c == 0 ? line.at[k + 6] : made.at[k] + (line.at[k + 6] << (8 * c));
  }
  return made;
}

// The input's rows are aligned, and padded to whole words.
FN void fused_down(uint index) {
  Place place = place_of(index * uint(kWarps) + uint(WARP));
  int top = 16 * place.row;
  int64_t left = int64_t(place.column) * (4 * kWarp);
  int bytes = top < job.height ? min(nearby(job.row_bytes - left), 4 * kWarp) : 0;
  Address column = job.x + left + (4 * LANE < bytes ? 4 * LANE : 0);
  Run rows;
  column += clamp(top - 6, 0, job.height - 1) * job.x_row;
  if (top >= 6 && top + 22 <= job.height) {
    UNROLLED(k, 28) rows.at[k] = load_word(column + k * job.x_row);
  } else {
    UNROLLED(k, 28) {
      rows.at[k] = load_word(column);
      if (uint(top + k - 6) < uint(job.height - 1)) column += job.x_row;
    }
  }
  bool has_edges = top == 0 || top + 22 > job.height;
  if (params.reach == 0) {
    rows = blurred_down(rows, top == 0, job.height + 5 - top, has_edges, false);
  } else {
    rows = blurred_down(rows, top == 0, job.height + 5 - top, has_edges, true);
  }
  Address to = job.y + top * job.y_row + left;
  if (job.is_aligned != 0) {
    UNROLLED(k, 16) if (4 * LANE < bytes && top + k < job.height) store_word(to + k * job.y_row + 4 * LANE, rows.at[k]);
    return;
  }
  UNROLLED(k, 16) tile[(16 * WARP + k) * kWarp + LANE] = rows.at[k];
  sync_team();
  LOOP (int k = LANE / 8; k < 16; k += 4) {
    store_staged(to + k * job.y_row, 8 * (16 * WARP + k), top + k < job.height ? bytes : 0, 1, 8);
  }
  sync_team();
}

// The 16 bytes that lie `tap` places from those at `left` in a row.
FN Run tap_of(int row, int64_t left, int tap) {
  int pixel = job.channels * kItem;
  Address start = job.x + (kStage == kOnceDown ? clamp(row + tap, 0, job.height - 1) : row) * job.x_row;
  int64_t at = left + (kStage == kOnceDown ? 0 : tap * pixel);
  if (kStage == kOnceDown || (at >= 0 && at + 16 <= job.row_bytes)) {
    return shifted(fetch(start + at, true), start + at);
  }
  Run run = fetch(start, false);
  int channel = int(uint(left / kItem) % uint(job.channels)) * kItem;
  LOOP (int k = 0; k < 16; k += kItem, at += kItem) {
    Address from = start + (at < 0 ? int64_t(channel) : (at < job.row_bytes ? at : job.row_bytes - pixel + channel));
    run.at[4] = kItem == 4 ? load_word(from) : load_byte(from);
    UNROLLED(n, 4) run.at[n] = kItem == 4 ? run.at[n + 1] : funnel(run.at[n], run.at[n + 1], 1U);
    channel = channel + kItem == pixel ? 0 : channel + kItem;
  }
  return run;
}

FN void once() {
  Place place = place_of(group * uint(kWarps) + uint(WARP));
  int64_t left = int64_t(place.column) * (16 * kWarp);
  int bytes = place.row < job.height ? nearby(job.row_bytes - left) : 0;
  uint inner[16], ends[16];
  float real_inner[4], real_ends[4];
  UNROLLED(k, 16) inner[k] = ends[k] = 0U;
  UNROLLED(k, 4) real_inner[k] = real_ends[k] = 0.0F;
  LOOP (int tap = -params.reach - 1; tap <= params.reach + 1 && 16 * LANE < bytes; ++tap) {
    Run run = tap_of(place.row, left + 16 * LANE, tap);
    if (tap < -params.reach || tap > params.reach) {
      UNROLLED(k, 16) ends[k] += BYTE_AT(run, k);
      UNROLLED(k, 4) real_ends[k] += REAL_AT(run, k);
    } else {
      UNROLLED(k, 16) inner[k] += BYTE_AT(run, k);
      UNROLLED(k, 4) real_inner[k] += REAL_AT(run, k);
    }
  }
  Run made;
  UNROLLED(k, 4) {
    Byte parts[4];
    UNROLLED(n, 4) parts[n] = box(inner[4 * k + n], ends[4 * k + n], params);
    made.at[k] = kItem == 4 ? floatBitsToUint(box(real_inner[k], real_ends[k], params))
                            : word_of(parts[0], parts[1], parts[2], parts[3]);
  }
  write_run(job.y + place.row * job.y_row + left, made, bytes);
}

FN void run() {
  find_job(GROUP);
  params = params_at(job.params);
  if (kStage >= kOnceAcross) once();
  LOOP (int round = 0; kStage < kOnceAcross && round < job.rounds; ++round) {
    if (kStage == kFusedAcross) fused_across(group * uint(job.rounds) + uint(round));
    if (kStage == kFusedDown) fused_down(group * uint(job.rounds) + uint(round));
  }
}

KERNEL_END;
