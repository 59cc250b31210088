// The compiler vectorises each conversion, once for every instruction set that Highway targets.
#include "core/cast/convert.hpp"
#include "core/cast/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cast/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::core::HWY_NAMESPACE {

using Loop = void (*)(void* to, const void* from, int64_t begin, int64_t end);

template <class To, class From>
void convert_range(void* to, const void* from, int64_t begin, int64_t end) {
  OD_INDEPENDENT_LOOP
  for (int64_t at = begin; at < end; ++at) {
    store_element(static_cast<To*>(to) + at,
                  convert<To>(load_element(static_cast<const From*>(from) + at)));
  }
}

Loop find_loop(DLDataType to, DLDataType from) {
  Loop loop = nullptr;
  with_type(to, [&]<class To>(To) {
    with_type(from, [&]<class From>(From) { loop = convert_range<To, From>; });
  });
  return loop;
}

}  // namespace od::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::core {

HWY_EXPORT(find_loop);

void cast_cpu(Call call, const CastRun& run) {
  const auto loop = HWY_DYNAMIC_DISPATCH(find_loop)(run.to_dtype, run.from_dtype);
  call.parallel_for(run.count, grain_for(item_size(run.to_dtype) + item_size(run.from_dtype)),
                    [&](int64_t begin, int64_t end) { loop(run.to, run.from, begin, end); });
}

}  // namespace od::core
#endif
