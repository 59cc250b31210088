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
  for (std::string_view rest = as_text(file.scan); !is_whole_;) {
    const size_t run = rest.find('\xFF');
    if (run == std::string_view::npos || run + 1 == rest.size()) return;
    std::memcpy(to, rest.data(), run + 1);
    const auto marker = static_cast<uint8_t>(rest[run + 1]);
    rest.remove_prefix(run + 2);
    to += run + (marker == 0 ? 1 : 0);
    if (marker == 0) continue;
    const int64_t interval = std::ssize(starts_) - 1;
    if (interval < restarts && marker != kFirstRestart + interval % 8) return;
    starts_.push_back(to);
    is_whole_ = interval == restarts;
  }
  std::fill_n(to, kPadding, 0);
}

}  // namespace od::codec::cpu
