#include <map>

#include "plugins/core/numbers.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

// Every value of a narrow dtype. Of a wide one: random values, and the neighbours of each power of
// two and of the ties of every float beside it.
Bytes hard_values(DLDataType dtype) {
  const NumberFormat format(dtype);
  Random random(dtype.code + dtype.bits);
  Bytes values = random_bytes(random, int64_t{3001} * dtype.bits / 8);
  for (uint64_t word = 0; dtype.bits <= 16 && word >> dtype.bits == 0; ++word) {
    format.append(values, word);
  }
  const auto add_around = [&](Exact value) {
    for (const Exact signed_value : {value, -value}) {
      for (const int step : {-1, 0, 1}) format.append(values, format.encode(signed_value) + step);
    }
  };
  for (int exponent = -152; dtype.bits > 16 && exponent <= 129; ++exponent) {
    const Exact power = std::ldexp(Exact{1}, exponent);
    for (const Exact near : {power, power - 0.5L, power + 0.5L, power + 1.5L}) add_around(near);
    for (const int digits : {1, 2, 8, 11, 24, 53}) {
      const Exact half_step = std::ldexp(power, -digits);
      for (const Exact tie : {half_step, 3 * half_step, -half_step / 2}) add_around(power + tie);
    }
  }
  for (const Exact value : {Exact{0}, Exact{3e9}, Exact{INFINITY}, Exact{NAN}}) add_around(value);
  return values;
}

Bytes reference(const Bytes& values, DLDataType from_dtype, DLDataType to_dtype) {
  const NumberFormat from(from_dtype);
  const NumberFormat to(to_dtype);
  Bytes results;
  for (size_t at = 0; at < values.size() * 8 / from_dtype.bits; ++at) {
    to.append(results, to.encode(from.decode(from.load(values, at))));
  }
  return results;
}

od::Prepared cast_to(DLDataType dtype) {
  return od::Prepared("core.cast", "dtype=" + od::name_of(dtype));
}

}  // namespace

KERNEL_TEST("core.cast is exact between every pair of dtypes") {
  static std::map<std::string, Bytes> expected;
  for (const auto& [from_name, from] : real_dtypes()) {
    const Bytes values = hard_values(from);
    const od::Tensor x = tensor_of(values, from, {std::ssize(values) * 8 / from.bits}, device);
    for (const auto& [to_name, to] : real_dtypes()) {
      const std::string pair = od::text(from_name, " to ", to_name);
      if (!expected.contains(pair)) expected[pair] = reference(values, from, to);
      const int64_t wrong =
          NumberFormat(to).first_difference(read_bytes(cast_to(to)(x)), expected[pair]);
      CHECK_MESSAGE(wrong == -1, pair, ", bits ",
                    NumberFormat(from).load(values, std::max<int64_t>(wrong, 0)));
    }
  }
}

KERNEL_TEST("core.cast rounds half to even, saturates, and takes NaN to 0") {
  const od::Tensor x = tensor_of<float>({-1, 0.5, 1.5, 2.5, 254.5, 300, NAN}, device);
  CHECK(read_bytes(cast_to(kU8)(x)) == Bytes{0, 0, 2, 2, 254, 255, 0});
  CHECK(read_bytes(cast_to(od::dtype_of<bool>())(x)) == Bytes(7, 1));
  CHECK(read<int32_t>(cast_to(kI32)(tensor_of<float>({3e9, -3e9}, device))) ==
        std::vector{INT32_MAX, INT32_MIN});
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  CHECK(read<int64_t>(cast_to(od::dtype_of<uint64_t>())(tensor_of(Ints{kOdd, -1}, device))) ==
        Ints{kOdd, 0});
  CHECK(read<uint16_t>(cast_to(od::dtype_of<od::Float16>())(tensor_of<float>(
            {1, 65519, 65520}, device))) == std::vector<uint16_t>{0x3C00, 0x7BFF, 0x7C00});
}

KERNEL_TEST("core.cast takes any strides and offsets") {
  Random random(6);
  for (int round = 0; round < 150; ++round) {
    const DLDataType from = real_dtypes()[draw(random, 0, 12)].dtype;
    const DLDataType to = real_dtypes()[draw(random, 0, 8)].dtype;
    Ints shape{draw(random, 0, 40), draw(random, 1, 90), draw(random, 1, 4)};
    if (round % 3 == 0) shape = {draw(random, 1, 30000)};
    const Strided x(random, device, from, Layout::random(random, shape, from.bits / 8, true));
    const Strided y(random, device, to, Layout::random(random, shape, to.bits / 8, false));
    cast_to(to).run_into({x}, {y});
    REQUIRE_MESSAGE(y.holds(reference(x.elements(), from, to)), "round ", round);
  }
}

KERNEL_TEST("core.cast onto its own input is right, whatever the widths") {
  Random random(7);
  const Bytes values = random_bytes(random, 40000);
  for (const DLDataType from : {kF32, kU8}) {
    const od::Tensor memory = tensor_of(values, device);
    const Lent y(memory.data(), kI32, {10000}, {}, device);
    cast_to(kI32).run_into({Lent(memory.data(), from, {10000}, {}, device)}, {y});
    const Bytes used(values.begin(), values.begin() + int64_t{10000} * from.bits / 8);
    CHECK(read_bytes(y) == reference(used, from, kI32));
  }
}

TEST_CASE("core.cast names a dtype that it cannot take") {
  CHECK_FAILS(OD_ERROR_VALUE, "'dtype' cannot be 'flaot32'; did you mean 'float32'?",
              od::Prepared("core.cast", "dtype=flaot32"));
  CHECK_FAILS(OD_ERROR_TYPE, "'dtype' is missing", od::Prepared("core.cast"));
  CHECK_FAILS(OD_ERROR_TYPE, "input 'x' has dtype complex64; expected bool, int8",
              cast_to(kU8)(tensor_of(Bytes(8), {kDLComplex, 64, 1}, {1})));
}

}  // namespace test
