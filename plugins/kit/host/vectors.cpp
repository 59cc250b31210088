// The kit uses the instruction set that Highway's kernels do.
#include "opdock/kit/detail/vectors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kit/host/vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace od::kit::HWY_NAMESPACE {

Vectors own_vectors() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return __builtin_cpu_supports("avx512vbmi") ? Vectors::kAvx512 : Vectors::kAvx2;
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return Vectors::kAvx2;
#else
  return Vectors::kBaseline;
#endif
}

}  // namespace od::kit::HWY_NAMESPACE

#if HWY_ONCE
namespace od::kit {

HWY_EXPORT(own_vectors);

Vectors widest_vectors() { return HWY_DYNAMIC_DISPATCH(own_vectors)(); }

}  // namespace od::kit
#endif
