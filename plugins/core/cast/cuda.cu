#include "core/cast/convert.hpp"
#include "core/cast/kernels.hpp"
#include "core/map.cuh"

namespace od::core {
namespace {

template <class To>
struct ConvertTo {
  template <class From>
  __device__ To operator()(From value) const {
    return convert<To>(value);
  }
};

}  // namespace

void cast_cuda(Call call, const CastRun& run) {
  with_type(run.to_dtype, [&]<class To>(To) {
    with_type(run.from_dtype, [&]<class From>(From) {
      map<ConvertTo<To>>(call, run.count, static_cast<To*>(run.to),
                         static_cast<const From*>(run.from));
    });
  });
}

}  // namespace od::core
