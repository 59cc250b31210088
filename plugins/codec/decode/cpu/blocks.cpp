#include "codec/decode/cpu/blocks.hpp"

#include <utility>

#include "codec/decode/cpu/dct.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/decode/cpu/blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::codec::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Values = std::array<std::array<int, Blocks::kLanes>, 64>;  // row by row

// Leaves the coefficients 0. False if a block is too large for libjpeg's own paths to agree.
HWY_INLINE bool dequantise(Blocks& blocks, Values& values) {
  const hn::CappedTag<int32_t, Blocks::kLanes> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  const hn::Rebind<int16_t, decltype(d)> shorts;
  for (size_t lane = 0; lane < Blocks::kLanes; lane += hn::Lanes(d)) {
    auto spread = hn::Zero(words);
    auto squares = spread;
    for (int at = 0; at < 64; ++at) {
      const int place = kZigzagPlaces[at];
      int16_t* given = &blocks.coefficients[place][lane];
      const auto value =
          hn::Mul(hn::PromoteTo(d, hn::LoadU(shorts, given)), hn::Set(d, blocks.quantiser[place]));
      hn::StoreU(hn::Zero(shorts), shorts, given);
      hn::StoreU(value, d, &values[at][lane]);
      const auto word = hn::BitCast(words, value);
      spread = hn::Or(spread, hn::Add(word, hn::Set(words, 2048)));
      squares = hn::Add(squares, hn::Mul(word, word));
    }
    if (!hn::AllTrue(words, hn::And(hn::Lt(spread, hn::Set(words, 4096)),
                                    hn::Lt(squares, hn::Set(words, kMostSquaredNorm + 1)))))
      return false;
  }
  return true;
}

// The compiler makes vectors of the loops over the lanes.
HWY_NOINLINE bool transform(Plane& plane) {
  Blocks& blocks = plane.waiting;
  alignas(64) Values values, rows;
  if (!dequantise(blocks, values)) return false;
  for (int column = 0; column < 8; ++column) {
    OD_EACH_LANE(lane) {
      Line line{};
      UNROLLED(row, 8) line.at[row] = values[8 * row + column][lane];
      line = inverse_dct(line, 1 << 10, 11);
      UNROLLED(row, 8) rows[8 * row + column][lane] = line.at[row];
    }
  }
  alignas(64) std::array<std::array<uint32_t, 2 * Blocks::kLanes>, 8> words;
  for (int row = 0; row < 8; ++row) {
    OD_EACH_LANE(lane) {
      Line line{};
      UNROLLED(column, 8) line.at[column] = rows[8 * row + column][lane];
      line = inverse_dct(line, (128 << 18) + (1 << 17), 18);
      std::array<uint32_t, 2> halves{};
      UNROLLED(k, 8) {
        const int low = line.at[k] < 0 ? 0 : line.at[k];
        halves[k / 4] |= static_cast<uint32_t>(low > 255 ? 255 : low) << 8 * (k % 4);
      }
      UNROLLED(k, 2) words[row][2 * lane + k] = halves[k];
    }
  }
  const int64_t pitch = plane.pitch;
  for (int lane = 0, count = std::exchange(blocks.count, 0); lane < count; ++lane) {
    uint8_t* target = blocks.targets[lane];
    UNROLLED(row, 8) std::memcpy(target + row * pitch, &words[row][2 * lane], 8);
  }
  return true;
}

// A block of each MCU in a row.
struct Slot {
  const DcCodes* dc_codes;
  const AcCodes* ac_codes;
  int* dc;
  Plane* plane;
  uint64_t first_mcu, mcus;  // whose blocks the plane needs
  uint8_t* target;           // of the first of those
  int64_t step;              // to the next
};

bool read_mcus(ScanReader& reader, std::span<Plane> planes) {
  std::array<Slot, 10> all{};
  size_t count = 0;
  for (size_t at = 0; at < planes.size(); ++at) {
    Plane& plane = planes[at];
    const int wide = reader.file.components[at].wide, tall = reader.file.components[at].tall;
    for (int own = 0; own < wide * tall; ++own) {
      Slot& slot = all[count++] = {&reader.dc_codes[at],
                                   &reader.ac_codes[reader.ac_table[at]],
                                   &reader.dc[at],
                                   &plane,
                                   0,
                                   0,
                                   nullptr,
                                   8 * wide};
      const int64_t x = own % wide, y = reader.row * tall + own / wide;
      if (y < plane.rows.first || y > plane.rows.last) continue;
      slot.first_mcu = (plane.columns.first - x + wide - 1) / wide;
      slot.mcus = (plane.columns.last - x + wide) / wide - slot.first_mcu;
      slot.target = plane.at(8 * (slot.first_mcu * wide + x), 8 * y);
    }
  }
  Bits bits = reader.bits;
  for (uint64_t mcu = 0, mcus = reader.file.mcus_across(); mcu < mcus; ++mcu) {
    if (reader.mcus_left-- == 0) {
      const uint8_t* next = reader.scan.start_of(++reader.interval);
      if (bits.left_before(next) >= 8 || reader.interval == reader.scan.intervals()) return false;
      bits = Bits(next);
      reader.dc = {};
      reader.mcus_left = reader.file.restart_interval - 1;
    }
    for (const Slot& slot : std::span(all).first(count)) {
      if (!read_dc(bits, *slot.dc_codes, *slot.dc)) return false;
      if (mcu - slot.first_mcu >= slot.mcus) {
        if (!read_ac(bits, *slot.ac_codes, [](uint64_t /*place*/, int16_t /*value*/) {}))
          return false;
        continue;
      }
      Blocks& blocks = slot.plane->waiting;
      const int lane = blocks.count++;
      const auto put = [&blocks, lane](uint64_t place, int16_t value) {
        blocks.coefficients[place][lane] = value;
      };
      put(0, static_cast<int16_t>(*slot.dc));
      if (!read_ac(bits, *slot.ac_codes, put)) return false;
      blocks.targets[lane] = slot.target + (mcu - slot.first_mcu) * slot.step;
      if (blocks.count == Blocks::kLanes && !transform(*slot.plane)) return false;
    }
    if (bits.left_before(reader.scan.start_of(reader.interval + 1)) < 0) {
      reader.has_run_out = reader.scan.is_cut() && reader.interval + 1 == reader.scan.intervals();
      return false;
    }
  }
  reader.bits = bits;
  ++reader.row;
  for (Plane& plane : planes) {
    if (plane.waiting.count != 0 && !transform(plane)) return false;
  }
  return true;
}

}  // namespace od::codec::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::codec::cpu {

HWY_EXPORT(read_mcus);

ScanReader::ScanReader(const SequentialJpeg& of, const Scan& its)
    : file(of),
      scan(its),
      bits(scan.start_of(0)),
      mcus_left(file.restarts() == 0 ? file.mcus() : file.restart_interval) {
  for (int at = 0; at < file.header.channels; ++at) {
    const auto& [own_dc, own_ac] = file.components[at].codes;
    dc_codes[at].make(own_dc);
    int& first = ac_table[at];
    while (file.components[first].codes[1].data() != own_ac.data()) ++first;
    if (first == at) ac_codes[at].make(own_ac);
  }
}

bool ScanReader::read_row(std::span<Plane> planes) {
  return HWY_DYNAMIC_DISPATCH(read_mcus)(*this, planes);
}

}  // namespace od::codec::cpu
#endif
