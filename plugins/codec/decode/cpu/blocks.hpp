// From a scan's bits to the samples of its components.
#pragma once

#include "codec/decode/cpu/codes.hpp"
#include "codec/decode/cpu/plane.hpp"

namespace od::codec::cpu {

// How far a scan has been read. The file must outlast it.
struct ScanReader {
  ScanReader(const SequentialJpeg& of, const Scan& its);

  // Reads the next row of MCUs, and gives the planes the samples that they need of it. False if it
  // is damaged, or has coefficients that no pixels give.
  bool read_row(std::span<Plane> planes);

  const SequentialJpeg& file;
  const Scan& scan;
  std::array<DcCodes, 3> dc_codes;
  std::array<AcCodes, 3> ac_codes;
  std::array<int, 3> ac_table{};  // components that share one share its place in the cache

  Bits bits;
  std::array<int, 3> dc{};
  int64_t row = 0, interval = 0, mcus_left;
  bool has_run_out = false;  // a row needed bits from past the end of the file
};

}  // namespace od::codec::cpu
