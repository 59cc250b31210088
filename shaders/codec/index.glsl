// Reads each piece from its true state. That finds all damage, whatever the box, and notes where each
// block's AC values start.
//
// An entry of the index has the block's first bit. Then come its DC value since the piece began, in
// 16 bits; whether a restart came between; and the bits of the DC symbol.

// Returns the sums of each component's DC values, and whether they restarted. It trusts no skim, since
// a driver may cut long loops short: the piece must be left in the state `left`, at `next_block`.
FN Quad index_piece(Quad entered, uint block, Quad left, uint next_block) {
  uint end = left.x;
  uint bit = entered.x, place = entered.y & 255U, slot = block % image.mcu_blocks;
  uint interval = interval_at(bit, 0U);
  Quad sums = zeros();
  bool is_damaged = bit == 0U && interval != 0U;
  LOOP (; bit < end;) {
    uint last = end_of(interval), limit = min(end, last), component = component_in(slot);
    uint wanted = min((interval + 1U) * image.interval_blocks, image.blocks);
    Reader reader = reader_at(bit);
    LOOP (; reader.bit < limit && block < wanted;) {
      Quad ahead = ahead_of(reader);
      uint stop = min(limit, reader.stop), entry = look_up(2U * component + min(place, 1U), reader.held[0]);
      do {
        if (place == 0U) {
          uint change = uint(value_of(reader.held[0], entry));
          sums.x += component == 0U ? change : 0U;
          sums.y += component == 1U ? change : 0U;
          sums.z += component == 2U ? change : 0U;
          uint dc = component == 0U ? sums.x : (component == 1U ? sums.y : sums.z);
          uint at = block - image.first_indexed;
          if (at < image.indexed) store_pair(image.index + 8U * at, reader.bit, (dc & 0xFFFFU) | sums.w << 16 | entry << 27);
        }
        reader = past(reader, entry);
        place += advance_of(entry);
        if (place >= 64U) {
          if (overruns(entry, place)) is_damaged = true;
          place = 0U;
          ++block;
          slot = slot + 1U == image.mcu_blocks ? 0U : slot + 1U;
          component = component_in(slot);
        }
        entry = glance(2U * component + min(place, 1U), reader.held[0]);
      } while (reader.bit < stop && entry != 0U && block < wanted);
      reader = refilled(reader, ahead);
    }
    bool is_done = block >= wanted;
    if (last > end) {
      // What follows an interval's last block is padding, whatever the skim made of it.
      bit = is_done ? end : reader.bit;
      if (is_done) place = left.y & 255U;
      if (is_done) block = max(next_block, wanted);
      break;
    }
    uint next = interval_at(last, interval + 1U);
    if (!is_done || reader.bit > last || next != interval + 1U) is_damaged = true;
    interval = next;
    bit = last;
    slot = place = 0U;
    block = interval * image.interval_blocks;
    sums = quad(0U, 0U, 0U, 1U);
  }
  if (bit != end || place != (left.y & 255U) || block != next_block) refuse(kOutOfStep);
  if (is_damaged) refuse(kDamaged);
  return sums;
}

FN void index_pieces() {
  EACH_THREAD(thread) load_tables(thread);
  barrier();
  EACH_THREAD(thread) {
    Quad entered = thread == 0 ? group_entry() : load_quad(piece_at(thread - 1)), left = load_quad(piece_at(thread));
    Quad blocks = joined(load_quad(image.block_sums + 16U * group), load_quad(piece_at(thread) + 16U));
    bool is_there = piece_start(thread) < scan_end || (group == 0U && thread == 0);
    uint next_block = joined(blocks, quad(left.z, 0U, 0U, left.w)).x;
    set_tile_quad(kStatesQuad + thread, is_there ? index_piece(entered, blocks.x, left, next_block) : zeros());
    if (is_there && left.x < piece_start(thread + 1)) refuse(kOutOfStep);
    if (thread + 1 < kGroupSize || piece_start(kGroupSize) == scan_end) continue;
    Quad seam = load_quad(image.seams + 16U * group);
    if (seam.z != left.x || seam.w != left.y) refuse(kOutOfStep);
  }
  barrier();
  EACH_THREAD(thread) set_tile_quad(thread, tile_quad(kStatesQuad + thread));
  barrier();
  sum_threads();
  EACH_THREAD(thread) store_quad(piece_at(thread) + 32U, sum_before(thread));
  store_group_sum(image.dc_sums);
}
