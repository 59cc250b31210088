// From an operator's arithmetic to its kernels on each device.
#pragma once

#include "opdock/kit/detail/cpu_floats.hpp"
#include "opdock/kit/detail/cpu_gather.hpp"
#include "opdock/kit/detail/cpu_maps.hpp"
#include "opdock/kit/detail/cpu_stencils.hpp"
#include "opdock/kit/detail/gpu.hpp"
#include "opdock/kit/detail/kernels.hpp"

#if OPDOCK_VULKAN
#define OD_SHADER(code) code
#else
#define OD_SHADER(code) \
  {                     \
  }
#endif

namespace od::kit {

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
    if constexpr (requires { Engine::kInputs; }) {
      constexpr od_dtypes kFloats = OD_FLOAT32 | OD_FLOAT16 | OD_BFLOAT16;
      constexpr uint64_t kTraits = OD_KERNEL_IN_PLACE | OD_KERNEL_BATCH;
      if (Items(op.describe()->inputs).size() != Engine::kInputs)
        fail(OD_ERROR_PLUGIN, "operator '", op.describe()->name, "' must have OD_INPUTS inputs");
      if constexpr (OPDOCK_CUDA != 0)
        op.cuda<on_gpu, Supports>({kFloats, kTraits | OD_KERNEL_CAPTURE, 16});
      if constexpr (OPDOCK_VULKAN != 0)
        op.vulkan<on_gpu, image::both<Supports, lacks_on_vulkan>>({kFloats, kTraits, 16});
      return op.cpu<on_cpu, Supports>({kFloats, OD_KERNEL_IN_PLACE});
    } else {
      return image::add_image_kernels<on_cpu, OD_IF_CUDA(on_gpu), OD_IF_VULKAN(on_gpu),
                                      lacks_on_vulkan, Supports>(op, Engine::kTraits);
    }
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
