// Decodes and transforms the blocks that the output needs, a thread for each.

FN int low_half(uint word) { return int(word << 16) >> 16; }

// Into the thread's column of the tile, in zigzag order.
FN void read_coefficients(int thread, uint component, uint block) {
  Address at = image.index + 8U * (block - image.first_indexed);
  uint bit = load_word(at), note = load_word(at + 4U), piece = bit >> image.piece_shift;
  Quad before = joined(load_quad(image.dc_sums + 16U * (piece / uint(kGroupSize))), load_quad(image.pieces + (uint(kPieceBytes) * piece + 32U)));
  uint dc = component == 0U ? before.x : (component == 1U ? before.y : before.z);
  tile[thread] = (note + ((note >> 16 & 1U) == 0U ? dc : 0U)) & 0xFFFFU;
  UNROLLED(k, 31) tile[(k + 1) * kGroupSize + thread] = 0U;

  uint table = 2U * component + 1U;
  Address lookup = image.lookups + uint(2 * kLookupEntries) * table;
  bit += note >> 27;
  Address words = image.scan + 4U * (bit >> 5);
  uint high = load_word(words), low = load_word(words + 4U);
  LOOP (uint place = 0U; place < 63U;) {
    uint window = shifted_left(high, low, bit), entry = load_half(lookup + uint(2 * entry_index(window)));
    if (entry == 0U) entry = search(table, window >> 16, 16U);
    place += advance_of(entry);
    if (place > 63U) break;
    bit = (bit & 31U) + bits_of(entry);
    if (bit >= 32U) {
      words += 4U;
      high = low;
      low = load_word(words + 4U);
    }
    fill_tile_half(int(place >> 1) * kGroupSize + thread, int(place & 1U), uint(value_of(window, entry)));
  }
}

FN Byte held(int value) { return uint(clamp(value, 0, 255)); }

FN void transform(int thread, uint component, Address to, uint pitch) {
  int values[64];
  uint spread = 0U, squares = 0U;
  UNROLLED(k, 8) {
    Quad steps = load_quad(record + (uint(kQuantisersAt + 16 * k) + 128U * component));
    UNROLLED(n, 4) {
      uint two = tile[(4 * k + n) * kGroupSize + thread];
      uint step_pair = n == 0 ? steps.x : (n == 1 ? steps.y : (n == 2 ? steps.z : steps.w));
      int first = low_half(two) * int(step_pair & 0xFFFFU), second = (int(two) >> 16) * int(step_pair >> 16);
      values[8 * k + 2 * n] = first;
      values[8 * k + 2 * n + 1] = second;
      spread |= (uint(first) + 2048U) | (uint(second) + 2048U);
      squares += uint(first) * uint(first) + uint(second) * uint(second);
    }
  }
  if (spread >= 4096U || squares > kMostSquaredNorm) {
    refuse(kTooLarge);
    return;
  }
  Line rows[8];
  UNROLLED(column, 8) {
    Line line;
    UNROLLED(row, 8) line.at[row] = values[zigzag_place(row, column)];
    line = inverse_dct(line, 1 << 10, 11);
    UNROLLED(row, 8) rows[row].at[column] = line.at[row];
  }
  UNROLLED(row, 8) {
    Line y = inverse_dct(rows[row], (128 << 18) + (1 << 17), 18);
    store_pair(to + uint(row) * pitch, word_of(held(y.at[0]), held(y.at[1]), held(y.at[2]), held(y.at[3])),
               word_of(held(y.at[4]), held(y.at[5]), held(y.at[6]), held(y.at[7])));
  }
}

FN Plane plane_of(uint component) { return plane_at(record + (uint(kPlanesAt) + uint(kPlaneBytes) * component)); }

// The blocks go by component, so that a warp's take about as long.
FN void decode_blocks() {
  if (is_refused_before(kTooLarge)) return;
  EACH_THREAD(thread) {
    uint number = group * uint(kGroupSize) + uint(thread);
    if (number >= image.needed) continue;
    uint component = number < plane_of(1U).first_needed ? 0U : (number < plane_of(2U).first_needed ? 1U : 2U);
    Plane plane = plane_of(component);
    number -= plane.first_needed;
    uint row = quotient(number, plane.across), column = number - row * plane.across.divisor;
    uint x = plane.left + column, y = plane.top + row, pitch = 8U * plane.across.divisor;
    uint mcu = (y >> plane.y_shift) * image.mcus_across + (x >> plane.x_shift);
    uint slot = plane.first_slot + ((y & plane.y_shift) << plane.x_shift) + (x & plane.x_shift);
    read_coefficients(thread, component, mcu * image.mcu_blocks + slot);
    transform(thread, component, plane.samples + 8U * (row * pitch + column), pitch);
  }
}
