// The kit's engines, on every layout and instruction set. The Python tests hold their arithmetic to
// Pillow's; here one compact image on the CPU is the reference.
#include "plugins/image/images.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

Reference one_by_one(const od::Prepared& op, DLDataType dtype) {
  return [&op, dtype](const Picture& x) {
    std::vector<double> y;
    const int64_t size = x.height * x.width * x.channels;
    for (int64_t image = 0; image < x.count; ++image) {
      const std::span values = std::span(x.values).subspan(image * size, size);
      const Bytes bytes = dtype.code == kDLFloat
                              ? bytes_of(std::vector<float>(values.begin(), values.end()))
                              : Bytes(values.begin(), values.end());
      const od::Tensor made =
          op(tensor_of(bytes, dtype, {x.height, x.width, x.channels}, od::kCpu));
      std::ranges::copy(numbers_of(read_bytes(made), dtype), std::back_inserter(y));
    }
    return y;
  };
}

void check_engine(DLDevice device, std::initializer_list<std::pair<const char*, const char*>> ops) {
  Random random(50);
  for (const auto& [name, attrs] : ops) {
    const od::Prepared op(name, attrs);
    INFO(std::string(name), " ", std::string(attrs));
    for (int round = 0; round < 18; ++round) {
      const DLDataType dtype = round % 3 == 0 ? kF32 : kU8;
      const auto shapes =
          round % 2 == 0 ? random_shapes(random, 40, 45) : random_shapes(random, 5, 600);
      check_images(random, device, op, dtype, shapes, one_by_one(op, dtype));
    }
  }
}

}  // namespace

KERNEL_TEST("the kit's maps give one result on any layout and in any batch") {
  check_engine(device, {{"image.brightness", "factor=1.2"}, {"image.hue", "shift=0.2"}});
}

KERNEL_TEST("the kit's reductions give one result on any layout and in any batch") {
  check_engine(
      device,
      {{"image.equalize", ""}, {"image.autocontrast", ""}, {"image.contrast", "factor=1.6"}});
}

KERNEL_TEST("the kit's stencils give one result on any layout and in any batch") {
  check_engine(
      device,
      {{"image.sharpness", "factor=1.7"}, {"image.blur", "radius=2"}, {"image.blur", "radius=9"}});
}

KERNEL_TEST("the kit's gathers give one result on any layout and in any batch") {
  check_engine(device, {{"image.rotate", "angle=33 expand=true"},
                        {"image.rotate", "angle=-100 filter=bicubic fill=9"},
                        {"image.warp", "matrix=2.5,0,-3,0,0.4,0.1 size=20,70"},
                        {"image.warp", "matrix=1,0.1,0,0,1,0,0.01,0 filter=bilinear"}});
}

}  // namespace test
