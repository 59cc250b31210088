#include "common/layout.hpp"
#include "core/copy/kernels.hpp"
#include "core/kernels.hpp"
#include "core/ops.hpp"

namespace od::core {
namespace {

using Order = std::array<int, OD_MAX_RANK>;

// For each axis of the output, the input's.
Order order_of(View x, std::optional<Dims> axes) {
  const int rank = x.rank();
  if (axes && std::ssize(*axes) != rank) {
    fail(OD_ERROR_VALUE, "attribute 'axes' has ", axes->size(), " items, but input 'x' has rank ",
         rank, " (shape ", shape_text(x.shape()), ")");
  }
  Order order{};
  uint32_t seen = 0;
  for (int at = 0; at < rank; ++at) {
    const int64_t axis = axes ? (*axes)[at] : rank - 1 - at;
    if (axis < -rank || axis >= rank) {
      fail(OD_ERROR_VALUE, "attribute 'axes' holds ", axis, "; expected ", -rank, " to ", rank - 1);
    }
    order[at] = static_cast<int>(axis < 0 ? axis + rank : axis);
    if (((seen >> order[at]) & 1) != 0) {
      fail(OD_ERROR_VALUE, "attribute 'axes' names axis ", order[at], " twice");
    }
    seen |= 1U << order[at];
  }
  return order;
}

Shape transposed_shape(Input x, std::optional<Dims> axes) {
  const Order order = order_of(x, axes);
  Shape shape(x);
  for (int at = 0; at < x.rank(); ++at) shape[at] = x.shape(order[at]);
  return shape;
}

template <CopyFunction kCopy>
void transpose(Call call, Input x, Output y, std::optional<Dims> axes) {
  const Order order = order_of(x, axes);
  Layout turned(x);
  for (int at = 0; at < x.rank(); ++at)
    turned.set_axis(at, x.shape(order[at]), x.stride(order[at]));
  kCopy(call, y, turned.view());
}

}  // namespace

Op transpose_op() {
  Op described =
      op("transpose", "Copies a tensor with its axes in another order.")
          .input("x")
          .output("y")
          .optional<Dims>("axes", {.doc = "The input's axis for each of the output's; by default "
                                          "they are reversed. Negative ones count from the last."})
          .shapes<transposed_shape>()
          .example("uint8[48,64,3]", "axes=2,0,1")
          .example("float32[37,53]");
  return add_kernels<transpose<copy_cpu>, OD_IF_CUDA(transpose<copy_cuda>),
                     OD_IF_VULKAN(transpose<copy_vulkan>)>(described, kCopyKernel);
}

}  // namespace od::core
