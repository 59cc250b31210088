#include "kernels.hpp"
#include "rms_norm.h"

namespace norms {
namespace {

// As in rms_norm.comp.
enum Stage : uint32_t { kForward, kBackward, kSumBands, kJoinBands };
constexpr int kThreads = 128;

struct Constants {
  const void *x, *weight, *dy;
  void *y, *dweight;
  float *scales, *bands;
  uint32_t rows, width;
  float eps, share;
};

void run(od::Call call, od::View x, Stage stage, int64_t groups, const Constants& constants) {
  const std::array<uint32_t, 3> choices{stage, static_cast<uint32_t>(x.item_size()),
                                        x.dtype().code == kDLBfloat ? 1U : 0U};
  od::vulkan::dispatch(call, {kRmsNorm, groups, choices}, constants);
}

Constants constants_for(od::View x, od::View weight, od::View y, float eps) {
  const auto width = static_cast<uint32_t>(weight.size());
  const auto rows = static_cast<uint32_t>(x.size() / std::max(width, 1U));
  return {x.data(),
          weight.data(),
          nullptr,
          y.data(),
          nullptr,
          nullptr,
          nullptr,
          rows,
          width,
          eps,
          1 / static_cast<float>(width)};
}

}  // namespace

const char* why_not_on_vulkan(od::Call call, od::Input x) {
  return x.bytes() > INT32_MAX ? "the shader counts in 32 bits"
                               : od::vulkan::refusal(call, kRmsNorm);
}

void forward_vulkan(od::Call call, od::Input x, od::Input weight, od::Output y, float eps) {
  const Constants constants = constants_for(x, weight, y, eps);
  run(call, x, kForward, constants.rows, constants);
}

void backward_vulkan(od::Call call, od::Input dy, od::Input x, od::Input weight, od::Output dx,
                     od::Output dweight, float eps) {
  Constants constants = constants_for(x, weight, dx, eps);
  const int64_t sums = od::divide_up(constants.rows, kBand) * constants.width;
  constants.dy = dy.data();
  constants.dweight = dweight.data();
  constants.scales = call.scratch<float>(constants.rows + sums, OD_SCRATCH_DEVICE);
  constants.bands = constants.scales + constants.rows;
  run(call, x, kBackward, constants.rows, constants);
  run(call, x, kSumBands, od::divide_up(sums, kThreads), constants);
  run(call, x, kJoinBands, od::divide_up(constants.width, kThreads), constants);
}

}  // namespace norms
