#include "core/kernels.hpp"
#include "core/ops.hpp"
#include "core/stack/kernels.hpp"
#include "opdock/kit/shared.hpp"

namespace od::core {
namespace {

Shape stacked_shape(Call call) {
  const Input first = call.input(0);
  for (int64_t sample = 1; sample < call.batch_size(); ++sample) {
    const Dims other = call.input(0, sample).shape();
    if (std::ranges::equal(other, first.shape())) continue;
    throw Error(OD_ERROR_VALUE,
                text("input 'batch' has shape ", shape_text(other), "; expected ",
                     shape_text(first.shape()), ", as its first sample has"),
                sample);
  }
  Shape shape(first.dtype(), {call.batch_size()});
  for (const int64_t extent : first.shape()) shape.push_back(extent);
  return shape;
}

void stack_cpu(Call call) {
  if (call.output(0).size() == 0) return;
  call.parallel_for(call.batch_size(), grain_for(call.input(0).bytes()),
                    [call](int64_t begin, int64_t end) {
                      for (; begin < end; ++begin) stack_sample(copy_cpu, call, begin);
                    });
}

}  // namespace

Op stack_op() {
  Kernel kernel = kCopyKernel;
  kernel.traits |= OD_KERNEL_BATCH;
  Op described =
      op("stack", "Copies a batch of samples of one shape into one tensor with a new first axis.")
          .input("batch")
          .output("y", {.flags = OD_ARG_PER_BATCH})
          .shapes<stacked_shape>()
          .example("uint8[48,64,3]");
  return add_kernels<stack_cpu, OD_IF_CUDA(stack_cuda), OD_IF_VULKAN(stack_vulkan)>(described,
                                                                                    kernel);
}

}  // namespace od::core
