#include "graph/constant.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64 &&
              std::endian::native == std::endian::little);

// A float of 16 bits.
struct Half {
  explicit Half(DLDataType dtype)
      : fraction(dtype.code == kDLBfloat ? 7 : 10),
        bias((1 << (14 - fraction)) - 1),
        infinity((2 * bias + 1) << fraction) {}

  [[nodiscard]] Number widen(uint64_t bits) const {
    const int magnitude = static_cast<int>(bits & 0x7FFF);
    const int exponent = std::max(magnitude >> fraction, 1);
    Number value = std::ldexp(magnitude - ((exponent - 1) << fraction), exponent - bias - fraction);
    if (magnitude >= infinity) value = magnitude == infinity ? INFINITY : NAN;
    return bits > 0x7FFF ? -value : value;
  }

  [[nodiscard]] uint64_t narrow(Number value) const {
    if (std::isnan(value)) return infinity | (1 << (fraction - 1));
    const int top = std::clamp(std::ilogb(value), 1 - bias, bias + 1);
    // The leading bit adds one to the exponent, and so does a carry from the rounding.
    const Number bits =
        std::rint(std::ldexp(std::fabs(value), fraction - top)) + ((top + bias - 1) << fraction);
    return static_cast<uint64_t>(std::min<Number>(bits, infinity)) |
           (std::signbit(value) ? 0x8000 : 0);
  }

  int fraction, bias, infinity;
};

Number decode(DLDataType dtype, uint64_t bits) {
  if (dtype.code == kDLBool) return bits != 0 ? 1 : 0;
  if (dtype.code == kDLUInt) return bits;
  if (dtype.code == kDLInt)
    return static_cast<int64_t>(bits << (64 - dtype.bits)) >> (64 - dtype.bits);
  if (dtype.bits == 16) return Half(dtype).widen(bits);
  return dtype.bits == 64 ? std::bit_cast<double>(bits)
                          : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

bool holds(DLDataType dtype, Number value) {
  if (is_float(dtype)) return true;
  const Number count = std::ldexp(Number{1}, dtype.code == kDLBool ? 1 : dtype.bits);
  const Number least = dtype.code == kDLInt ? -count / 2 : 0;
  return value == std::trunc(value) && value >= least && value < least + count;
}

uint64_t encode(DLDataType dtype, Number value) {
  if (!is_float(dtype))
    return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                     : static_cast<uint64_t>(value);
  if (dtype.bits == 16) return Half(dtype).narrow(value);
  return dtype.bits == 64 ? std::bit_cast<uint64_t>(static_cast<double>(value))
                          : std::bit_cast<uint32_t>(static_cast<float>(value));
}

void check_dtype(DLDataType dtype) {
  if ((bit_of(dtype) & OD_REAL_DTYPES) != 0) return;
  fail(OD_ERROR_TYPE, "a constant has dtype ", name_of(dtype), "; expected ",
       names_of(OD_REAL_DTYPES));
}

TensorPtr tensor_of(const Shape& shape, std::span<const Number> numbers) {
  Queues none(nullptr, thread_blocks());
  const TensorPtr tensor = make_tensor(none, host_device(), shape);
  const int64_t item = item_size(shape.dtype);
  for (int64_t at = 0; at < std::ssize(numbers); ++at) {
    const uint64_t bits = encode(shape.dtype, numbers[at]);
    std::memcpy(View(tensor->get()).data() + at * item, &bits, item);
  }
  return tensor->share(DLPACK_FLAG_BITMASK_READ_ONLY);
}

}  // namespace

Constant::Constant(const Shape& shape, std::span<const Number> numbers, bool adapts)
    : adapts_(adapts) {
  check_dtype(shape.dtype);
  const int64_t count = bytes_of(checked_shape(shape)) / item_size(shape.dtype);
  if (count != std::ssize(numbers)) {
    fail(OD_ERROR_VALUE, "it has ", numbers.size(), " values; expected ", count, " for shape ",
         shape_text(shape.extents()));
  }
  for (const Number number : numbers) {
    if (holds(shape.dtype, number)) continue;
    fail(OD_ERROR_VALUE, name_of(shape.dtype), " does not hold ", static_cast<double>(number));
  }
  tensor_ = tensor_of(shape, numbers);
}

Constant::Constant(const od_tensor* tensor, bool adapts) : adapts_(adapts) {
  Arena arena;
  const Operand given = to_operand(tensor, "the constant", arena);
  check_dtype(given.view().dtype());
  Queues queues(nullptr, arena);
  tensor_ = copy_to(queues, host_device(), given)->share(DLPACK_FLAG_BITMASK_READ_ONLY);
}

std::vector<Number> Constant::numbers() const {
  std::vector<Number> all(view().size());
  for (int64_t at = 0; at < std::ssize(all); ++at) {
    uint64_t bits = 0;
    std::memcpy(&bits, view().data() + at * view().item_size(), view().item_size());
    all[at] = decode(view().dtype(), bits);
  }
  return all;
}

TensorPtr Constant::adapted_to(od_dtypes dtypes) const {
  if (!adapts_ || (dtypes & bit_of(view().dtype())) != 0) return nullptr;
  const std::vector<Number> all = numbers();
  for (dtypes &= OD_REAL_DTYPES; dtypes != 0; dtypes &= dtypes - 1) {
    const DLDataType dtype = dtype_of(dtypes & -dtypes);
    if (is_float(view().dtype()) && !is_float(dtype)) continue;
    if (std::ranges::all_of(all, [dtype](Number number) { return holds(dtype, number); })) {
      return tensor_of({dtype, view().shape()}, all);
    }
  }
  return nullptr;
}

}  // namespace od::rt
