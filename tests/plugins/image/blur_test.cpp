#include "plugins/image/images.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

// Attributes, and OpenCV's weights for them in 256ths. With sigma 0, floats have the same.
struct Kernel {
  std::string attrs;
  std::vector<double> weights;
};

const std::vector<Kernel>& kernels() {
  static const std::vector<Kernel> kAll{
      {"size=1", {256}},
      {"size=3", {64, 128, 64}},
      {"size=5", {16, 64, 96, 64, 16}},
      {"size=7", {8, 28, 56, 72, 56, 28, 8}},
      {"size=9", {4, 13, 30, 51, 60, 51, 30, 13, 4}},
      {"size=3 sigma=1", {70, 116, 70}},
      {"size=5 sigma=1.5", {31, 60, 74, 60, 31}},
      {"size=13 sigma=3", {5, 8, 15, 21, 28, 33, 36, 33, 28, 21, 15, 8, 5}}};
  return kAll;
}
constexpr int64_t kFloatKernels = 5;

void check_blur(Random& random, DLDevice device, DLDataType dtype, const Kernel& kernel,
                std::string_view border, const std::vector<Ints>& shapes) {
  const std::string attrs = od::text(kernel.attrs, " border=", border);
  INFO(attrs);
  const auto pass = [&](const Picture& x, bool down) {
    return paint(x, x.height, x.width, [&](int64_t image, int64_t y, int64_t at, int64_t channel) {
      double sum = 0;
      int64_t next = (down ? y : at) - std::ssize(kernel.weights) / 2;
      for (const double weight : kernel.weights) {
        const int64_t source = fold(next++, down ? x.height : x.width, border);
        if (source >= 0)
          sum += weight * x.at(image, down ? source : y, down ? at : source, channel);
      }
      return sum / 256;
    });
  };
  check_images(random, device, od::Prepared("image.gaussian_blur", attrs), dtype, shapes,
               [&](const Picture& x) {
                 std::vector<double> y = pass(pass(x, false), true).values;
                 if (dtype.code == kDLFloat) return y;
                 for (double& value : y) value = std::round(value);
                 return y;
               });
}

}  // namespace

KERNEL_TEST("image.gaussian_blur equals a plain loop on random shapes, layouts and batches") {
  Random random(20);
  for (int round = 0; round < 160; ++round) {
    const bool is_float = round % 4 == 0;
    const int64_t count = is_float ? kFloatKernels : std::ssize(kernels());
    const Kernel& kernel = kernels().at(draw(random, 0, count - 1));
    check_blur(random, device, is_float ? kF32 : kU8, kernel, kBorders.at(round % 3),
               random_shapes(random, 14, 200));
  }
}

KERNEL_TEST("image.gaussian_blur is right where a row ends near a vector's or a strip's edge") {
  Random random(21);
  for (const int64_t channels : {1, 2, 3, 4}) {
    for (const int64_t edge : {16 / channels, 384 / channels, 432 / channels, 480 / channels,
                               496 / channels, int64_t{1024}}) {
      for (int64_t width = edge - 1; width <= edge + 5; ++width) {
        const Kernel& kernel = kernels().at(draw(random, 1, std::ssize(kernels()) - 1));
        check_blur(random, device, kU8, kernel, kBorders.at(width % 3), {{3, width, channels}});
      }
    }
  }
}

// Large calls use taller strips than small ones.
GPU_TEST("image.gaussian_blur gives the CPU's bytes on large batches") {
  Random random(22);
  for (const Ints& shape : {Ints{7, 1079, 1917, 3}, Ints{24, 1080, 1920, 3}}) {
    const od::Tensor x =
        tensor_of(random_bytes(random, shape[0] * shape[1] * shape[2] * 3), kU8, shape);
    for (const char* attrs : {"size=5", "size=9 sigma=2 border=zero", "size=31"}) {
      const od::Prepared blur("image.gaussian_blur", attrs);
      CHECK(read_bytes(blur(x.to(device))) == read_bytes(blur(x)));
    }
  }
}

}  // namespace test
