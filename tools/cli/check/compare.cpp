#include "check/compare.hpp"

#include <cmath>
#include <cstring>

#include "failure.hpp"

namespace od::cli {
namespace {

struct Matches {
  int64_t count = 0;
  int64_t first = 0;

  void add(int64_t index) { first = count++ == 0 ? index : first; }

  [[nodiscard]] std::string describe(View tensor) const {
    std::string position;
    int64_t rest = first;
    for (int axis = tensor.rank(); axis-- > 0; rest /= tensor.shape(axis)) {
      position.insert(0, text(axis > 0 ? "," : "", rest % tensor.shape(axis)));
    }
    return text(count, " of ", count_of(tensor.size(), "element"), ", first at [", position, "]");
  }
};

std::string number_text(DLDataType dtype, long double number) {
  if (dtype.bits == 64 && is_floating(dtype)) return text(static_cast<double>(number));
  if (is_floating(dtype)) return text(static_cast<float>(number));
  return number < 0 ? text(static_cast<int64_t>(number)) : text(static_cast<uint64_t>(number));
}

std::string other_kind(View found, View expected) {
  const auto described = [](View tensor) {
    return text(name_of(tensor.dtype()), " ", shape_text(tensor.shape()));
  };
  return text("is ", described(found), ", not ", described(expected));
}

}  // namespace

Tolerance tolerance_of(const od_op_desc& op, DLDataType dtype) {
  if (bit_of(dtype) == OD_OTHER_DTYPE) return {};
  if (!is_floating(dtype)) return {static_cast<double>(op.integer_tolerance)};
  for (const od_tolerance* own : Items(op.tolerances)) {
    if ((own->dtypes & bit_of(dtype)) != 0) return {own->absolute, own->relative};
  }
  return {op.absolute_tolerance, op.relative_tolerance};
}

std::optional<std::string> difference(View found, View expected, const od_op_desc& op) {
  if (!same(found.dtype(), expected.dtype())) return other_kind(found, expected);
  return difference(found, expected, tolerance_of(op, found.dtype()));
}

std::optional<std::string> difference(View found, View expected, Tolerance tolerance) {
  const Parts ours(found), theirs(expected);
  if (!std::ranges::equal(found.shape(), expected.shape()) || ours.count != theirs.count)
    return other_kind(found, expected);
  if (found.bytes() == 0 || (same(found.dtype(), expected.dtype()) &&
                             std::memcmp(found.data(), expected.data(), found.bytes()) == 0))
    return {};

  const long double largest = is_floating(ours.dtype) ? format_of(ours.dtype).largest : INFINITY;
  long double scale = 0;
  for (int64_t at = 0; tolerance.relative > 0 && at < theirs.count; ++at) {
    if (std::abs(theirs[at]) <= largest) scale = std::max(scale, std::abs(theirs[at]));
  }
  const long double allowed = tolerance.absolute + tolerance.relative * scale;
  const bool is_wider = theirs.step > ours.step;
  const int64_t per_element = ours.count / found.size();
  Matches wrong;
  std::string values;
  for (int64_t at = 0; at < ours.count; ++at) {
    const long double own = ours[at], other = theirs[at];
    const bool overflows = is_wider && !std::isfinite(own) &&
                           (std::isnan(own) || own * other > 0) &&
                           std::abs(other) + allowed > largest &&
                           (!std::isnan(own) || bit_of(ours.dtype) == OD_FLOAT8_E4M3FN);
    if (own == other || std::abs(own - other) <= allowed || overflows ||
        (std::isnan(own) && std::isnan(other)))
      continue;
    if (wrong.count == 0)
      values = text(number_text(ours.dtype, own), ", not ", number_text(theirs.dtype, other));
    wrong.add(at / per_element);
    at += per_element - 1 - at % per_element;
  }
  if (wrong.count == 0) return {};
  const std::string limit = allowed > 0 ? text(" within ", static_cast<float>(allowed))
                            : is_floating(ours.dtype) ? " (the descriptor sets no tolerance)"
                                                      : "";
  return text("differs in ", wrong.describe(found), ": ", values, limit);
}

std::optional<std::string> untouched(View first, uint8_t first_fill, View second,
                                     uint8_t second_fill) {
  const int64_t item = first.item_size();
  const auto is_filled = [item](const uint8_t* at, uint8_t fill) {
    return *at == fill && std::count(at, at + item, fill) == item;
  };
  Matches left;
  for (int64_t index = 0, size = first.size(); index < size; ++index) {
    if (is_filled(first.data<uint8_t>() + index * item, first_fill) &&
        is_filled(second.data<uint8_t>() + index * item, second_fill)) {
      left.add(index);
    }
  }
  return left.count == 0 ? std::nullopt : std::optional(left.describe(first));
}

std::optional<std::string> improper_bools(View tensor) {
  if (bit_of(tensor.dtype()) != OD_BOOL) return {};
  const auto* bytes = tensor.data<uint8_t>();
  Matches wrong;
  for (int64_t index = 0, size = tensor.size(); index < size; ++index) {
    if (bytes[index] > 1) wrong.add(index);
  }
  if (wrong.count == 0) return {};
  return text(wrong.describe(tensor), ": ", int{bytes[wrong.first]});
}

}  // namespace od::cli
