// Takes the stuffed zeros and the restart markers out of a scan, and finds its end: any other
// marker, or the end of the file.

// One thread's 32 bytes, with masks of the data and of the restart markers among them.
struct Stretch {
  uint words[8];
  uint data, markers;
  bool ends;
};

FN uint lowest_bits(int count) { return count >= 32 ? ~0U : (1U << max(count, 0)) - 1U; }

// Stretches are aligned, so the first may start before the scan.
FN int stretch_start(int thread) { return int(group) * kChunkBytes + 32 * thread - int(uint(image.raw) & 15U); }

FN Stretch stretch_at(int start) {
  Stretch stretch;
  int left = int(image.raw_bytes) - start;
  Address at = image.raw + Address(int64_t(start));
  UNROLLED(k, 2) {
    Quad some = 16 * k < left ? load_quad(at + uint(16 * k)) : zeros();
    stretch.words[4 * k] = some.x;
    stretch.words[4 * k + 1] = some.y;
    stretch.words[4 * k + 2] = some.z;
    stretch.words[4 * k + 3] = some.w;
  }
  uint full = 0U, zero = 0U, restart = 0U;
  UNROLLED(k, 32) {
    uint value = byte_of(stretch.words[k / 4], k % 4);
    if (value == 0xFFU) full |= 1U << k;
    if (value == 0U) zero |= 1U << k;
    if ((value & 0xF8U) == 0xD0U) restart |= 1U << k;
  }
  uint inside = lowest_bits(left) & ~lowest_bits(-start);
  uint before = start > 0 && left > 0 ? load_byte(at - 1U) : 0U;
  uint after = left > 32 ? load_byte(at + 32U) : 0xFFU;
  full &= inside;
  uint stuffed = full & ((zero & inside) >> 1 | (after == 0U ? 1U << 31 : 0U));
  uint markers = full & ((restart & inside) >> 1 | ((after & 0xF8U) == 0xD0U ? 1U << 31 : 0U));
  uint stops = (full & ~stuffed & ~markers) | ~lowest_bits(left);
  uint counted = ~stops & (stops - 1U);
  stretch.data = counted & inside & ~markers & ~(full << 1 | (before == 0xFFU ? 1U : 0U));
  stretch.markers = counted & markers;
  stretch.ends = stops != 0U;
  return stretch;
}

FN void sum_stretches() {
  EACH_THREAD(thread) {
    Stretch stretch = stretch_at(stretch_start(thread));
    set_tile_quad(thread, quad(count_bits(stretch.data), count_bits(stretch.markers), 0U, stretch.ends ? 1U : 0U));
    tile[8 * kGroupSize + thread] = stretch.data;
    tile[9 * kGroupSize + thread] = stretch.markers;
  }
  barrier();
  sum_threads();
}

FN void count_bytes() {
  sum_stretches();
  store_group_sum(image.chunk_sums);
}

// The word at each end of a stretch's data may be a neighbour's too.
FN void store_data(int start, uint data, uint first) {
  uint low = (first + 3U) & ~3U, high = (first + count_bits(data)) & ~3U, word = 0U;
  UNROLLED(part, 2) {
    if ((data >> 16 * part & 0xFFFFU) == 0U) continue;
    Quad some = load_quad(image.raw + Address(int64_t(start + 16 * part)));
    UNROLLED(k, 16) {
      if ((data >> (16 * part + k) & 1U) == 0U) continue;
      word = word << 8 | byte_of(k < 4 ? some.x : (k < 8 ? some.y : (k < 12 ? some.z : some.w)), k % 4);
      if (first < low || first >= high) {
        store_byte(image.scan + (first ^ 3U), word);
      } else if ((first & 3U) == 3U) {
        store_word(image.scan + (first - 3U), word);
      }
      ++first;
    }
  }
}

// Markers beyond those that the image needs are ignored, as is the data after them.
FN void compact() {
  Quad earlier = load_quad(image.chunk_sums + 16U * group);
  if (earlier.w != 0U) return;
  sum_stretches();
  EACH_THREAD(thread) {
    Quad before = joined(earlier, sum_before(thread));
    if (before.w != 0U) continue;
    int start = stretch_start(thread);
    uint data = tile[8 * kGroupSize + thread], number = before.y;
    store_data(start, data, before.x);
    LOOP (uint left = tile[9 * kGroupSize + thread]; left != 0U && number <= image.restarts; left &= left - 1U) {
      uint below = ~left & (left - 1U);
      store_word(image.ends + 4U * number, 8U * (before.x + count_bits(data & below)));
      uint code = load_byte(image.raw + uint(start + int(count_bits(below)) + 1));
      if (number < image.restarts && (code & 7U) != (number & 7U)) refuse(kOddMarkers);
      ++number;
    }
    if (sum_before(thread + 1).w == 0U) continue;
    if (number < image.restarts) refuse(kOddMarkers);
    if (number == image.restarts) store_word(image.ends + 4U * number, 8U * (before.x + count_bits(data)));
  }
}
