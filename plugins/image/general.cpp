#include "image/general.hpp"

#include <cstring>

#include "opdock/kit/half.hpp"

namespace od::kit {
namespace {

template <class T>
void put(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

void put_integer(std::byte* to, DLDataType dtype, double value, const char* name) {
  const bool is_signed = dtype.code == kDLInt;
  const int bits = dtype.code == kDLBool ? 1 : dtype.bits - (is_signed ? 1 : 0);
  const double end = std::ldexp(1, bits);
  if (value != std::floor(value) || value >= end || value < (is_signed ? -end : 0)) {
    const uint64_t most = UINT64_MAX >> (64 - bits);
    fail(OD_ERROR_VALUE, "attribute '", name, "' holds ", value, "; for ", name_of(dtype),
         ", expected an integer from ", is_signed ? text("-", most + 1) : "0", " to ", most);
  }
  const uint64_t whole =
      is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
  for (int at = 0; at < dtype.bits / 8; ++at) to[at] = static_cast<std::byte>(whole >> 8 * at);
}

void put_element(std::byte* to, DLDataType dtype, double value, const char* name) {
  const bool is_real = dtype.code == kDLFloat || dtype.code == kDLComplex;
  const int bits = dtype.code == kDLComplex ? dtype.bits / 2 : dtype.bits;
  if (dtype.lanes == 1 &&
      (dtype.code == kDLInt || dtype.code == kDLUInt || dtype.code == kDLBool) && bits <= 64)
    return put_integer(to, dtype, value, name);
  if (is_real && bits == 64) return put(to, value);
  if (is_real && bits == 32) return put(to, static_cast<float>(value));
  if (is_real && bits == 16) return put(to, narrow<Float16>(static_cast<float>(value)));
  if (dtype.code == kDLBfloat) return put(to, narrow<BFloat16>(static_cast<float>(value)));
  if (value != 0) fail(OD_ERROR_VALUE, "attribute '", name, "' must be 0 for ", name_of(dtype));
}

}  // namespace

std::vector<std::byte> pixel_of(View x, int64_t channels, std::span<const double> values,
                                const char* name) {
  if (values.size() != 1 && std::ssize(values) != channels) {
    fail(OD_ERROR_VALUE, "attribute '", name, "' has ", values.size(), " items, but input 'x' has ",
         channels, channels == 1 ? " channel" : " channels", "; expected one, or one for each");
  }
  std::vector<std::byte> pixel(channels * x.item_size());
  for (int64_t at = 0; at < channels; ++at)
    put_element(&pixel[at * x.item_size()], x.dtype(), values[at % values.size()], name);
  return pixel;
}

}  // namespace od::kit
