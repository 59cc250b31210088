// Huffman tables, and the reading of a scan's bits.
//
// An entry of a table says how many bits a symbol takes with its value, how many of those are the
// value, and how far it moves in the block. A code that does not exist overruns the block.

FN uint bits_of(uint entry) { return entry & 31U; }
FN uint size_of(uint entry) { return entry >> 5 & 15U; }
FN uint advance_of(uint entry) { return entry >> 9; }
FN bool overruns(uint entry, uint place) { return place > 64U && size_of(entry) != 0U; }

// From the codes as the file has them, and 16 bits of the scan. Zero if it takes more than `known`.
FN uint search(uint table, uint bits, uint known) {
  Address codes = record + (uint(kCodesAt) + uint(kCodeBytes) * table);
  uint first_code = 0U, first_symbol = 0U;
  LOOP (uint width = 1U; width <= known; ++width) {
    uint count = load_byte(codes + (width - 1U)), rank = (bits >> (16U - width)) - first_code;
    if (rank < count) {
      uint symbol = load_byte(codes + (16U + ((first_symbol + rank) & 255U)));
      uint size = symbol & 15U, run = symbol >> 4;
      uint advance = table % 2U == 0U ? 1U : (size == 0U && run != 15U ? 64U : run + 1U);
      return (width + size) | size << 5 | advance << 9;
    }
    first_code = 2U * (first_code + count);
    first_symbol += count;
  }
  return known == 16U ? 1U | 1U << 5 | 127U << 9 : 0U;
}

// Longer codes are larger numbers. So a table goes by 9 bits, its last sixteenth by 12, and the
// last sixteenth of that by all 16, which leaves few codes to search for.
OD_CONSTANT int kMiddleEntries = 480, kLongEntries = 720, kUsedEntries = 976;

FN int entry_index(uint window) {
  return max(int(window >> 23), max(int(window >> 20) + (kMiddleEntries - 0xF00), int(window >> 16) + (kLongEntries - 0xFF00)));
}

FN uint entry_for(uint table, int index) {
  if (index >= kUsedEntries) return 0U;
  int known = index < kMiddleEntries ? 9 : (index < kLongEntries ? 12 : 16);
  int code = index < kMiddleEntries ? index : (index < kLongEntries ? index - kMiddleEntries + 0xF00 : index - kLongEntries + 0xFF00);
  return search(table, uint(code << (16 - known)), uint(known));
}

// Each group makes a quarter of a table.
FN void make_table(uint table, int quarter) {
  if (table >= 2U * image.components) return;
  EACH_THREAD(thread) {
    int word = quarter * kGroupSize + thread;
    store_word(image.lookups + (uint(2 * kLookupEntries) * table + uint(4 * word)),
               entry_for(table, 2 * word) | entry_for(table, 2 * word + 1) << 16);
  }
}

// Holds 128 bits or more, from `bit` on, and is refilled once it passes `stop`. So a warp's threads
// all load together, and long before they need it. It reads up to kScanPadding bytes past the data.
struct Reader {
  uint bit, stop;
  uint held[5];
  uint carried;
};

FN Reader shifted(Reader reader, uint bits) {
  UNROLLED(k, 5) reader.held[k] = shifted_left(reader.held[k], k < 4 ? reader.held[(k + 1) % 5] : 0U, bits);
  return reader;
}

FN Reader reader_at(uint bit) {
  Reader reader;
  reader.bit = bit;
  reader.stop = ((bit + 32U) & ~127U) + 96U;
  UNROLLED(k, 5) reader.held[k] = load_word(image.scan + 4U * (bit >> 5) + uint(4 * k));
  reader.carried = load_word(image.scan + (reader.stop >> 3));
  return shifted(reader, bit);
}

FN Quad ahead_of(Reader reader) { return load_quad(image.scan + 4U + (reader.stop >> 3)); }

FN Reader refilled(Reader reader, Quad ahead) {
  if (reader.bit < reader.stop) return reader;
  reader.held[0] = reader.carried;
  reader.held[1] = ahead.x;
  reader.held[2] = ahead.y;
  reader.held[3] = ahead.z;
  reader.held[4] = reader.carried = ahead.w;
  reader.stop += 128U;
  return shifted(reader, reader.bit);
}

FN Reader past(Reader reader, uint entry) {
  reader.bit += bits_of(entry);
  return shifted(reader, entry);
}

// A value whose first bit is 0 is negative.
FN int value_of(uint window, uint entry) {
  uint size = size_of(entry), bits = window << (bits_of(entry) - size);
  int negative = ~int(bits) >> 31;
  return (int((bits ^ uint(negative)) >> 1 >> (31U - size)) ^ negative) - negative;
}
