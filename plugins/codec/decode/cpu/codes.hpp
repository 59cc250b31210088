// Huffman tables that read two symbols at once, and the reading of a block with them.
#pragma once

#include <algorithm>

#include "codec/decode/cpu/scan.hpp"

namespace od::codec::cpu {

// A symbol and its value: the low 16 bits of all that has been read up to its end, plus a bias.
class Symbol {
 public:
  // The places that the end of a block advances by, and a code that is not known.
  static constexpr uint32_t kEnd = 128, kUnknown = 255;

  explicit constexpr Symbol(uint32_t word) : word_(word) {}
  constexpr Symbol(uint32_t bits, uint32_t advance, uint32_t bias)
      : word_(bits | advance << 8 | bias << 16) {}

  [[nodiscard]] uint32_t word() const { return word_; }
  [[nodiscard]] uint32_t bits() const { return word_ & 63; }
  [[nodiscard]] uint32_t advance() const { return word_ >> 8 & 255; }
  [[nodiscard]] uint32_t bias() const { return word_ >> 16; }
  [[nodiscard]] int16_t value(uint64_t window) const {
    return static_cast<int16_t>((window >> (-word_ & 63)) + bias());
  }

 private:
  uint32_t word_;
};

// Two symbols, of which the last counts its bits and places from the start of the first. A lone
// symbol is both.
class Step {
 public:
  Step() = default;
  explicit Step(Symbol alone) : Step(alone, alone) {}
  Step(Symbol first, Symbol last) : words_(uint64_t{first.word()} << 32 | last.word()) {}

  [[nodiscard]] Symbol first() const { return Symbol(static_cast<uint32_t>(words_ >> 32)); }
  [[nodiscard]] Symbol last() const { return Symbol(static_cast<uint32_t>(words_)); }

 private:
  uint64_t words_;
};

template <bool kIsDc>
class Codes {
 public:
  // From a table as the file has it, which must outlast this.
  void make(Bytes codes);

  // Knows the symbols whose code and sign lie within the first bits.
  [[nodiscard]] Step look_up(uint64_t window) const { return steps_[window >> (64 - kWidth)]; }

  // Knows each of the other symbols that has a code.
  [[nodiscard]] Symbol search(uint64_t window) const;

 private:
  static constexpr int kWidth = kIsDc ? 8 : 11;

  Bytes codes_;
  uint32_t long_code_ = 0, long_symbol_ = 0;  // the first that the table lacks, or may lack
  std::array<Step, 1 << kWidth> steps_;
};

using DcCodes = Codes<true>;
using AcCodes = Codes<false>;

// Adds the block's difference to `dc`. These return false for damage.
[[gnu::always_inline]] inline bool read_dc(Bits& bits, const DcCodes& codes, int& dc) {
  Symbol symbol = codes.look_up(bits.window()).last();
  bits.refill();
  if (symbol.advance() == Symbol::kUnknown) [[unlikely]] {
    symbol = codes.search(bits.window());
    if (symbol.advance() == Symbol::kUnknown) return false;
  }
  dc += symbol.value(bits.window());
  bits.skip(symbol.bits());
  return dc == static_cast<int16_t>(dc);
}

// Calls put(place, value) for the values that are not 0 and some others. A place is in zigzag
// order, and 64 stands for none.
template <class Put>
[[gnu::always_inline]] inline bool read_ac(Bits& bits, const AcCodes& codes, const Put& put) {
  constexpr uint64_t kLast = 63, kNone = 64;
  uint64_t place = 0;
  Step step = codes.look_up(bits.window());
  bits.refill();
  while (true) {
    while (place + step.last().advance() < kLast) {
      const Symbol first = step.first(), last = step.last();
      const uint64_t window = bits.window();
      // The loads come first, since on some systems they wait for the addresses of earlier stores.
      bits.skip(last.bits());
      step = codes.look_up(bits.window());
      bits.refill();
      put(place + first.advance(), first.value(window));
      place += last.advance();
      put(place, last.value(window));
    }
    if (step.last().advance() != Symbol::kUnknown) [[likely]]
      break;
    step = Step(codes.search(bits.window()));
    if (step.last().advance() == Symbol::kUnknown) return false;
  }
  // A block that is full has no symbol for its end, so the second may be the next block's.
  const Symbol first = step.first();
  const uint32_t takes_both = place + first.advance() < kLast ? ~0U : 0;
  const Symbol last(first.word() ^ ((first.word() ^ step.last().word()) & takes_both));
  const uint64_t end = place + last.advance();
  put(std::min(place + first.advance(), kNone), first.value(bits.window()));
  put(std::min(end, kNone), last.value(bits.window()));
  bits.skip(last.bits());
  return end < kNone || end >= Symbol::kEnd;
}

}  // namespace od::codec::cpu
