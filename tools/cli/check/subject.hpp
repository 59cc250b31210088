// One case of an operator on one device, with its data.
#pragma once

#include "cases/elements.hpp"
#include "check/verdict.hpp"

namespace od::cli {

// Compact host tensors, laid out as od_run_batch has them. One is null where there is none.
using Tensors = std::vector<Tensor>;

// Its functions throw a Verdict.
class Subject {
 public:
  // Borrows `op`. Refuses the case, or skips it where the device has no kernel for it.
  Subject(const Operator& op, DLDevice device, const Case& spec, uint64_t seed, Data data);

  // The same case on another device, with other data, or only one of its samples.
  [[nodiscard]] Subject on(DLDevice device) const;
  [[nodiscard]] Subject with(Tensors inputs) const;
  [[nodiscard]] Subject reseeded(uint64_t offset) const;
  [[nodiscard]] Subject only(size_t sample) const;
  // With that value of an attribute, if the case then runs.
  [[nodiscard]] std::optional<Subject> with_constant(const od_attr_desc& attr,
                                                     const std::string& value) const;
  // Where each sample is given, as an input, the attribute's value in one of `singles`.
  [[nodiscard]] Subject with_values(const od_attr_desc& attr,
                                    std::span<const Subject> singles) const;
  // The same case for each other kernel of the device that takes it.
  [[nodiscard]] std::vector<Subject> by_other_kernels() const;

  [[nodiscard]] const od_op_desc& desc() const { return op_.desc(); }
  [[nodiscard]] const od_value* const* attrs() const { return od_prepared_attrs(prepared_->get()); }
  [[nodiscard]] DLDevice device() const { return device_; }
  [[nodiscard]] size_t batch_size() const { return spec_.samples.size(); }
  [[nodiscard]] const Tensors& inputs() const { return inputs_; }
  [[nodiscard]] const od_kernel_desc& kernel() const { return *kernel_; }
  // Whether the case gives the values of an input, which other values would not do for.
  [[nodiscard]] bool has_fixed_values() const { return spec_.has_values(); }
  // Whether any kernel for the device has the trait.
  [[nodiscard]] bool claims(uint64_t trait) const;
  // For the choices of a test: the same for each run of this case.
  [[nodiscard]] Random random() const;

  [[nodiscard]] const od_arg_desc& input(size_t cell) const;
  [[nodiscard]] const od_arg_desc& output(size_t cell) const;
  // "output 'y' of sample 2".
  [[nodiscard]] std::string label(const char* kind, const od_arg_desc& argument, size_t cell) const;
  [[nodiscard]] DLDevice home(const od_arg_desc& argument) const {
    return has_flag(argument, OD_ARG_HOST) ? kCpu : device_;
  }

  // Whether the kernel takes each sample's data, alone, without an error.
  [[nodiscard]] bool runs() const;
  // For these inputs. It runs the operator if the shape rule does not know them all.
  [[nodiscard]] std::vector<Shape> output_shapes(const Tensors& inputs) const;
  // Into outputs that the runtime makes.
  [[nodiscard]] Tensors run_unguarded() const { return run_with(inputs_, RunOptions()); }
  void launch(std::span<const od_tensor* const> inputs, std::span<od_tensor*> outputs,
              const RunOptions& options) const;

 private:
  void prepare();
  // Into outputs with guards that nothing compares: they keep an overrun from the heap until a
  // GuardedRun, which needs the shapes first, can name it.
  [[nodiscard]] Tensors run_padded(const Tensors& inputs) const;
  [[nodiscard]] Tensors run_with(const Tensors& inputs, const RunOptions& options) const;
  [[nodiscard]] int64_t most_output_bytes() const;
  od_status infer(const Tensors& inputs, std::vector<Shape>& shapes) const;
  od_status call(std::span<const od_tensor* const> inputs, std::span<od_tensor*> outputs,
                 RunOptions options) const;
  [[nodiscard]] std::vector<const od_tensor*> pointers(const Tensors& tensors) const;
  // The inputs, and then the values.
  [[nodiscard]] std::vector<const od_tensor*> with_variable(
      std::span<const od_tensor* const> inputs) const;
  [[nodiscard]] size_t output_cells() const { return Items(desc().outputs).size() * batch_size(); }

  const Operator& op_;
  DLDevice device_;
  Case spec_;
  uint64_t seed_;
  Data data_;
  uint64_t first_index_ = 0;  // of its first sample, for random operators
  std::optional<int32_t> only_kernel_;
  Tensors inputs_;
  Tensors values_;  // of one variable attribute, for each sample; or none
  size_t values_index_ = 0;
  std::shared_ptr<const Prepared> prepared_;
  const od_kernel_desc* kernel_ = nullptr;
};

// Runs another operator on one sample, and gives its results on the host. Throws an od::Error.
Tensors run_once(const Operator& op, const std::vector<const od_value*>& attrs, DLDevice device,
                 const Tensors& inputs);

// Whether a call that makes its outputs gives fewer rows of one than a given one has.
bool has_lengths(const od_op_desc& op);

// What an error of the runtime says of the operator.
Verdict verdict_of(const Error& error, Kind otherwise);

}  // namespace od::cli
