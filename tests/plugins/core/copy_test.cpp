#include "support/devices.hpp"
#include "support/tensors.hpp"

namespace test {
namespace {

constexpr std::array<DLDataType, 5> kWidths{
    kU8, od::dtype_of<uint16_t>(), kF32, od::dtype_of<double>(), {kDLComplex, 128, 1}};

void check_copy(Random& random, DLDevice device, DLDataType dtype, const Layout& from,
                const Layout& to) {
  INFO(od::name_of(dtype), " ", od::shape_text(from.shape), " from strides ",
       od::shape_text(from.strides), " +", from.lead, " to ", od::shape_text(to.strides), " +",
       to.lead);
  const Strided x(random, device, dtype, from);
  const Strided y(random, device, dtype, to);
  od::Prepared("core.copy").run_into({x}, {y});
  REQUIRE(y.holds(x.elements()));
}

}  // namespace

KERNEL_TEST("core.copy moves random layouts to random layouts") {
  Random random(1);
  for (int round = 0; round < 600; ++round) {
    const DLDataType dtype = kWidths.at(draw(random, 0, 9) % 6 % 5);
    Ints shape(draw(random, 0, 4));
    int64_t room = 40000;
    for (int64_t& extent : shape) {
      extent = std::min(room, draw(random, 1, draw(random, 0, 1) == 0 ? 5 : 700));
      room /= extent;
    }
    std::ranges::shuffle(shape, random);
    const int64_t item = draw(random, 0, 7) == 0 ? 1 : od::item_size(dtype);
    check_copy(
        random, device, dtype, Layout::random(random, shape, item, true),
        round % 2 == 0 ? Layout::compact(shape) : Layout::random(random, shape, item, false));
  }
}

KERNEL_TEST("core.copy takes the layouts of images, at every alignment") {
  Random random(2);
  for (const DLDataType dtype : kWidths) {
    for (int64_t c = 1; c <= 5; ++c) {
      for (const auto& [h, w] : {std::pair<int64_t, int64_t>{3, 1024}, {131, 141}}) {
        const std::vector<Layout> layouts{
            {{c, h, w}, {1, w * c, c}},            // HWC to CHW
            {{c, h, w}, {-1, w * c + 7, c}},       // the same from BGR, with a pitch
            {{h, w, c}, {w, 1, h * w}},            // CHW to HWC
            {{w, h, c}, {c, w * c, 1}},            // transposed
            {{w, h, c}, {-c, w * c, 1}},           // turned a quarter
            {{h, w, c}, {w * c, -c, 1}},           // mirrored
            {{h, w, c}, {w * c, c, -1}},           // BGR to RGB
            {{h, w, c}, {w * (c + 1), c + 1, 1}},  // without alpha
            {{h, w, c}, {w, 1, 0}},                // gray repeated
            {{h, w, c}, {(w + 13) * c, c, 1}}};    // cropped
        for (Layout from : layouts) {
          Layout to = Layout::compact(from.shape);
          if (h != 3) from.lead = draw(random, 0, 16) * od::item_size(dtype);
          if (h != 3) to.lead = draw(random, 0, 16) * od::item_size(dtype);
          check_copy(random, device, dtype, from, to);
        }
      }
    }
  }
}

KERNEL_TEST("core.copy splits large copies among threads and tiles") {
  Random random(3);
  check_copy(random, device, kF32, {{517, 771}, {1, 517}}, Layout::compact({517, 771}));
  check_copy(random, device, kU8, {{2, 600, 531}, {318600, 1, 600}},
             Layout::compact({2, 600, 531}));
  check_copy(random, device, kU8, {{3, 333, 777}, {1, 2331, 3}}, Layout::compact({3, 333, 777}));
  check_copy(random, device, kU8, {{300, 777, 3}, {2331, -3, 1}}, Layout::compact({300, 777, 3}));
}

KERNEL_TEST("core.copy transposes more than the caches hold") {
  Random random(5);
  check_copy(random, device, kF32, {{1531, 1409}, {1, 1531}}, Layout::compact({1531, 1409}));
  check_copy(random, device, kU8, {{1709, 1699, 3}, {3, -5127, 1}},
             Layout::compact({1709, 1699, 3}));
  check_copy(random, device, {kDLComplex, 128, 1}, {{431, 419, 3}, {-3, 1293, 1}},
             Layout::compact({431, 419, 3}));
}

KERNEL_TEST("core.copy reads reversed, offset, empty and rank-16 tensors") {
  const od::Prepared copy("core.copy");
  const od::Tensor numbers = tensor_of<int32_t>({0, 1, 2, 3, 4, 5, 6, 7}, device);
  CHECK(read<int32_t>(copy(Lent(numbers.data<int32_t>() + 3, kI32, {4}, {-1}, device))) ==
        std::vector{3, 2, 1, 0});
  Lent offset(numbers.data(), kI32, {3}, {}, device);
  offset->byte_offset += 8;
  CHECK(read<int32_t>(copy(offset)) == std::vector{2, 3, 4});
  CHECK(shape_of(copy(Lent(nullptr, kI32, {2, 0, 3}, {}, device))) == Ints{2, 0, 3});

  Random random(4);
  const Ints deep(16, 2);
  check_copy(random, device, kU8, Layout::random(random, deep, 1, true), Layout::compact(deep));
}

KERNEL_TEST("core.transpose permutes axes") {
  const od::Tensor x = tensor_of(Bytes{0, 1, 2, 3, 4, 5}, kU8, {1, 2, 3}, device);
  for (const char* axes : {"axes=2,0,1", "axes=-1,0,-2"}) {
    const od::Tensor y = od::Prepared("core.transpose", axes)(x);
    CHECK(shape_of(y) == Ints{3, 1, 2});
    CHECK(read_bytes(y) == Bytes{0, 3, 1, 4, 2, 5});
  }
  CHECK(shape_of(od::Prepared("core.transpose")(x)) == Ints{3, 2, 1});
  const auto with = [&](const char* axes) { return od::Prepared("core.transpose", axes)(x); };
  CHECK_FAILS(OD_ERROR_VALUE, "'axes' has 2 items, but input 'x' has rank 3", with("axes=0,1"));
  CHECK_FAILS(OD_ERROR_VALUE, "'axes' names axis 1 twice", with("axes=0,1,-2"));
  CHECK_FAILS(OD_ERROR_VALUE, "'axes' holds 3; expected -3 to 2", with("axes=0,1,3"));
}

KERNEL_TEST("core.transpose onto its own input is right") {
  const od::Tensor x = tensor_of(Bytes{0, 1, 2, 3, 4, 5, 6, 7, 8}, kU8, {3, 3}, device);
  od::Prepared("core.transpose").run_into({x}, {x});
  CHECK(read_bytes(x) == Bytes{0, 3, 6, 1, 4, 7, 2, 5, 8});
}

KERNEL_TEST("core.stack joins samples of any layout") {
  Random random(5);
  const od::Prepared stack("core.stack");
  for (const int64_t count : {1, 2, 40, 1100}) {
    const Ints shape{count > 100 ? 1 : 37, 71};
    std::vector<Strided> samples;
    Bytes expected;
    for (int64_t at = 0; at < count; ++at) {
      samples.emplace_back(
          random, device, kU8,
          at % 9 == 1 ? Layout::random(random, shape, 1, true) : Layout::compact(shape));
      std::ranges::copy(samples.back().elements(), std::back_inserter(expected));
    }
    const std::vector<od::Tensor> y = stack.run_batch({{samples.begin(), samples.end()}});
    REQUIRE(y.size() == 1);
    CHECK(shape_of(y[0]) == Ints{count, shape[0], 71});
    CHECK(read_bytes(y[0]) == expected);
  }
  const od::Tensor two = tensor_of<float>({1, 2}, device);
  CHECK_FAILS(OD_ERROR_VALUE, "sample 2: input 'batch' has shape 1; expected 2",
              stack.run_batch({{two, two, tensor_of<float>({1}, device)}}));
  CHECK_FAILS(OD_ERROR_VALUE, "the batch is empty", stack.run_batch({{}}));
}

}  // namespace test
