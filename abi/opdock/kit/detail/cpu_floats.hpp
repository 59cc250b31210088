// The CPU's engine that maps floats of any shape.
#pragma once

#include "opdock/kit/detail/samples.hpp"
#include "opdock/kit/detail/vectors.hpp"
#include "opdock/kit/half.hpp"

namespace od::kit {

template <class Math, class T>
void map_floats(Call call, const typename Math::Params& given) {
  const View x = call.input(0), other = call.input(Math::kInputs - 1), y = call.output(0);
  call.parallel_for(y.size(), grain_for(sizeof(T)), [&](int64_t begin, int64_t end) {
    vectorised([&] {
      const auto params = given;
      const T *const a = x.data<T>() + begin, *const b = other.data<T>() + begin;
      T* const to = y.data<T>() + begin;
      const int64_t count = end - begin;
      OD_INDEPENDENT_LOOP
      for (int64_t at = 0; at < count; ++at)
        to[at] = narrow<T>(Math::apply(widen(a[at]), widen(b[at]), params));
    });
  });
}

template <class Math>
void map_floats_on_cpu(Call call, const Recipe& recipe) {
  Table table(call);
  Sample sample{};
  sample.params = add_params(call, 0, recipe, table);
  const auto params = sample.params_in<typename Math::Params>(table);
  switch (bit_of(call.input(0).dtype())) {
    case OD_FLOAT16: return map_floats<Math, Float16>(call, params);
    case OD_BFLOAT16: return map_floats<Math, BFloat16>(call, params);
    default: return map_floats<Math, float>(call, params);
  }
}

}  // namespace od::kit
