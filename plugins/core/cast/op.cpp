#include "common/layout.hpp"
#include "core/cast/kernels.hpp"
#include "core/copy/kernels.hpp"
#include "core/kernels.hpp"
#include "core/ops.hpp"

namespace od::core {
namespace {

Shape cast_shape(Input x, DLDataType dtype) { return {dtype, x.shape()}; }

// Conversion needs both sides to lie alike, without gaps. Other layouts go through the tuned copy,
// which is faster than 169 strided conversions could be.
template <void (*kCast)(Call, const CastRun&), CopyFunction kCopy>
void cast(Call call, Input x, Output y) {
  if (x.size() == 0) return;
  const Walk<2> walk({y, x});
  if (walk.rank == 1 && walk.axes[0].step == Walk<2>::Offsets{y.item_size(), x.item_size()}) {
    kCast(call,
          {y.data() + walk.start[0], y.dtype(), x.data() + walk.start[1], x.dtype(), x.size()});
    return;
  }
  std::optional<Layout> compact_x;
  std::optional<Layout> compact_y;
  const View from = x.is_compact() ? View(x) : compact_x.emplace(call, x).view();
  const View to = y.is_compact() ? View(y) : compact_y.emplace(call, y).view();
  if (compact_x) kCopy(call, from, x);
  kCast(call, {to.data(), y.dtype(), from.data(), x.dtype(), x.size()});
  if (compact_y) kCopy(call, y, to);
}

}  // namespace

Op cast_op() {
  constexpr Kernel kKernel{.dtypes = OD_REAL_DTYPES,
                           .traits = OD_KERNEL_STRIDED | OD_KERNEL_IN_PLACE | OD_KERNEL_CAPTURE};
  Attr dtype{.doc = "The output's dtype."};
  for (const NamedDtype& known : kDtypes) {
    if ((bit_of(known.dtype) & OD_REAL_DTYPES) != 0) dtype.choices.push_back(known.name.data());
  }
  Op described =
      op("cast",
         "Converts to another dtype, rounding half to even. Integers saturate and NaN gives 0; "
         "bool is x != 0.")
          .input("x")
          .output("y")
          .required<DLDataType>("dtype", dtype)
          .shapes<cast_shape>()
          .example("uint8[48,64,3]", "dtype=float16")
          .example("float32[1000]", "dtype=uint8");
  return add_kernels<cast<cast_cpu, copy_cpu>, OD_IF_CUDA(cast<cast_cuda, copy_cuda>),
                     OD_IF_VULKAN(cast<cast_vulkan, copy_vulkan>)>(described, kKernel);
}

}  // namespace od::core
