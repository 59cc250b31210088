#include "common/vulkan/baseline.hpp"
#include "core/arithmetic/kernels.hpp"
#include "core/map_vulkan.hpp"
#include "shaders/arithmetic.h"
#include "shaders/arithmetic_double.h"

namespace od::core {

const char* takes_arithmetic_vulkan(Call call) {
  if (bit_of(call.input(0).dtype()) == OD_FLOAT64) return vulkan::refusal(call, kArithmeticDouble);
  return vulkan::needs_baseline(call);
}

void arithmetic_vulkan(Call call, Operation operation, View y, View a, View b) {
  DLDataType dtype = y.dtype();
  if (dtype.code == kDLInt) dtype.code = kDLUInt;
  const auto code = bit_of(dtype) == OD_FLOAT64 ? vulkan::Code(kArithmeticDouble) : kArithmetic;
  map_vulkan(
      call, {code, dtype, dtype, {y.data(), a.data(), b.data()}, operation == Operation::kMultiply},
      Walk<3>({y, a, b}));
}

}  // namespace od::core
