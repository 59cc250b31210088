// Fills the parameters of a C++ function from a call. Inputs, outputs and attributes are each
// taken in their declared order; a function may stop short of the last ones.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "call.hpp"

namespace od {
inline namespace v1 {
namespace detail {

enum class Role : uint8_t { kInput, kOutput, kAttr, kOther };

// What a parameter expects of the descriptor: a dtype (0 for any) or an OD_VALUE_* type.
struct Need {
  Role role;
  od_dtypes dtype = 0;
  int32_t value_type = OD_VALUE_NONE;
  bool optional = false;
};

template <class T>
constexpr int32_t value_type() {
  if constexpr (std::is_same_v<T, bool>) {
    return OD_VALUE_BOOL;
  } else if constexpr (std::is_integral_v<T>) {
    return OD_VALUE_INT;
  } else if constexpr (std::is_floating_point_v<T>) {
    return OD_VALUE_FLOAT;
  } else if constexpr (std::is_same_v<T, DLDataType>) {
    return OD_VALUE_DTYPE;
  } else if constexpr (std::is_same_v<T, Dims>) {
    return OD_VALUE_INTS;
  } else if constexpr (std::is_same_v<T, std::span<const double>>) {
    return OD_VALUE_FLOATS;
  } else {
    static_assert(std::is_enum_v<T> || std::is_convertible_v<const char*, T>,
                  "not a type that an attribute or a kernel's parameter can have");
    return OD_VALUE_STRING;
  }
}

// Thrown where a shape rule needs the value of a variable attribute before that exists.
struct UnknownValue {};

template <class T>
struct Param {
  static constexpr Need kNeed{Role::kAttr, 0, value_type<T>()};
  static T get(const od_call* call, int index) {
    const od_value& value = *call->attrs[index];
    if (value.type == OD_VALUE_NONE) throw UnknownValue();
    constexpr int32_t kType = value_type<T>();
    if constexpr (kType == OD_VALUE_INT) {
      if (!std::in_range<T>(value.integer)) {
        fail(OD_ERROR_VALUE, "attribute '", value.name, "' is out of range: ", value.integer);
      }
    }
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(value.integer);
    } else if constexpr (kType == OD_VALUE_FLOAT) {
      return static_cast<T>(value.real);
    } else if constexpr (kType == OD_VALUE_DTYPE) {
      return value.dtype;
    } else if constexpr (kType == OD_VALUE_INTS) {
      return {value.integers, static_cast<size_t>(value.count)};
    } else if constexpr (kType == OD_VALUE_FLOATS) {
      return {value.reals, static_cast<size_t>(value.count)};
    } else {
      return value.text;
    }
  }
};

template <class T>
struct Param<std::optional<T>> {
  static constexpr Need kNeed{Role::kAttr, 0, value_type<T>(), true};
  static std::optional<T> get(const od_call* call, int index) {
    if (call->attrs[index]->type == OD_VALUE_NONE) return std::nullopt;
    return Param<T>::get(call, index);
  }
};

template <class T, Role kRole, od_dtypes kDtype>
struct TensorParam {
  static constexpr Need kNeed{kRole, kDtype};
  static T get(const od_call* call, int index) {
    const T tensor(
        (kRole == Role::kInput ? call->inputs : call->outputs)[index * call->batch_size]);
    if (kDtype != 0 && tensor && bit_of(tensor.dtype()) != kDtype) {
      fail(OD_ERROR_TYPE, kRole == Role::kInput ? "input " : "output ", index, " has dtype ",
           name_of(tensor.dtype()), "; the kernel takes ", names_of(kDtype));
    }
    return tensor;
  }
};
template <>
struct Param<Input> : TensorParam<Input, Role::kInput, 0> {};
template <>
struct Param<Output> : TensorParam<Output, Role::kOutput, 0> {};
template <class T>
struct Param<In<T>> : TensorParam<In<T>, Role::kInput, bit_of(dtype_of<T>())> {};
template <class T>
struct Param<Out<T>> : TensorParam<Out<T>, Role::kOutput, bit_of(dtype_of<T>())> {};

template <>
struct Param<Call> {
  static constexpr Need kNeed{Role::kOther};
  static Call get(const od_call* call, int /*index*/) { return Call(call); }
};
template <class T>
struct Param<State<T>> {
  static constexpr Need kNeed{Role::kOther};
  static State<T> get(const od_call* call, int /*index*/) { return State<T>(call->op_state); }
};

template <class T>
struct Param<KernelState<T>> {
  static constexpr Need kNeed{Role::kOther};
  static KernelState<T> get(const od_call* call, int /*index*/) {
    return KernelState<T>(call->kernel_state);
  }
};

template <class... Params>
struct Signature {
  static std::vector<Need> needs() { return {Param<Params>::kNeed...}; }

  template <auto Function, size_t... I>
  static auto invoke([[maybe_unused]] const od_call* call, std::index_sequence<I...> /*all*/) {
    return Function(Param<Params>::get(call, std::integral_constant<int, index(I)>::value)...);
  }
  template <auto Function>
  static auto invoke(const od_call* call) {
    return invoke<Function>(call, std::index_sequence_for<Params...>());
  }

  // Only an Output beside a Call can be missing, for the kernel to make.
  static void need_outputs([[maybe_unused]] const od_call* call) {
    [[maybe_unused]] constexpr bool kCanMake = (std::is_same_v<Params, Call> || ...);
    [[maybe_unused]] int index = 0;
    [[maybe_unused]] const auto check = [&](const Need& need) {
      if (need.role != Role::kOutput) return;
      if ((need.dtype != 0 || !kCanMake) && call->outputs[index * call->batch_size] == nullptr) {
        fail(OD_ERROR_PLUGIN, "output ", index, " is not allocated; declare it with od::like or ",
             "a shape rule, or make it through od::Call");
      }
      ++index;
    };
    (check(Param<Params>::kNeed), ...);
  }

 private:
  // How many earlier parameters have the same role.
  static constexpr int index(size_t position) {
    const std::array<Role, sizeof...(Params)> roles{Param<Params>::kNeed.role...};
    int count = 0;
    for (size_t at = 0; at < position; ++at) count += roles[at] == roles[position] ? 1 : 0;
    return count;
  }
};

template <class Result, class... Params>
Signature<std::remove_cvref_t<Params>...> signature(Result (*)(Params...));

template <auto Function>
using SignatureOf = decltype(signature(Function));

template <auto Function>
auto invoke(const od_call* call) {
  return SignatureOf<Function>::template invoke<Function>(call);
}

template <auto Function>
od_status run_thunk(const od_call* call) noexcept {
  return guarded(call, OD_NO_SAMPLE, [call] {
    SignatureOf<Function>::need_outputs(call);
    invoke<Function>(call);
  });
}

template <auto Function>
const char* supports_thunk(const od_call* call) noexcept {
  try {
    return invoke<Function>(call);
  } catch (...) {
    return "its `supports` test threw an exception";
  }
}

// A rule returns one Shape, an array of them (one an output), or nothing if it only checks.
template <auto Function>
od_status shapes_thunk(const od_call* call, od_shape* const* outputs) noexcept {
  const auto store = [&](int index, const Shape& shape) {
    od_shape& target = *outputs[index * call->batch_size];
    target.dtype = shape.dtype;
    target.ndim = shape.ndim;
    std::ranges::copy(shape.extents(), target.dims);
  };
  const auto apply = [&] {
    using Result = decltype(invoke<Function>(call));
    if constexpr (std::is_void_v<Result>) {
      invoke<Function>(call);
    } else if constexpr (std::is_same_v<Result, Shape>) {
      store(0, invoke<Function>(call));
    } else {
      const Result shapes = invoke<Function>(call);
      if (std::ssize(shapes) != call->num_outputs) {
        fail(OD_ERROR_PLUGIN, "the shape rule gave ", shapes.size(), " shapes for ",
             call->num_outputs, " outputs");
      }
      for (int index = 0; index < call->num_outputs; ++index) store(index, shapes[index]);
    }
  };
  return guarded(call, OD_NO_SAMPLE, [&] {
    try {
      apply();
    } catch (const UnknownValue&) {  // NOLINT(bugprone-empty-catch): the shapes stay unknown
    }
  });
}

template <auto Function>
od_status prepare_thunk(const od_call* call, void** state) noexcept {
  return guarded(call, OD_NO_SAMPLE, [&] {
    using Result = decltype(invoke<Function>(call));
    if constexpr (std::is_void_v<Result>) {
      invoke<Function>(call);
    } else {
      *state = std::make_unique<Result>(invoke<Function>(call)).release();
    }
  });
}

}  // namespace detail
}  // namespace v1
}  // namespace od
