// Reduces each image, and then maps it, in three stages. Groups count parts of an image; a group for
// each channel joins their counts, and makes its summary and table; and those are applied.
KERNEL_BEGIN

VARIANTS(kStage < kSummarise || (kStage == kSummarise && kChannels == 1))
OD_CONSTANT bool kKeepsAlpha = true;
// A histogram is counted in that many copies, so that no more than two lanes share a bank. A word has
// a field for each colour, which is emptied before it can overflow.
OD_CONSTANT int kCopies = 16, kFieldBits = 10;
OD_CONSTANT int kRoundsInField = ((1 << kFieldBits) - 1) / (16 * kGroupThreads / kCopies);
OD_CONSTANT int kOwnWords = OD_GATHER == OD_HISTOGRAM && kStage == kCount ? 256 * kCopies : 0;
#include "kit/tables.glsl"

// For each colour. Extremes are the highest rank, and the highest of its inverse; a sum is in limbs.
OD_CONSTANT int kCounters = OD_GATHER == OD_HISTOGRAM ? 256 : 4;
OD_CONSTANT int kLimbBits = 12;

FN void join(int counter, uint value) {
  if (OD_GATHER == OD_EXTREMES) {
    raise_tile(counter, value);
  } else {
    add_to_tile(counter, value);
  }
}

FN void clear_tile(int words) {
  for (int k = THREAD; k < words; k += kGroupThreads) tile[k] = 0U;
  barrier();
}

FN uint gray_at(Run run, int at) {
  if (kChannels < 3) return kItem == 4 ? gray_count(REAL_AT(run, at)) : BYTE_AT(run, at);
  if (kItem == 1) return gray_of(Rgb(BYTE_AT(run, at), BYTE_AT(run, at + 1), BYTE_AT(run, at + 2)));
  return gray_count(gray_of(RealRgb(REAL_AT(run, at), REAL_AT(run, at + 1), REAL_AT(run, at + 2))));
}

uint highest[3], lowest[3];
int64_t gray_sum;

FN void count_run(Run run, int pixels) {
  uint sum = 0U;
  UNROLLED(k, 16 / kItem) {
    if (k >= pixels) continue;
    if (OD_GATHER == OD_GRAY_MEAN) sum += gray_at(run, k * kChannels);
    UNROLLED(c, kChannels < 3 ? 1 : 3) {
      int at = k * kChannels + c;
      if (OD_GATHER == OD_HISTOGRAM) {
        int level = int(kItem == 4 ? level_of(REAL_AT(run, at)) : BYTE_AT(run, at));
        add_to_tile(kCopies * level + (THREAD & (kCopies - 1)), 1U << (kFieldBits * c));
      }
      uint rank = kItem == 4 ? rank_of(REAL_AT(run, at)) : BYTE_AT(run, at);
      highest[c] = max(highest[c], rank);
      lowest[c] = min(lowest[c], rank);
    }
  }
  gray_sum += int64_t(sum);
}

uint totals[6];  // the thread's counters of the histograms: every kGroupThreads-th

FN void empty_fields() {
  barrier();
  UNROLLED(part, 2) {
    UNROLLED(k, kCopies / 4) {
      int index = kCopies / 4 * (part * kGroupThreads + THREAD) + ((k + THREAD / 2) & (kCopies / 4 - 1));
      Quad four = tile_quad(index);
      set_tile_quad(index, quad(0U, 0U, 0U, 0U));
      UNROLLED(c, kChannels < 3 ? 1 : 3) {
        uint field = ((1U << kFieldBits) - 1U) << (kFieldBits * c);
        totals[2 * c + part] += ((four.x & field) + (four.y & field) + (four.z & field) + (four.w & field)) >> (kFieldBits * c);
      }
    }
  }
  barrier();
}

FN void count() {
  int counters = colours_in(kChannels) * kCounters;
  clear_tile(OD_GATHER == OD_HISTOGRAM ? kOwnWords : counters);
  UNROLLED(k, 6) totals[k] = 0U;
  gray_sum = 0;
  UNROLLED(c, 3) {
    highest[c] = 0U;
    lowest[c] = ~0U;
  }
  LOOP (int round = 0; round < job.rounds; ++round) {
    Piece piece = piece_of(round);
    int pixels = (piece.bytes - 4 * kWindowWords * LANE) / (kChannels * kItem);
    Run run = shifted(fetch(piece.from, pixels > 0), piece.from);
    if (pixels >= 16 / kItem) {
      count_run(run, 16);
    } else {
      count_run(run, pixels);
    }
    if (OD_GATHER == OD_HISTOGRAM && ((round + 1) % kRoundsInField == 0 || round + 1 == job.rounds)) empty_fields();
  }
  Address partial = job.scratch + kPartialsAt + 4U * group * uint(counters);
#if OD_GATHER == OD_HISTOGRAM
  UNROLLED(k, kChannels < 3 ? 2 : 6) store_word(partial + 4 * (k * kGroupThreads + THREAD), totals[k]);
#else
  UNROLLED(k, 3) {
    if (OD_GATHER == OD_GRAY_MEAN) join(k, uint(gray_sum >> (kLimbBits * k)) & (k < 2 ? 4095U : ~0U));
    if (OD_GATHER != OD_EXTREMES || k >= colours_in(kChannels)) continue;
    join(kCounters * k, highest[k]);
    join(kCounters * k + 1, ~lowest[k]);
  }
  barrier();
  for (int k = THREAD; k < counters; k += kGroupThreads) store_word(partial + 4 * k, tile[k]);
#endif
}

FN float number_of(uint rank) { return kItem == 4 ? with_rank(rank) : float(rank); }

// The tile has the counters, then the sums of each 16 of them, and then the highest level.
FN void summarise() {
  clear_tile(256 + 17);
  int counters = colours_in(job.channels) * kCounters;
  Address first = job.scratch + kPartialsAt + (OD_GATHER == OD_GRAY_MEAN ? 0 : 4 * kCounters * int(group));
  LOOP (int at = THREAD; at < job.partials * kCounters; at += 24 * kGroupThreads) {
    uint values[24];
    UNROLLED(k, 24) {
      int index = at + k * kGroupThreads;
      values[k] = index >= job.partials * kCounters
                      ? 0U : load_word(first + 4 * (index / kCounters * counters + index % kCounters));
    }
    UNROLLED(k, 24) if (values[k] != 0U) join((at + k * kGroupThreads) % kCounters, values[k]);
  }
  barrier();

  int64_t pixels = int64_t(job.x_width) * job.x_height;
  Quad joined = tile_quad(0);
  Summary summary = Summary(0U, 0U, number_of(~joined.y), number_of(joined.x), 0.0F);
  if (OD_GATHER == OD_GRAY_MEAN) {
    int64_t sum = int64_t(joined.x) + (int64_t(joined.y) << kLimbBits) + (int64_t(joined.z) << (2 * kLimbBits));
    summary.mean = gray_mean(sum, pixels, kItem == 4);
  }
  if (OD_GATHER == OD_HISTOGRAM) {
    for (int level = THREAD; level < 256; level += kGroupThreads) {
      add_to_tile(256 + level / 16, tile[level]);
      if (tile[level] != 0U) raise_tile(256 + 16, uint(level));
    }
    barrier();
    summary.below_highest = uint(pixels) - tile[tile_quad((256 + 16) / 4).x];
  }
  if (THREAD >= 64) return;
  if (THREAD < 3) {
    float value = THREAD == 0 ? summary.low : (THREAD == 1 ? summary.high : summary.mean);
    store_word(job.scratch + kSummariesAt + 16U * group + 4 * THREAD, floatBitsToUint(value));
  }
  if (kItem == 4 && OD_GATHER != OD_HISTOGRAM) return;
  if (OD_GATHER == OD_HISTOGRAM) {
    for (int k = 0; k < THREAD / 4; ++k) summary.below += tile[256 + k];
    for (int k = THREAD / 4 * 16; k < 4 * THREAD; ++k) summary.below += tile[k];
  }
  Params params = params_at(job.params);
  uint entries = 0U;
  UNROLLED(k, 4) {
    entries |= map(Byte(4 * THREAD + k), summary, params) << (8 * k);
    summary.below += tile[4 * THREAD + k];
  }
  store_word(job.scratch + 256U * group + 4 * THREAD, entries);
}

FN Run transform(Run run) {
#if OD_GATHER != OD_HISTOGRAM
  if (kItem == 4) {
    Params params = params_at(job.params);
    UNROLLED(k, kWindowWords) {
      if (is_kept(k % kChannels)) continue;
      int at = 4 * (k % kChannels);
      Summary summary = Summary(0U, 0U, uintBitsToFloat(tile[at]), uintBitsToFloat(tile[at + 1]),
                                uintBitsToFloat(tile[at + 2]));
      run.at[k] = floatBitsToUint(map(REAL_AT(run, k), summary, params));
    }
    return run;
  }
#endif
  return looked_up(run);
}

FN void run() {
  // Counting goes backwards, so the images that are mapped first are still in the cache.
  find_job(kStage == kCount ? last_group() - GROUP : GROUP);
  if (kStage == kCount) count();
  if (kStage == kSummarise) summarise();
  if (kStage != kApply) return;
  bool has_tables = kItem == 1 || OD_GATHER == OD_HISTOGRAM;
  for (int k = THREAD; k < (has_tables ? 64 : 4) * colours_in(kChannels); k += kGroupThreads) {
    if (has_tables || k % 4 < 3) tile[k] = load_word(job.scratch + ((has_tables ? 0 : kSummariesAt) + 4 * k));
  }
  barrier();
  MAP_PIECES(transform)
}

KERNEL_END;
