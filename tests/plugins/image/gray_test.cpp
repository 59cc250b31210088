#include "plugins/image/images.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

double gray_of(std::string_view weights, double red, double green, double blue) {
  if (weights == "float") return 0.299 * red + 0.587 * green + 0.114 * blue;
  if (weights == "opencv")
    return std::floor((9798 * red + 19235 * green + 3735 * blue) / 32768 + 0.5);
  return std::floor((19595 * red + 38470 * green + 7471 * blue) / 65536 + 0.5);
}

Reference gray(std::string_view weights) {
  return [weights](const Picture& x) {
    std::vector<double> y;
    for (size_t at = 0; at < x.values.size(); at += x.channels) {
      y.push_back(gray_of(weights, x.values[at], x.values[at + 1], x.values[at + 2]));
    }
    return y;
  };
}

}  // namespace

KERNEL_TEST("image.gray equals its formula on random shapes, layouts and batches") {
  Random random(9);
  for (int round = 0; round < 150; ++round) {
    const std::string weights = round % 2 == 0 ? "pillow" : "opencv";
    const bool is_float = round % 3 == 0;
    std::vector<Ints> shapes(round % 5 == 0 ? draw(random, 2, 40) : 1);
    for (Ints& shape : shapes) {
      shape = {draw(random, 0, 6), draw(random, 1, draw(random, 0, 1) == 0 ? 40 : 1100),
               draw(random, 3, 4)};
      if (round % 4 == 0) shape.insert(shape.begin(), draw(random, 1, 3));
    }
    check_images(random, device, od::Prepared("image.gray", "weights=" + weights),
                 is_float ? kF32 : kU8, shapes,
                 gray(is_float ? std::string_view("float") : weights));
  }
  check_images(random, device, od::Prepared("image.gray"), kU8, {{401, 517, 3}}, gray("pillow"));
}

KERNEL_TEST("image.gray keeps every gray as it is") {
  Bytes pixels;
  Bytes levels;
  for (int level = 0; level < 256; ++level) {
    pixels.insert(pixels.end(), 3, level);
    levels.push_back(level);
  }
  for (const char* attrs : {"weights=pillow", "weights=opencv"}) {
    const od::Tensor y =
        od::Prepared("image.gray", attrs)(tensor_of(pixels, kU8, {2, 128, 3}, device));
    CHECK(shape_of(y) == Ints{2, 128, 1});
    CHECK(read_bytes(y) == levels);
  }
}

KERNEL_TEST("image.gray names what is wrong with its input") {
  const auto with = [&](DLDataType dtype, const Ints& shape) {
    return od::Prepared("image.gray")(od::Tensor::empty({dtype, shape}, device));
  };
  CHECK_FAILS(OD_ERROR_VALUE,
              "image.gray: input 'x' has 5 channels (shape 480x640x5); expected 3 or 4",
              with(kU8, {480, 640, 5}));
  CHECK_FAILS(OD_ERROR_VALUE, "has 1 channel (shape 4x3)", with(kU8, {4, 3}));
  CHECK_FAILS(OD_ERROR_VALUE, "has rank 1 (shape 3); expected an image", with(kU8, {3}));
  CHECK_FAILS(OD_ERROR_TYPE, "has dtype int32; expected uint8 or float32", with(kI32, {2, 2, 3}));
}

}  // namespace test
