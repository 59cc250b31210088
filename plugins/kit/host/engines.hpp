// The host's side of the kernel kit: from an operator's arithmetic to its kernels on each device.
//
// An operator is one file, which is compiled as C++, CUDA and GLSL. It has a struct Params and
// functions of it, then includes an engine from kit/engines, and last describes itself to the host.
// docs/development.md has an example.
#pragma once

#include <opdock/philox.h>

#include <cmath>
#include <numbers>
#include <opdock/cpp/indexer.hpp>

#include "image/general.hpp"
#include "image/kernels.hpp"
#include "image/regions.hpp"
#include "kit/host/cpu_gather.hpp"
#include "kit/host/cpu_reduce.hpp"
#include "kit/host/cpu_stencils.hpp"
#include "kit/host/gpu.hpp"
#include "kit/host/registry.hpp"
#include "kit/host/units.hpp"

#if OPDOCK_VULKAN
#define OD_SHADER(code) code
#else
#define OD_SHADER(code) \
  {                     \
  }
#endif

// Enters operators in the plugin.
#define OD_REGISTER(...)                                              \
  std::vector<Op> make_ops() { return std::vector<Op>{__VA_ARGS__}; } \
  const Registration kRegistration(make_ops)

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

template <class Params, auto MakeParams>
constexpr Recipe kRecipe{sizeof(Params), [](const od_call* image, Table& table, uint32_t offset) {
                           const Params params = detail::invoke<MakeParams>(image);
                           std::memcpy(table.at(offset), &params, sizeof params);
                         }};

// `Engine` has an operator's Params and kProgram, and says how the CPU and a GPU run it.
template <class Engine, auto MakeParams, auto Supports>
class Kernels {
 public:
  static Op add_to(Op op) {
    (void)Op(op).cpu<MakeParams>();  // throws unless its parameters are the attributes
    return image::add_kernels<on_cpu, OD_IF_CUDA(on_gpu), OD_IF_VULKAN(on_gpu), lacks_on_vulkan,
                              Supports>(op, Engine::kTraits);
  }

 private:
  static void on_cpu(Call call) {
    Engine::on_cpu(call, kRecipe<typename Engine::Params, MakeParams>);
  }
  static void on_gpu(Call call) {
    Engine::kOnGpu(call, Engine::kProgram, kRecipe<typename Engine::Params, MakeParams>);
  }
  static const char* lacks_on_vulkan(Call call) {
    return vulkan::refusal(call, Engine::kProgram.shader);
  }
};

}  // namespace od::kit
