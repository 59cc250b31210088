#include <numeric>

#include "plugins/image/images.hpp"
#include "support/devices.hpp"

namespace test {
namespace {

constexpr std::array<std::string_view, 3> kFilters{"bilinear", "bicubic", "nearest"};

struct Method {
  std::string_view filter;
  bool antialias;
  bool is_bytes;
};

double curve(const Method& method, double distance) {
  const double x = std::abs(distance);
  if (method.filter == "bilinear") return std::max(0.0, 1 - x);
  const double a = method.antialias ? -0.5 : -0.75;
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

// For each output, the inputs whose weight is not zero.
using Weights = std::vector<std::vector<std::pair<int64_t, double>>>;

Weights weights_of(const Method& method, int64_t inputs, int64_t outputs) {
  const double scale = static_cast<double>(inputs) / static_cast<double>(outputs);
  const double stretch = method.antialias ? std::max(scale, 1.0) : 1;
  Weights all(outputs);
  double position = scale / 2;
  for (int64_t output = 0; output < outputs; ++output, position += scale) {
    if (method.filter == "nearest") {
      all[output] = {{static_cast<int64_t>(position), 1}};
      continue;
    }
    const double centre = (static_cast<double>(output) + 0.5) * scale;
    std::vector<double> row(inputs);
    const int64_t beyond = method.antialias ? 0 : 2;
    for (int64_t input = -beyond; input < inputs + beyond; ++input) {
      row[fold(input, inputs, "replicate")] +=
          curve(method, (static_cast<double>(input) - centre + 0.5) * (1 / stretch));
    }
    const double total = method.antialias ? std::accumulate(row.begin(), row.end(), 0.0) : 1;
    for (int64_t input = 0; input < inputs; ++input) {
      if (row[input] != 0) all[output].emplace_back(input, row[input] / total);
    }
  }
  return all;
}

Picture pass(const Picture& x, const Method& method, bool down, int64_t extent) {
  const Weights weights = weights_of(method, down ? x.height : x.width, extent);
  return paint(x, down ? extent : x.height, down ? x.width : extent,
               [&](int64_t image, int64_t y, int64_t at, int64_t channel) -> double {
                 double exact = 0;
                 double fixed = 0;
                 float single = 0;
                 for (const auto& [input, weight] : weights[down ? y : at]) {
                   const double value = x.at(image, down ? input : y, down ? at : input, channel);
                   exact += weight * value;
                   fixed += std::round(weight * 0x1p22) * value;
                   single += static_cast<float>(weight) * static_cast<float>(value);
                 }
                 if (!method.is_bytes) return exact;
                 if (method.antialias)
                   return std::clamp(std::floor(fixed * 0x1p-22 + 0.5), 0.0, 255.0);
                 return down ? std::clamp(std::rint(single), 0.0F, 255.0F) : single;
               });
}

void check_resize(Random& random, DLDevice device, const Method& method, int64_t height,
                  int64_t width, const std::vector<Ints>& shapes) {
  const std::string attrs = od::text("size=", height, ",", width, " filter=", method.filter,
                                     " antialias=", method.antialias ? "true" : "false");
  INFO(attrs);
  check_images(random, device, od::Prepared("image.resize", attrs), method.is_bytes ? kU8 : kF32,
               shapes, [&](const Picture& x) {
                 if (method.antialias && x.height > 100 * x.width && height < x.height) {
                   return pass(pass(x, method, true, height), method, false, width).values;
                 }
                 return pass(pass(x, method, false, width), method, true, height).values;
               });
}

}  // namespace

KERNEL_TEST("image.resize equals a plain loop on random shapes, layouts and batches") {
  Random random(50);
  for (int round = 0; round < 150; ++round) {
    const Method method{kFilters.at(round % 3), round % 5 != 0, round % 4 != 0};
    const int64_t height = draw(random, 1, round % 2 == 0 ? 6 : 45);
    const int64_t width = draw(random, 1, round % 7 == 0 ? 4 : 75);
    check_resize(random, device, method, height, width, random_shapes(random, 50, 90));
  }
}

KERNEL_TEST("image.resize is right across tiles, and with footprints of any size") {
  Random random(51);
  const std::vector<std::pair<Ints, std::array<int64_t, 2>>> cases{
      {{300, 1100, 1}, {140, 330}}, {{3, 2, 3}, {131, 333}}, {{2, 9001, 3}, {3, 1}},
      {{9001, 2, 2}, {2, 3}},       {{700, 6, 4}, {5, 40}},  {{150, 260, 3}, {2, 3}},
      {{40, 40, 3}, {40, 17}},      {{40, 40, 3}, {17, 40}}, {{9, 9, 2}, {9, 9}},
      {{140, 900, 1}, {150, 1400}}, {{3, 2300, 2}, {2, 333}}};
  for (const auto& [shape, size] : cases) {
    for (const Method& method : {Method{"bilinear", true, true}, Method{"bicubic", true, true},
                                 Method{"bicubic", true, false}, Method{"bicubic", false, true},
                                 Method{"nearest", true, true}}) {
      check_resize(random, device, method, size[0], size[1], {shape});
    }
  }
}

KERNEL_TEST("image.resize is right where it shrinks by 2 to 20 times") {
  Random random(53);
  for (int round = 0; round < 48; ++round) {
    const int64_t height = draw(random, 1, 12), width = draw(random, 1, 70);
    const int64_t tenths = 20 + 180 * round / 47, across = width * tenths / 10;
    const Ints shape{height * draw(random, 5, 80) / 10 + 1,
                     round % 3 == 0 ? across / 16 * 16 + 16 : across, draw(random, 1, 4)};
    check_resize(random, device, {kFilters.at(round % 2), true, true}, height, width, {shape});
  }
}

// A kernel may sum the low bits of the weights apart, in a narrow type. A row is white just where
// the weights have one bit set, or clear, which takes that sum as far as it can go.
KERNEL_TEST("image.resize is exact where the weights' low bits add up the most") {
  constexpr int64_t kWidth = 600, kApart = 5, kKinds = 16, kHeight = kApart * kKinds;
  const Method method{"bicubic", true, true};
  const od::Prepared resize("image.resize",
                            od::text("size=", kHeight, ",", kWidth, " filter=bicubic"));
  for (const int64_t inputs : {1031, 1151, 1249, 2143, 2311, 2477, 4651}) {
    const Weights weights = weights_of(method, inputs, kWidth);
    Bytes rows(kHeight * inputs);
    for (int64_t at = 0; at < kWidth * kKinds; ++at) {
      const int64_t output = at / kKinds, kind = at % kKinds;
      for (const auto& [input, weight] : weights[output]) {
        if ((std::lround(weight * 0x1p22) >> kind / 2 & 1) == kind % 2)
          rows[(output % kApart * kKinds + kind) * inputs + input] = 255;
      }
    }
    const Picture x{1, kHeight, inputs, 1, {rows.begin(), rows.end()}};
    CHECK(std::ranges::equal(read_bytes(resize(tensor_of(rows, kU8, {kHeight, inputs}).to(device))),
                             pass(x, method, false, kWidth).values));
  }
}

// Large calls use taller strips than small ones.
GPU_TEST("image.resize gives the CPU's bytes on large batches") {
  Random random(52);
  const Ints shape{9, 1079, 1917, 3};
  const od::Tensor x = tensor_of(random_bytes(random, 9 * shape[1] * shape[2] * 3), kU8, shape);
  for (const char* attrs :
       {"size=360,640", "shorter=1201 filter=bicubic", "size=70,99 filter=bicubic",
        "size=777,1333 filter=nearest", "size=901,2001 filter=bicubic antialias=false"}) {
    const od::Prepared resize("image.resize", attrs);
    CHECK_MESSAGE(read_bytes(resize(x.to(device))) == read_bytes(resize(x)), std::string(attrs));
  }
}

}  // namespace test
