#include "plugins/core/numbers.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

uint64_t reference(DLDataType dtype, bool adds, uint64_t a, uint64_t b) {
  const NumberFormat format(dtype);
  if (dtype.code == kDLInt || dtype.code == kDLUInt) return adds ? a + b : a * b;
  const Exact x = format.decode(a);
  const Exact y = format.decode(b);
  // A long double would round a double's result twice.
  if (dtype.bits == 64) return format.encode(adds ? double(x) + double(y) : double(x) * double(y));
  return format.encode(adds ? x + y : x * y);
}

// The index in a tensor of shape `own` that broadcasts to `index` of `shape`.
size_t source_index(int64_t index, const Ints& shape, const Ints& own) {
  int64_t source = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= own.size(); ++back) {
    const int64_t extent = shape[shape.size() - back];
    source += index % extent % own[own.size() - back] * stride;
    stride *= own[own.size() - back];
    index /= extent;
  }
  return source;
}

void check_case(Random& random, DLDevice device, DLDataType dtype,
                const std::array<Ints, 3>& shapes, bool compact) {
  const NumberFormat format(dtype);
  const auto make = [&](size_t at) {
    return Strided(random, device, dtype,
                   compact ? Layout::compact(shapes.at(at))
                           : Layout::random(random, shapes.at(at), dtype.bits / 8, at < 2));
  };
  const Strided a = make(0);
  const Strided b = make(1);
  const Bytes left = a.elements();
  const Bytes right = b.elements();
  for (const bool adds : {true, false}) {
    const Strided y = make(2);
    Bytes expected;
    for (int64_t at = 0; at < od::View(y).size(); ++at) {
      format.append(
          expected,
          reference(dtype, adds, format.load(left, source_index(at, shapes[2], shapes[0])),
                    format.load(right, source_index(at, shapes[2], shapes[1]))));
    }
    od::Prepared(adds ? "core.add" : "core.multiply").run_into({a, b}, {y});
    INFO(od::name_of(dtype), " ", od::shape_text(shapes[0]), " and ", od::shape_text(shapes[1]));
    const Bytes result = y.fetch();
    REQUIRE(format.first_difference(result, expected) == -1);
    REQUIRE(y.holds(result));
  }
}

}  // namespace

KERNEL_TEST("core.add and core.multiply broadcast every dtype in any layout") {
  const std::vector<std::array<Ints, 3>> cases{{{{}, {}, {}}},
                                               {{{17001}, {17001}, {17001}}},
                                               {{{1024}, {}, {1024}}},
                                               {{{1}, {77}, {77}}},
                                               {{{9, 64}, {64}, {9, 64}}},
                                               {{{9, 1}, {1, 48}, {9, 48}}},
                                               {{{2, 700, 3}, {3}, {2, 700, 3}}},
                                               {{{5, 1, 7}, {4, 1}, {5, 4, 7}}},
                                               {{{0, 3}, {1, 3}, {0, 3}}}};
  Random random(8);
  for (const od::NamedDtype& named : real_dtypes()) {
    for (const auto& shapes : cases) {
      check_case(random, device, named.dtype, shapes, true);
      check_case(random, device, named.dtype, shapes, false);
    }
  }
}

KERNEL_TEST("core.add is right when its output overlaps an input") {
  const od::Prepared add("core.add");
  const od::Tensor x = tensor_of<int32_t>({1, 2, 3, 4}, device);
  add.run_into({x, x}, {x});
  CHECK(read<int32_t>(x) == std::vector{2, 4, 6, 8});
  add.run_into({x, Lent(x.data(), kI32, {1}, {}, device)}, {x});
  CHECK(read<int32_t>(x) == std::vector{4, 6, 8, 10});
  const Lent front(x.data(), kI32, {3}, {}, device);
  add.run_into({front, front}, {Lent(x.data<int32_t>() + 1, kI32, {3}, {}, device)});
  CHECK(read<int32_t>(Lent(x)) == std::vector{4, 8, 12, 16});
}

TEST_CASE("core.add names shapes and dtypes that do not go together") {
  const od::Prepared add("core.add");
  const od::Tensor two = tensor_of<float>({1, 2});
  CHECK_FAILS(OD_ERROR_VALUE, "core.add: inputs 'a' (shape 2) and 'b' (shape 3) do not broadcast",
              add(two, tensor_of<float>({1, 2, 3})));
  CHECK_FAILS(OD_ERROR_TYPE, "input 'b' has dtype int32; expected float32, as input 'a' has",
              add(two, tensor_of<int32_t>({1, 2})));
}

}  // namespace test
