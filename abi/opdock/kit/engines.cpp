// What the kit's engines share. A plugin that uses one compiles this file, once.
#include "opdock/kit/detail/cpu_gather.inl"
#include "opdock/kit/detail/cpu_maps.inl"
#include "opdock/kit/detail/gpu.inl"
#include "opdock/kit/detail/images.inl"
#include "opdock/kit/detail/launcher.inl"
#include "opdock/kit/detail/samples.inl"

// A plugin may choose the instruction set itself.
#ifndef OD_KIT_OWN_VECTORS
od::kit::Vectors od::kit::widest_vectors() {
#ifdef OD_FOR_AVX512
  if (__builtin_cpu_supports("avx512vbmi")) return Vectors::kAvx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return Vectors::kAvx2;
#endif
  return Vectors::kBaseline;
}
#endif
