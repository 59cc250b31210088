// Takes in foreign DLPack tensors, and hands out ours, in both forms.
#pragma once

#include <span>

#include "tensor/tensor.hpp"

namespace od::rt {

// Owns a foreign tensor of either form from the moment that it arrives.
class Foreign {
 public:
  explicit Foreign(od_tensor* tensor) noexcept : versioned_(tensor) {}
  explicit Foreign(DLManagedTensor* tensor) noexcept : legacy_(tensor) {}
  Foreign(Foreign&& other) noexcept
      : versioned_(std::exchange(other.versioned_, nullptr)),
        legacy_(std::exchange(other.legacy_, nullptr)) {}
  Foreign& operator=(Foreign&&) = delete;
  ~Foreign();

  // False where nothing says how long the memory lasts.
  [[nodiscard]] bool has_deleter() const;

  // Checks it. The operand borrows from this and from `memory`.
  Operand operand(std::string_view name, std::pmr::memory_resource& memory) const;

  // Of a checked one: gives a tensor of ours that ends it. `pin`, if any, is held until then.
  TensorPtr adopt(RefCounted* pin = nullptr) &&;

 private:
  od_tensor* versioned_ = nullptr;
  DLManagedTensor* legacy_ = nullptr;
};

// These do what od_tensor_import, od_tensor_export and od_tensor_stack_view promise.
TensorPtr import_tensor(Foreign foreign, const od_stream* producer);
TensorPtr export_tensor(const od_tensor* tensor, const od_stream* consumer);
DLManagedTensor* to_legacy(TensorPtr tensor);
TensorPtr stack_view(std::span<const od_tensor* const> samples);

// Throws unless the tensor is one of ours.
const Tensor& ours(const od_tensor* tensor);

}  // namespace od::rt
