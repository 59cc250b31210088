// The kernel kit: an operator states its arithmetic once, and an engine runs it on the CPU, CUDA
// and Vulkan, with vectors, threads, ragged batches and a value for each sample.
//
// The operator is one file, which is compiled as C++, CUDA and GLSL through kit/unit.*.in:
//
//   struct Params { float slope; };
//   OD_FN float map(float x, Params p) { return x < 0.0F ? p.slope * x : x; }
//   #include "opdock/kit/floats.kit"
//
//   #ifdef OD_HOST
//   inline Params params(float slope) { return {slope}; }
//   OD_REGISTER(with_kernels<params>(float_op("leak", "Leaky ReLU.").attr("slope", 0.01)));
//   #endif
//
// The engines are the .kit files of kit/, and a plugin that uses one compiles kit/engines.cpp too.
// Kernels that are written by hand need only this header, for narrow floats and checked launches,
// and the .glsl files of kit/. What lies in kit/detail may change in any release.
#pragma once

#include "opdock/kit/half.hpp"

#ifdef __CUDACC__
#include "opdock/kit/cuda.cuh"
#else
#include "opdock/kit/detail/engines.hpp"
#include "opdock/kit/detail/registry.hpp"

// Enters a file's operators in the plugin.
#define OD_REGISTER(...)                                              \
  std::vector<Op> make_ops() { return std::vector<Op>{__VA_ARGS__}; } \
  const Registration kRegistration(make_ops)

// As OD_PLUGIN, with the operators of the kit's files besides any that are listed.
#define OD_KIT_PLUGIN(name, version, ...) \
  OD_PLUGIN(name, version, ::od::kit::Registration::all_and({__VA_ARGS__}))

namespace od::kit {

// For Attr's `range`, where any number will do that float32 arithmetic on bytes can take.
constexpr std::pair kAnyFactor{-1e6, 1e6};

// Takes an image, and gives one of its shape.
inline Op image_op(const char* name, const char* doc) {
  return op(name, doc)
      .input("x", image::kImageArg)
      .output("y", like("x"))
      .shapes<check_bounded_images>()
      .tolerance(1e-5, 1e-5);
}

// Devices differ in the last bits of floats.
inline Op with_float_tolerances(Op op) {
  return op.tolerance(1e-6, 1e-5)
      .tolerance_for(OD_FLOAT16, 1e-6, 1e-3)
      .tolerance_for(OD_BFLOAT16, 1e-6, 8e-3);
}

// Takes floats of any shape, and gives the like.
inline Op float_op(const char* name, const char* doc) {
  return with_float_tolerances(op(name, doc).input("x").output("y", like("x")));
}

// The backward operator of a float_op with one input.
inline Op float_backward_op(const char* name, const char* doc) {
  return with_float_tolerances(
      op(name, doc).input("dy", like("x")).input("x").output("dx", like("x")));
}

}  // namespace od::kit
#endif
