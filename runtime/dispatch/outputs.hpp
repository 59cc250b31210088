// A call's outputs: checks the caller's, makes the rest, and gives the kernel tensors that it can
// write, copying the results to their place where those are not the same.
#pragma once

#include <mutex>

#include "dispatch/overlap.hpp"
#include "dispatch/plan.hpp"

namespace od::rt {

class Outputs {
 public:
  // Checks the given ones against `shapes`.
  Outputs(Plan& plan, od_tensor** tensors, Table<Shape> shapes);
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  [[nodiscard]] int count() const { return slots_.rows(); }
  [[nodiscard]] Lists<const od_tensor> given(bool by_sample);
  // Whether some output is left for the runtime's own memory.
  [[nodiscard]] bool needs_memory() const;
  [[nodiscard]] bool awaits_lengths() const;
  // Orders the queue after earlier work on the given ones now, rather than as each is opened.
  void use_given(Queue& queue) const;

  // Once there is a kernel and the inputs are where it wants them: readies each known output.
  void open(Inputs& inputs);
  // Once the inputs have arrived: gives each output that updates one its elements.
  void start_updates();
  [[nodiscard]] Lists<const od_tensor> for_kernel(bool by_sample);

  // The first sample of an output, if the kernel writes the caller's own tensor. Otherwise empty.
  [[nodiscard]] Operand as_given(int index) const;
  // Whether the kernel has none left to make.
  [[nodiscard]] bool all_exist() const;

  // For the kernel, on any thread. `mutex` guards the plan; no callback runs under it.
  const od_tensor* allocate(int index, int64_t sample, const Shape& shape, DeferringMutex& mutex);
  const od_tensor* set(int index, int64_t sample, Foreign foreign, DeferringMutex& mutex);

  // After the kernel: copies the results to their place.
  void close();
  // Hands the new tensors to the caller.
  void publish() noexcept;

 private:
  struct Slot {
    Operand result;  // what the caller gets
    Operand work;    // what the kernel writes
    TensorPtr made;  // these two own `result`, unless it was given
    od_tensor* allocated = nullptr;
    TensorPtr stand_in;  // owns `work`, unless that is `result`
  };

  [[nodiscard]] const Parameter& parameter(int index) const { return plan_.op.outputs()[index]; }
  [[nodiscard]] std::string label(int index) const { return plan_.op.outputs().label(index); }
  [[nodiscard]] int64_t samples(int index) const {
    return parameter(index).samples(slots_.columns());
  }
  [[nodiscard]] Device& home(int index) const;
  [[nodiscard]] bool is_staged(int index) const;

  void take(int index, int64_t sample, const od_tensor* tensor, const Shape& shape);
  void check_distinct();
  void confirm_shape(int index, int64_t sample, const Shape& shape);
  void call_allocator(int index, int64_t sample);
  bool will_adjoin(int index);
  void make_results(int index);
  void make_result(int index, int64_t sample);
  const char* why_stand_in(int index, int64_t sample, const Operand& result);
  void make_work(int index, int64_t sample);
  [[nodiscard]] bool is_shortened(int index) const {
    return parameter(index).length >= 0 && tensors_[index * slots_.columns()] == nullptr;
  }
  [[nodiscard]] bool is_only_its_input(int index, int64_t sample, const Operand& result) const;
  void make_stand_in(int index, int64_t sample, const char* why);
  void shorten(int index);
  void explain(int index);

  Plan& plan_;
  od_tensor** tensors_;
  Table<Shape> shapes_;
  Table<Slot> slots_;
  Inputs* inputs_ = nullptr;
  std::optional<Overlaps> overlaps_;
};

}  // namespace od::rt
