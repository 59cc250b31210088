// The compiler vectorises each loop, once for every instruction set that Highway targets.
#include <utility>

#include "core/arithmetic/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/arithmetic/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::core::HWY_NAMESPACE {

using Loop = void (*)(std::byte* y, const std::byte* a, const std::byte* b,
                      const Walk<3>::Axis& run);

template <class Function, class T>
HWY_INLINE void combine(T* y, const T* a, const T* b, int64_t count, int64_t y_step, int64_t a_step,
                        int64_t b_step) {
  OD_INDEPENDENT_LOOP
  for (int64_t at = 0; at < count; ++at) {
    store_element(y + at * y_step,
                  Function()(load_element(a + at * a_step), load_element(b + at * b_step)));
  }
}

template <class Function, class T>
void combine_run(std::byte* y_bytes, const std::byte* a_bytes, const std::byte* b_bytes,
                 const Walk<3>::Axis& run) {
  using Offsets = Walk<3>::Offsets;
  constexpr int64_t kItem = sizeof(T);
  auto* y = reinterpret_cast<T*>(y_bytes);
  const auto* a = reinterpret_cast<const T*>(a_bytes);
  const auto* b = reinterpret_cast<const T*>(b_bytes);
  if (run.step == Offsets{kItem, kItem, kItem}) {
    combine<Function>(y, a, b, run.extent, 1, 1, 1);
  } else if (run.step == Offsets{kItem, kItem, 0}) {
    const T constant = *b;
    combine<Function>(y, a, &constant, run.extent, 1, 1, 0);
  } else if (run.step == Offsets{kItem, 0, kItem}) {
    const T constant = *a;
    combine<Function>(y, &constant, b, run.extent, 1, 0, 1);
  } else {
    combine<Function>(y, a, b, run.extent, run.step[0] / kItem, run.step[1] / kItem,
                      run.step[2] / kItem);
  }
}

Loop find_loop(Operation operation, DLDataType dtype) {
  Loop loop = nullptr;
  with_arithmetic(operation, dtype,
                  [&]<class Function, class T>(Function, T) { loop = combine_run<Function, T>; });
  return loop;
}

}  // namespace od::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::core {

HWY_EXPORT(find_loop);

void arithmetic_cpu(Call call, Operation operation, View y, View a, View b) {
  constexpr int64_t kShortRun = 8;
  constexpr int64_t kPiece = 1024;
  const auto loop = HWY_DYNAMIC_DISPATCH(find_loop)(operation, y.dtype());
  Walk<3> walk({y, a, b});
  Walk<3>::Axis along = walk.take(0);
  // A short innermost axis, such as the channels, becomes the outer loop over cached pieces.
  Walk<3>::Axis across{1, {}};
  if (along.extent < kShortRun && walk.rank > 0) across = std::exchange(along, walk.take(0));
  const auto combine = [&](Walk<3>::Offsets at, int64_t count) {
    const int64_t piece = across.extent > 1 ? kPiece : count;
    for (int64_t first = 0; first < count; first += piece) {
      for (int64_t line = 0; line < across.extent; ++line) {
        const auto offset = [&](size_t t) {
          return at[t] + first * along.step[t] + line * across.step[t];
        };
        loop(y.data() + offset(0), a.data() + offset(1), b.data() + offset(2),
             {std::min(piece, count - first), along.step});
      }
    }
  };
  call.parallel_for(walk.positions() * along.extent, grain_for(2 * y.item_size() * across.extent),
                    [&](int64_t begin, int64_t end) { walk.each_run(along, begin, end, combine); });
}

}  // namespace od::core
#endif
