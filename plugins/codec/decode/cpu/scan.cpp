#include "codec/decode/cpu/scan.hpp"

#include <algorithm>
#include <bit>

#include "codec/decode/orientation.hpp"

namespace od::codec::cpu {
namespace {

static_assert(std::endian::native == std::endian::little);

// An MCU has at most 10 blocks of 64 symbols, each under 4 bytes. Bits reads two words ahead.
constexpr size_t kPadding = 10 * 64 * 4 + 16;
constexpr int kFirstRestart = 0xD0;

}  // namespace

Scan::Scan(const SequentialJpeg& file)
    : data_(std::make_unique_for_overwrite<uint8_t[]>(file.scan.size() + kPadding)),
      starts_{data_.get()} {
  const int64_t restarts = file.restarts();
  uint8_t* to = data_.get();
  for (std::string_view rest = as_text(file.scan); std::ssize(starts_) - 1 <= restarts;) {
    const size_t run = std::min(rest.find('\xFF'), rest.size());
    to = std::copy_n(reinterpret_cast<const uint8_t*>(rest.data()), run, to);
    is_cut_ = run + 1 >= rest.size();
    if (is_cut_) {
      starts_.push_back(to);
      break;
    }
    const auto marker = static_cast<uint8_t>(rest[run + 1]);
    rest.remove_prefix(run + 2);
    if (marker == 0) {
      *to++ = 0xFF;
      continue;
    }
    const int64_t interval = std::ssize(starts_) - 1;
    if (interval < restarts && marker != kFirstRestart + interval % 8) break;
    starts_.push_back(to);
  }
  std::fill_n(to, kPadding, 0);
}

}  // namespace od::codec::cpu
