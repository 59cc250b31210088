// A call's inputs, checked against the operator's descriptor.
#pragma once

#include <optional>

#include "dispatch/invocation.hpp"
#include "dispatch/table.hpp"

namespace od::rt {

class Inputs {
 public:
  Inputs(const Op& op, int64_t batch_size, const od_tensor* const* tensors, int count,
         bool needs_data, std::pmr::memory_resource& memory);

  [[nodiscard]] int count() const { return table_.rows(); }
  [[nodiscard]] int64_t batch_size() const { return table_.columns(); }
  [[nodiscard]] Table<Operand>& table() { return table_; }
  Operand& operator()(int index, int64_t sample) { return table_(index, sample); }

  // From read_variables.
  void set_attrs(const od_value* const* const* by_sample) { sample_attrs_ = by_sample; }
  // Sets a call's counts and attributes, for that sample alone or else for the whole batch.
  void describe(od_call& call, bool by_sample, int64_t sample) const {
    call.num_inputs = op_.inputs().has_variables() ? op_.inputs().declared() : count();
    call.batch_size = by_sample ? 1 : batch_size();
    if (sample_attrs_ == nullptr) return;
    call.sample_attrs = sample_attrs_ + sample;
    call.attrs = *call.sample_attrs;
  }

  // The bits for the call's dtype, or 0.
  [[nodiscard]] od_dtypes dtype() const { return dtype_; }
  [[nodiscard]] DLDataType call_dtype() const {
    return dtype_input_ >= 0 ? table_(dtype_input_, 0).view().dtype() : DLDataType{};
  }

  // The device of the first input that is not host-side. Throws if their elements lie on two.
  [[nodiscard]] std::optional<DLDevice> device() const;

  // Calls visit(operand) for each sample of an input, but only once for a run of samples that share
  // a tensor; what it leaves in `operand` holds for them all.
  template <class Visit>
  void each_distinct(int index, const Visit& visit) {
    const od_tensor* previous = nullptr;
    for (int64_t sample = 0; sample < batch_size(); ++sample) {
      Operand& operand = table_(index, sample);
      if (!operand) return;
      if (operand.tensor == previous) {
        operand = table_(index, sample - 1);
        continue;
      }
      previous = operand.tensor;
      visit(operand);
    }
  }

 private:
  void take(int index, const od_tensor* const* samples, bool needs_data,
            std::pmr::memory_resource& memory);
  void check_dtype(int index);
  void check_like(int index) const;

  const Op& op_;
  Table<Operand> table_;
  const od_value* const* const* sample_attrs_ = nullptr;
  od_dtypes dtype_ = 0;
  int dtype_input_ = -1;
};

// Throws an error about one sample.
template <class... Parts>
[[noreturn, gnu::cold]] void fail_sample(od_status code, int64_t sample, const Parts&... parts) {
  throw Error(code, text(parts...), sample);
}

// Throws that a sample lacks the dtype or rank of the first.
[[noreturn]] void refuse_mixed(const std::string& label, int64_t sample, const Shape& shape,
                               const Shape& first);

// Whether its elements exist, in host memory.
inline bool is_readable(const Operand& operand) {
  return operand.is_on_host() && (operand.info.bytes == 0 || operand.view().data() != nullptr);
}

inline const od_tensor* tensor_of(const Operand& operand) { return operand.tensor; }

}  // namespace od::rt
