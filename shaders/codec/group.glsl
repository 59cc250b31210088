// Which image a group of threads has, and sums over its threads.
//
// A group works in phases: EACH_THREAD, then a barrier. Threads keep nothing from one to the next
// but the tile, so that a plain loop over them can stand in for a GPU.

Image image;
Address record, verdict;
uint group;  // of that image

FN void open_image(uint index) {
  verdict = table_address() + 16U * index;
  record = table_address() + uint(kRecordsAt) * image_count() + uint(kRecordBytes) * index;
  image = image_at(record);
}

FN void find_image(int division) {
  Address firsts = table_address() + uint(kFirstGroupsAt + 4 * division) * image_count();
  uint index = 0U;
  for (uint left = image_count(); left > 1U; left -= left / 2U) {
    if (load_word(firsts + 4U * (index + left / 2U)) <= GROUP) index += left / 2U;
  }
  group = GROUP - load_word(firsts + 4U * index);
  open_image(index);
}

FN void refuse(int reason) { store_word(verdict + uint(4 * reason), 1U); }

// A stage may ask only about the reasons of earlier ones, which no longer change.
FN bool is_refused_before(int reason) {
  uint any_reason = 0U;
  UNROLLED(k, 4) if (k < reason) any_reason |= load_word(verdict + uint(4 * k));
  return any_reason != 0U;
}

FN uint quotient(uint number, Divisor by) { return (high_product(number, by.magic) + number) >> by.shift; }
FN Quad zeros() { return quad(0U, 0U, 0U, 0U); }

// Three sums and a mark. Bytes stop counting at a mark; blocks and DC values start again from one.
FN Quad joined(Quad before, Quad after) {
  bool stops = kStage <= kCompact;
  if (stops ? before.w != 0U : after.w != 0U) return stops ? before : after;
  return quad(before.x + after.x, before.y + after.y, before.z + after.z, before.w | after.w);
}

// Of a quad for each thread at the start of the tile, and over as many again.
FN void sum_threads() {
  UNROLLED(round, 7) {
    int from = round % 2 * kGroupSize, reach = 1 << round;
    EACH_THREAD(thread) {
      Quad own = tile_quad(from + thread);
      if (thread >= reach) own = joined(tile_quad(from + thread - reach), own);
      set_tile_quad(kGroupSize - from + thread, own);
    }
    barrier();
  }
}
FN Quad sum_before(int thread) { return thread == 0 ? zeros() : tile_quad(kGroupSize + thread - 1); }

FN void store_group_sum(Address sums) {
  EACH_THREAD(thread) {
    if (thread == 0) store_quad(sums + 16U * group, sum_before(kGroupSize));
  }
}

// One group for each image.
FN void total(Address sums, uint count) {
  Quad earlier = zeros();
  LOOP (uint first = 0U; first < count; first += uint(kGroupSize)) {
    EACH_THREAD(thread) {
      uint at = first + uint(thread);
      set_tile_quad(thread, at < count ? load_changing(sums + 16U * at) : zeros());
    }
    barrier();
    sum_threads();
    EACH_THREAD(thread) {
      uint at = first + uint(thread);
      if (at < count) store_quad(sums + 16U * at, joined(earlier, sum_before(thread)));
    }
    earlier = joined(earlier, sum_before(kGroupSize));
    barrier();
  }
}
