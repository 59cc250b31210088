// Addition and multiplication as NumPy does them: integers wrap, bools are `or` and `and`, and the
// 16-bit floats compute in float and round once.
#pragma once

#include "core/dtypes.hpp"

namespace od::core {

enum class Operation : uint8_t { kAdd, kMultiply };

template <Operation kOperation>
struct Apply {
  template <class T>
  OD_SHARED T operator()(T a, T b) const {
    constexpr bool kAdds = kOperation == Operation::kAdd;
    if constexpr (std::is_same_v<T, Bool>) {
      const int left = a.byte != 0 ? 1 : 0;
      const int right = b.byte != 0 ? 1 : 0;
      return {static_cast<uint8_t>(kAdds ? left | right : left & right)};
    } else if constexpr (kIsHalf<T>) {
      return narrow<T>((*this)(widen(a), widen(b)));
    } else {
      // Narrow integers would be promoted to int, which may not overflow.
      using Wide = std::conditional_t<(sizeof(T) < 4), uint32_t, T>;
      return static_cast<T>(kAdds ? Wide{a} + Wide{b} : Wide{a} * Wide{b});
    }
  }
};

// Calls visit(Apply, T{}). Signed integers wrap as unsigned ones do, and share their code.
template <class Visit>
void with_arithmetic(Operation operation, DLDataType dtype, const Visit& visit) {
  if (dtype.code == kDLInt) dtype.code = kDLUInt;
  with_type(dtype, [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T> || std::is_unsigned_v<T>) {
      if (operation == Operation::kAdd) {
        visit(Apply<Operation::kAdd>(), T{});
      } else {
        visit(Apply<Operation::kMultiply>(), T{});
      }
    }
  });
}

// For tensors that are not empty.
void arithmetic_cpu(Call call, Operation operation, View y, View a, View b);
void arithmetic_cuda(Call call, Operation operation, View y, View a, View b);
void arithmetic_vulkan(Call call, Operation operation, View y, View a, View b);
const char* takes_arithmetic_vulkan(Call call);

}  // namespace od::core
