// Finds the state of the Huffman decoder at the start of each piece of a scan, a thread for each.
//
// A decoder that starts in a wrong state soon falls into step with the true one. So a thread skims
// the piece before its own for a guess, and pieces are skimmed again until each is entered as the one
// before it is left. kMend does the same between groups, once.

// A state is a quad: the bit, the block's slot and the place in it, and a sum of blocks with its mark.
OD_CONSTANT int kLookupQuads = kLookupEntries / 8, kStatesQuad = kMostTables * kLookupQuads;
OD_CONSTANT int kEntriesAt = 4 * (kStatesQuad + kGroupSize), kStaleAt = kEntriesAt + 2 * kGroupSize;
OD_CONSTANT int kStaleCountAt = kStaleAt + kGroupSize;

uint scan_end;

FN uint end_of(uint interval) { return load_word(image.ends + 4U * interval); }
FN uint piece_start(int piece) { return min((group * uint(kGroupSize) + uint(piece)) << image.piece_shift, scan_end); }
FN Address piece_at(int piece) { return image.pieces + uint(kPieceBytes) * (group * uint(kGroupSize) + uint(piece)); }
FN uint component_in(uint slot) { return image.slots >> 2U * slot & 3U; }

// The first that ends after the bit, from `first` on; or one more than there are.
FN uint interval_at(uint bit, uint first) {
  if (first > image.restarts || end_of(first) > bit) return first;
  LOOP (uint left = image.restarts + 1U - first; left > 1U; left -= left / 2U) {
    if (end_of(first + left / 2U) <= bit) first += left / 2U;
  }
  return first + 1U;
}

// False if there is nothing for the group to do.
FN bool open_pieces() {
  find_image(kByPieces);
  if (is_refused_before(kOutOfStep)) return false;
  scan_end = end_of(image.restarts);
  return group == 0U || piece_start(0) < scan_end;
}

FN void load_tables(int thread) {
  UNROLLED(table, kMostTables) {
    int at = table * kLookupQuads + thread;
    if (uint(table) < 2U * image.components) set_tile_quad(at, load_quad(image.lookups + uint(16 * at)));
  }
}

// Zero for the few codes that must be searched for. Loops leave those to their outer turn.
FN uint glance(uint table, uint window) { return tile_half(int(table) * kLookupEntries + entry_index(window)); }

FN uint look_up(uint table, uint window) {
  uint entry = glance(table, window);
  return entry != 0U ? entry : search(table, window >> 16, 16U);
}

FN Quad skim(uint bit, uint slot_and_place, uint end) {
  uint slot = slot_and_place >> 8, place = slot_and_place & 255U, blocks = 0U, has_restarted = 0U;
  uint interval = interval_at(bit, 0U);
  LOOP (; bit < end;) {
    uint last = end_of(interval), limit = min(end, last);
    uint table = 2U * component_in(slot) + min(place, 1U);
    Reader reader = reader_at(bit);
    LOOP (; reader.bit < limit;) {
      Quad ahead = ahead_of(reader);
      uint stop = min(limit, reader.stop), entry = look_up(table, reader.held[0]);
      do {
        uint next_slot = slot + 1U == image.period ? 0U : slot + 1U;
        reader = past(reader, entry);
        place += advance_of(entry);
        bool is_whole = place >= 64U;
        table = is_whole ? 2U * component_in(next_slot) : table | 1U;
        entry = glance(table, reader.held[0]);
        slot = is_whole ? next_slot : slot;
        place = is_whole ? 0U : place;
        blocks += is_whole ? 1U : 0U;
      } while (reader.bit < stop && entry != 0U);
      reader = refilled(reader, ahead);
    }
    bit = min(reader.bit, last);
    if (bit < last) break;
    interval = interval_at(bit, interval + 1U);
    slot = place = 0U;
    blocks = interval * image.interval_blocks;
    has_restarted = 1U;
  }
  return quad(bit, slot << 8 | place, blocks, has_restarted);
}

FN void skim_piece(int piece) {
  set_tile_quad(kStatesQuad + piece, skim(tile[kEntriesAt + piece], tile[kEntriesAt + kGroupSize + piece], piece_start(piece + 1)));
}

FN void set_entry(int piece, Quad state) {
  tile[kEntriesAt + piece] = state.x;
  tile[kEntriesAt + kGroupSize + piece] = state.y;
}

// Each round settles at least one more piece. The stale ones go to the first threads, so that most
// warps have none.
FN void fall_into_step() {
  uint done = 0U;
  LOOP (int round = 0; round < kGroupSize; ++round) {
    EACH_THREAD(thread) {
      if (thread == 0 || piece_start(thread) == scan_end) continue;
      Quad left = tile_quad(kStatesQuad + thread - 1);
      if (left.x == tile[kEntriesAt + thread] && left.y == tile[kEntriesAt + kGroupSize + thread]) continue;
      set_entry(thread, left);
      tile[kStaleAt + int(take_number(kStaleCountAt) - done)] = uint(thread);
    }
    barrier();
    int stale = int(tile[kStaleCountAt] - done);
    if (stale == 0) return;
    done += uint(stale);
    EACH_THREAD(thread) {
      if (thread < stale) skim_piece(int(tile[kStaleAt + thread]));
    }
    barrier();
  }
}

FN void store_pieces() {
  EACH_THREAD(thread) {
    Quad state = tile_quad(kStatesQuad + thread);
    store_quad(piece_at(thread), state);
    set_tile_quad(thread, quad(state.z, 0U, 0U, state.w));
  }
  barrier();
  sum_threads();
  EACH_THREAD(thread) store_quad(piece_at(thread) + 16U, sum_before(thread));
  store_group_sum(image.block_sums);
}

FN void skim_from_guesses() {
  EACH_THREAD(thread) {
    load_tables(thread);
    if (thread == 0) tile[kStaleCountAt] = 0U;
  }
  barrier();
  EACH_THREAD(thread) {
    uint start = piece_start(thread);
    set_entry(thread, skim(start == scan_end ? start : start - min(start, 1U << image.piece_shift), 0U, start));
    skim_piece(thread);
  }
  barrier();
  fall_into_step();
  EACH_THREAD(thread) {
    Quad last = tile_quad(kStatesQuad + kGroupSize - 1);
    if (thread == 0) store_quad(image.seams + 16U * group, quad(tile[kEntriesAt], tile[kEntriesAt + kGroupSize], last.x, last.y));
  }
  store_pieces();
}

// As the first skim left the group before.
FN Quad group_entry() {
  Quad seam = group == 0U ? zeros() : load_quad(image.seams + 16U * (group - 1U));
  return quad(seam.z, seam.w, 0U, 0U);
}

FN void mend() {
  Quad entry = group_entry(), guess = load_quad(image.seams + 16U * group);
  if (guess.x == entry.x && guess.y == entry.y) return;
  EACH_THREAD(thread) {
    load_tables(thread);
    Quad state = load_changing(piece_at(thread));
    set_tile_quad(kStatesQuad + thread, state);
    set_entry((thread + 1) % kGroupSize, thread + 1 == kGroupSize ? entry : state);
    if (thread == 0) tile[kStaleCountAt] = 0U;
  }
  barrier();
  EACH_THREAD(thread) {
    if (thread == 0) skim_piece(0);
  }
  barrier();
  fall_into_step();
  store_pieces();
}
