#include "files/npy_header.hpp"

#include <bit>
#include <charconv>
#include <set>

namespace od::cli {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

// NumPy's name for the dtype, such as "f4"; empty if it has none.
std::string type_code(DLDataType dtype) {
  if (bit_of(dtype) == OD_OTHER_DTYPE) return {};
  switch (dtype.code) {
    case kDLBool: return "b1";
    case kDLInt: return text('i', item_size(dtype));
    case kDLUInt: return text('u', item_size(dtype));
    case kDLFloat: return text('f', item_size(dtype));
    case kDLComplex: return text('c', item_size(dtype));
    default: return {};
  }
}

[[noreturn]] void refuse_dtype(const std::string& what) {
  fail(OD_ERROR_DATA, "the array has ", what,
       "; expected bool, integers, float16 to float64, complex64 or complex128");
}

DLDataType dtype_from(std::string_view code) {
  for (const NamedDtype& known : kDtypes) {
    if (!code.empty() && type_code(known.dtype) == code) return known.dtype;
  }
  if (code.starts_with('O')) refuse_dtype("the object dtype, whose elements are pickled");
  if (code.starts_with('S') || code.starts_with('U')) refuse_dtype("a string dtype");
  if (code.starts_with('V')) refuse_dtype("a structured or void dtype");
  if (code.starts_with('M') || code.starts_with('m')) refuse_dtype("a date or time dtype");
  std::string shown(code.substr(0, 16));
  std::erase_if(shown, [](char c) { return c < ' ' || c > '~'; });
  refuse_dtype(text("dtype '", shown, "'"));
}

// As in NumPy, the other extents of an empty array must not overflow either.
size_t checked_bytes(const Shape& shape) {
  int64_t bytes = item_size(shape.dtype);
  for (const int64_t extent : shape.extents()) {
    if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      fail(OD_ERROR_DATA, "the array's shape ", shape_text(shape.extents()), " is too large");
    }
  }
  return std::ranges::count(shape.extents(), 0) != 0 ? 0 : static_cast<size_t>(bytes);
}

class Parser {
 public:
  explicit Parser(std::string_view literal) : rest_(literal) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      const std::string_view key = read_string();
      if (!keys.insert(key).second) damaged("each key once");
      expect(":");
      read_value(key);
      if (!take(",") && !is_next("}")) damaged("',' or '}'");
    }
    if (keys.size() != 3) damaged(kKeys);
    skip_space();
    if (!rest_.empty()) damaged("nothing after '}'");
    header_.data_bytes = checked_bytes(header_.shape);
    return header_;
  }

 private:
  static constexpr const char* kKeys = "the keys 'descr', 'fortran_order' and 'shape'";

  [[noreturn]] static void damaged(std::string_view expected) {
    fail(OD_ERROR_DATA, "the .npy header is damaged; expected ", expected);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool is_next(std::string_view token) {
    skip_space();
    return rest_.starts_with(token);
  }
  bool take(std::string_view token) {
    if (!is_next(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) damaged(text("'", token, "'"));
  }

  std::string_view read_string() {
    if (!is_next("'") && !is_next("\"")) damaged("a string");
    const size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) damaged("a closing quote");
    const std::string_view inside = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return inside;
  }

  void read_value(std::string_view key) {
    if (key == "descr") {
      read_dtype();
    } else if (key == "shape") {
      read_shape();
    } else if (key == "fortran_order") {
      header_.fortran_order = take("True");
      if (!header_.fortran_order && !take("False")) damaged("True or False");
    } else {
      damaged(kKeys);
    }
  }

  void read_dtype() {
    if (is_next("[") || is_next("(")) refuse_dtype("a structured dtype");
    std::string_view code = read_string();
    header_.is_swapped = code.starts_with(kNativeOrder == '<' ? '>' : '<');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    header_.shape.dtype = dtype_from(code);
  }

  void read_shape() {
    header_.shape.ndim = 0;
    expect("(");
    while (!take(")")) {
      int64_t extent = 0;
      const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (parsed.ec == std::errc::result_out_of_range) {
        fail(OD_ERROR_DATA, "an extent of the array's shape is too large");
      }
      if (parsed.ec != std::errc() || extent < 0) damaged("an extent of 0 or more");
      rest_.remove_prefix(static_cast<size_t>(parsed.ptr - rest_.data()));
      header_.shape.push_back(extent);
      take("L");  // Python 2 wrote it after a long integer
      if (!take(",") && !is_next(")")) damaged("',' or ')'");
    }
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view literal) { return Parser(literal).parse(); }

std::string format_npy_header(const Shape& shape) {
  std::string extents;
  for (const int64_t extent : shape.extents()) extents += text(extents.empty() ? "" : ", ", extent);
  return text("{'descr': '", item_size(shape.dtype) == 1 ? '|' : kNativeOrder,
              type_code(shape.dtype), "', 'fortran_order': False, 'shape': (", extents,
              shape.ndim == 1 ? "," : "", "), }");
}

bool npy_holds(DLDataType dtype) { return !type_code(dtype).empty(); }

}  // namespace od::cli
