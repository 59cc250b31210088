#include "plugins/image/images.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

constexpr std::array<std::string_view, 3> kOutputs{"magnitude", "dx", "dy"};

std::pair<double, double> gradient(const Picture& x, int64_t index, std::string_view border) {
  const int64_t pixel = index / x.channels;
  const int64_t line = pixel / x.width;
  double dx = 0;
  double dy = 0;
  for (const int down : {-1, 0, 1}) {
    const int64_t row = fold(line % x.height + down, x.height, border);
    for (const int right : {-1, 0, 1}) {
      const int64_t column = fold(pixel % x.width + right, x.width, border);
      if (row < 0 || column < 0) continue;
      const double value = x.at(line / x.height, row, column, index % x.channels);
      dx += value * right * (2 - std::abs(down));
      dy += value * down * (2 - std::abs(right));
    }
  }
  return {dx, dy};
}

void check_sobel(Random& random, DLDevice device, DLDataType dtype, std::string_view output,
                 std::string_view border, const std::vector<Ints>& shapes) {
  const std::string attrs = od::text("output=", output, " border=", border);
  INFO(attrs);
  check_images(random, device, od::Prepared("image.sobel", attrs), dtype, shapes,
               [&](const Picture& x) {
                 std::vector<double> y(x.values.size());
                 for (int64_t at = 0; at < std::ssize(y); ++at) {
                   const auto [dx, dy] = gradient(x, at, border);
                   const double length = std::sqrt(dx * dx + dy * dy);
                   y[at] = dtype.code == kDLFloat ? length : std::min(std::round(length), 255.0);
                   if (output != "magnitude") y[at] = output == "dx" ? dx : dy;
                 }
                 return y;
               });
}

}  // namespace

KERNEL_TEST("image.sobel equals a plain loop on random shapes, layouts and batches") {
  Random random(10);
  for (int round = 0; round < 180; ++round) {
    const std::vector<Ints> shapes = random_shapes(random, 12, 400, 5);
    check_sobel(random, device, round % 4 == 0 ? kF32 : kU8, kOutputs.at(round % 3),
                kBorders.at(round / 3 % 3), shapes);
  }
}

KERNEL_TEST("image.sobel is right where a row ends near a vector's or a strip's edge") {
  Random random(11);
  for (const int64_t channels : {1, 2, 3, 4}) {
    for (const int64_t edge : {16, 32, 64, 512, 1024}) {
      for (int64_t width = edge / channels - 1; width <= edge / channels + 2; ++width) {
        check_sobel(random, device, kU8, kOutputs.at(draw(random, 0, 2)), kBorders.at(width % 3),
                    {{4, width, channels}});
      }
    }
  }
  check_sobel(random, device, kU8, "magnitude", "reflect101", {{301, 701, 1}});
}

// Each 3x3 block's centre has dx = 2a + c and dy = 2b + c, which covers every magnitude up to 255
// that an image can have: dx and dy are both even or both odd.
KERNEL_TEST("image.sobel rounds every possible magnitude as exact arithmetic does") {
  constexpr int64_t kWidth = int64_t{3} * 2 * 130;
  constexpr int64_t kHeight = int64_t{3} * 130;
  Bytes pixels(kWidth * kHeight);
  for (int64_t top = 0; top < kHeight; top += 3) {
    for (int64_t left = 0; left < kWidth; left += 3) {
      pixels[(top + 1) * kWidth + left + 2] = left / 6;
      pixels[(top + 2) * kWidth + left + 1] = top / 3;
      pixels[(top + 2) * kWidth + left + 2] = left / 3 % 2;
    }
  }
  const Bytes y =
      read_bytes(od::Prepared("image.sobel")(tensor_of(pixels, kU8, {kHeight, kWidth}, device)));
  int64_t wrong = 0;
  for (int64_t top = 0; top < kHeight; top += 3) {
    for (int64_t left = 0; left < kWidth; left += 3) {
      const int64_t odd = left / 3 % 2;
      const double length = std::hypot(left / 6 * 2 + odd, top / 3 * 2 + odd);
      wrong += y[(top + 1) * kWidth + left + 1] != std::min(std::round(length), 255.0) ? 1 : 0;
    }
  }
  CHECK(wrong == 0);
}

KERNEL_TEST("image.sobel gives the known values at each border, at any pitch") {
  using Row = std::vector<int16_t>;
  for (const int64_t pitch : {10, 512}) {
    Bytes memory(3 * pitch, 99);
    for (int64_t at = 0; at < 12; ++at) memory[at / 4 * pitch + at % 4] = at % 4 * 10;
    const od::Tensor rows = tensor_of(memory, device);
    const auto middle_row = [&](const std::string& border) {
      const od::Prepared sobel("image.sobel", "output=dx border=" + border);
      const Row y = read<int16_t>(sobel(Lent(rows.data(), kU8, {3, 4}, {pitch, 1}, device)));
      return Row(y.begin() + 4, y.begin() + 8);
    };
    CHECK(middle_row("reflect101") == Row{0, 80, 80, 0});
    CHECK(middle_row("replicate") == Row{40, 80, 80, 40});
    CHECK(middle_row("zero") == Row{40, 80, 80, -80});
  }
}

GPU_TEST("image.sobel gives the CPU's bytes on aligned rows") {
  Random random(13);
  for (int round = 0; round < 144; ++round) {
    const od::Prepared sobel("image.sobel", od::text("output=", kOutputs.at(round % 3),
                                                     " border=", kBorders.at(round / 3 % 3)));
    const Ints shape{2, draw(random, 1, 20), 16 * draw(random, 1, round % 2 == 0 ? 3 : 66),
                     1 + round / 9 % 4};
    Bytes bytes = random_bytes(random, shape[0] * shape[1] * shape[2] * shape[3]);
    for (uint8_t& byte : bytes) byte /= 3;
    const od::Tensor x = tensor_of(bytes, kU8, shape);
    REQUIRE(read_bytes(sobel(x.to(device))) == read_bytes(sobel(x)));
  }
}

// Large calls use taller strips than small ones.
GPU_TEST("image.gray and image.sobel give the CPU's bytes on large batches") {
  Random random(12);
  const od::Prepared gray("image.gray");
  const od::Prepared sobel("image.sobel");
  for (const auto [count, width] : {std::array<int64_t, 2>{14, 1917}, {41, 1917}, {41, 1920}}) {
    Bytes bytes = random_bytes(random, count * 1079 * width * 3);
    for (uint8_t& byte : bytes) byte /= 3;
    const od::Tensor x = tensor_of(bytes, kU8, {count, 1079, width, 3});
    CHECK(read_bytes(sobel(gray(x.to(device)))) == read_bytes(sobel(gray(x))));
  }
}

}  // namespace test
