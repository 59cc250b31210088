// A scan's bits, without the zeros that were stuffed among them and the restart markers.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "codec/decode/jpeg_markers.hpp"

namespace od::codec::cpu {

class Bits {
 public:
  explicit Bits(const uint8_t* from) : next_(from) { refill(); }

  // The first bit is the highest. All 64 are the scan's after a refill.
  [[nodiscard]] uint64_t window() const { return window_; }

  void refill() {
    uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    window_ |= __builtin_bswap64(word) >> counted_;
    next_ += (63 - counted_) / 8;
    counted_ |= 56;
  }

  // At most 56 between two refills.
  void skip(uint32_t count) {
    window_ <<= count;
    counted_ -= count;
  }

  [[nodiscard]] int64_t left_before(const uint8_t* end) const {
    return 8 * (end - next_) + counted_;
  }

 private:
  const uint8_t* next_;
  uint64_t window_ = 0;
  uint64_t counted_ = 0;  // the window's bits that come before `next_`
};

class Scan {
 public:
  explicit Scan(const SequentialJpeg& file);

  // Its restart intervals, up to a marker that is out of order.
  [[nodiscard]] int64_t intervals() const { return std::ssize(starts_) - 1; }
  // Whether the file ends in the last of those, with no marker after it.
  [[nodiscard]] bool is_cut() const { return is_cut_; }

  // A restart interval ends where the next starts. One MCU may be read past the end of the last.
  [[nodiscard]] const uint8_t* start_of(int64_t interval) const { return starts_[interval]; }

 private:
  std::unique_ptr<uint8_t[]> data_;
  std::vector<const uint8_t*> starts_;
  bool is_cut_ = false;
};

}  // namespace od::codec::cpu
