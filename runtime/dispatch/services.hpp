// What a running kernel can ask for beyond host memory. Any thread.
#pragma once

#include <opdock/call.h>

#include "support/counts.hpp"
#include "tensor/exchange.hpp"

namespace od::rt {

class Outputs;

class RunServices {
 public:
  // `queue` is the kernel's, and null on the host. `outputs` is null where all of them exist.
  RunServices(Queues& queues, Queue* queue, Outputs* outputs)
      : queues_(queues), queue_(queue), outputs_(outputs) {}

  [[nodiscard]] Queues& queues() const { return queues_; }
  [[nodiscard]] Queue* queue() const { return queue_; }

  // Without these, counts are dropped, and scratch lasts only for the work that is queued.
  void count_into(Counts* counts) { counts_ = counts; }
  void keep_scratch(std::vector<Ref<Storage>>& kept) { kept_ = &kept; }

  // Tells the call where it runs.
  void describe(od_call& call) const;

  void count(const char* what, int64_t amount);
  void* device_scratch(Memory kind, size_t bytes);
  const od_tensor* allocate_output(int output, int64_t sample, const Shape& shape);
  const od_tensor* set_output(int output, int64_t sample, Foreign tensor);
  // As od_host.retain, for a tensor on the kernel's device. `owned` is the tensor, if it lasts.
  TensorPtr retain(const Operand& operand, const Tensor* owned);

 private:
  Queues& queues_;
  Queue* queue_;
  Outputs* outputs_;
  Counts* counts_ = nullptr;
  std::vector<Ref<Storage>>* kept_ = nullptr;
  DeferringMutex mutex_;
};

}  // namespace od::rt
