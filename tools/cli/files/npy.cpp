#include "files/npy.hpp"

#include <algorithm>

#include "files/npy_header.hpp"

namespace od::cli {
namespace {

constexpr size_t kVersionEnd = kNpyMagic.size() + 2;
constexpr size_t kLargestHeader = size_t{1} << 20;

std::string_view header_bytes(InputFile& file, size_t offset, size_t count) {
  const std::string_view bytes = file.first(offset + count);
  if (bytes.size() < offset + count) fail(OD_ERROR_DATA, "the .npy header is truncated");
  return bytes.substr(offset);
}

// The size of the field that holds the header's length.
size_t read_version(InputFile& file) {
  const std::string_view version = header_bytes(file, kNpyMagic.size(), 2);
  const int major = static_cast<uint8_t>(version[0]);
  const int minor = static_cast<uint8_t>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    fail(OD_ERROR_DATA, "the .npy version is ", major, ".", minor, "; expected 1.0, 2.0 or 3.0");
  }
  return major == 1 ? 2 : 4;
}

size_t little_endian(std::string_view bytes) {
  size_t value = 0;
  for (size_t at = bytes.size(); at-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[at]);
  return value;
}

void make_native(std::span<char> data, const NpyHeader& header) {
  const DLDataType dtype = header.shape.dtype;
  // NumPy reads any byte but 0 as true, and kernels may count on 0 and 1.
  if (dtype.code == kDLBool) {
    for (char& byte : data) byte = byte != 0 ? 1 : 0;
  }
  const auto word = static_cast<size_t>(item_size(dtype) / (dtype.code == kDLComplex ? 2 : 1));
  if (!header.is_swapped || word == 1) return;
  for (size_t at = 0; at < data.size(); at += word) std::ranges::reverse(data.subspan(at, word));
}

}  // namespace

Tensor read_npy(InputFile file) {
  const size_t field = read_version(file);
  const size_t length = little_endian(header_bytes(file, kVersionEnd, field));
  if (length > kLargestHeader) {
    fail(OD_ERROR_DATA, "the .npy header claims ", length, " bytes, over the limit of ",
         kLargestHeader);
  }
  const NpyHeader header = parse_npy_header(header_bytes(file, kVersionEnd + field, length));
  const size_t offset = kVersionEnd + field + length;
  const size_t present = file.first(offset + header.data_bytes).size() - offset;
  if (present < header.data_bytes) {
    fail(OD_ERROR_DATA, "the file is truncated: ", name_of(header.shape.dtype), " of shape ",
         shape_text(header.shape.extents()), " takes ", header.data_bytes, " bytes, and it has ",
         present);
  }
  make_native(file.bytes().subspan(offset, header.data_bytes), header);
  return std::move(file).into_tensor(offset, header.shape, header.fortran_order);
}

std::string npy_preamble(const Shape& shape) {
  constexpr size_t kAlignment = 64;
  if (!npy_holds(shape.dtype)) {
    fail(OD_ERROR_TYPE, "the result has dtype ", name_of(shape.dtype),
         ", which .npy cannot hold; end the chain with \"| core.cast dtype=float32\"");
  }
  std::string header = format_npy_header(shape);
  header.append(kAlignment - 1 - (kVersionEnd + 2 + header.size()) % kAlignment, ' ');
  header += '\n';
  return text(kNpyMagic, '\1', '\0', static_cast<char>(header.size() & 0xFF),
              static_cast<char>(header.size() >> 8), header);
}

}  // namespace od::cli
