#include "codec/decode/cpu/codes.hpp"

namespace od::codec::cpu {
namespace {

constexpr Symbol kUnknownSymbol(0, Symbol::kUnknown, 0);

// A value whose first bit is 0 is negative.
Symbol symbol_for(uint32_t code, uint32_t length, uint8_t run_and_size, bool is_negative,
                  bool is_dc) {
  const uint32_t size = run_and_size & 15, run = run_and_size >> 4;
  return {length + size, !is_dc && size == 0 && run != 15 ? Symbol::kEnd : run + 1,
          (is_negative ? 1 - (1U << size) : 0) - (code << size)};
}

// A symbol's code, and the sign of its value if it has one.
struct Prefix {
  uint32_t code;
  int length;
  Symbol symbol = kUnknownSymbol;
};

// Gives the step to all indices of that width that start with the prefix.
void fill(Step* steps, int width, const Prefix& prefix, Step step) {
  const int free = width - prefix.length;
  std::fill_n(steps + (prefix.code << free), 1 << free, step);
}

}  // namespace

template <bool kIsDc>
void Codes<kIsDc>::make(Bytes codes) {
  codes_ = codes;
  steps_.fill(Step(kUnknownSymbol));
  std::array<Prefix, 2 * 256> found;
  size_t count = 0;
  uint32_t code = 0, rank = 0;
  for (int length = 1; length <= kWidth; ++length, code *= 2) {
    long_code_ = code;
    long_symbol_ = rank;
    for (const uint32_t end = code + codes[length - 1]; code < end; ++code) {
      const uint8_t symbol = codes[16 + rank++];
      if ((symbol & 15) == 0) {
        found[count++] = {code, length, symbol_for(code, length, symbol, false, kIsDc)};
        continue;
      }
      for (uint32_t sign = 0; sign < 2 && length < kWidth; ++sign) {
        found[count++] = {2 * code + sign, length + 1,
                          symbol_for(code, length, symbol, sign == 0, kIsDc)};
      }
    }
  }
  const std::span prefixes = std::span(found).first(count);
  for (const Prefix& prefix : prefixes) {
    const Symbol first = prefix.symbol;
    fill(steps_.data(), kWidth, prefix, Step(first));
    const int left = kWidth - static_cast<int>(first.bits());
    if (kIsDc || left <= 0 || first.advance() == Symbol::kEnd) continue;
    // Each of the first symbol's values, followed by each second that fits.
    const uint32_t values = 1U << (first.bits() - prefix.length);
    for (const Prefix& next : prefixes) {
      if (next.length > left + 1) break;
      if (next.length > left) continue;
      const Symbol second = next.symbol;
      for (uint32_t read = prefix.code * values; read < (prefix.code + 1) * values; ++read) {
        const Symbol both(first.bits() + second.bits(), first.advance() + second.advance(),
                          second.bias() - (read << second.bits()));
        fill(&steps_[read << left], left, next, {first, both});
      }
    }
  }
}

template <bool kIsDc>
Symbol Codes<kIsDc>::search(uint64_t window) const {
  uint32_t first_code = long_code_, first_symbol = long_symbol_;
  for (int length = kWidth; length <= 16; ++length) {
    const auto code = static_cast<uint32_t>(window >> (64 - length));
    const uint32_t count = codes_[length - 1];
    if (code - first_code < count) {
      const bool is_negative = (window << length >> 63) == 0;
      return symbol_for(code, length, codes_[16 + first_symbol + code - first_code], is_negative,
                        kIsDc);
    }
    first_code = 2 * (first_code + count);
    first_symbol += count;
  }
  return kUnknownSymbol;
}

template class Codes<true>;
template class Codes<false>;

}  // namespace od::codec::cpu
