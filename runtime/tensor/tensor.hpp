// The tensors that the runtime hands out, and its view of those that it is lent.
#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>

#include "device/queue.hpp"
#include "device/storage.hpp"
#include "support/recycled.hpp"
#include "tensor/info.hpp"

namespace od::rt {

// A checked tensor in the form that kernels see. It borrows.
struct Operand {
  const od_tensor* tensor = nullptr;
  Storage* storage = nullptr;  // null for lent memory
  TensorInfo info{};

  explicit operator bool() const { return tensor != nullptr; }
  [[nodiscard]] View view() const { return tensor; }
  [[nodiscard]] bool is_on_host() const { return info.device.device_type == kDLCPU; }
  [[nodiscard]] bool is_read_only() const {
    return (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  }
};

class Tensor;
using TensorPtr = std::unique_ptr<Tensor>;

class Tensor final : public Recycled<Tensor> {
 public:
  // Over `storage`, with the layout of a checked tensor.
  Tensor(Ref<Storage> storage, const DLTensor& layout, uint64_t flags);
  // Compact, at `offset` bytes into `storage`.
  Tensor(const Ref<Storage>& storage, int64_t offset, const Shape& shape, DLDevice device);
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor();

  // Null unless the tensor is one of ours. A copy of our struct is not.
  static const Tensor* from(const od_tensor* tensor) {
    return tensor->deleter == &end && tensor->manager_ctx == tensor
               ? static_cast<const Tensor*>(tensor->manager_ctx)
               : nullptr;
  }
  // How many exist.
  static int64_t live();
  // Passes ownership to C.
  static od_tensor* give(TensorPtr tensor) { return &tensor.release()->managed_; }
  // Takes it back.
  static TensorPtr take(od_tensor* given) {
    return TensorPtr(static_cast<Tensor*>(given->manager_ctx));
  }

  [[nodiscard]] const od_tensor* get() const { return &managed_; }
  [[nodiscard]] const TensorInfo& info() const { return info_; }
  [[nodiscard]] Storage* storage() const { return storage_; }
  // Only for a tensor that is plain, as a new one is.
  [[nodiscard]] Operand operand() const { return {&managed_, storage_, info_}; }

  [[nodiscard]] TensorPtr share(uint64_t more_flags = 0) const;

  // Until this tensor ends, its memory may be used on the queue's stream unseen.
  void export_to(Queue& queue, bool is_transient);

 private:
  static void end(od_tensor* tensor);

  od_tensor managed_;  // first, so that its address is the object's
  TensorInfo info_{};
  Storage* storage_;  // owned
  std::array<int64_t, OD_MAX_RANK> shape_;
  std::array<int64_t, OD_MAX_RANK> strides_;
  Device* consumer_device_ = nullptr;
  Storage::Consumer consumer_{};
};

// Returns why no tensor can have that shape, or nullptr.
const char* why_impossible(const od_shape& shape);
// Checks a shape that C code passed, and returns it.
Shape checked_shape(const od_shape& shape);
// Of a checked shape.
int64_t bytes_of(const Shape& shape);
bool same_shapes(const Shape& a, const Shape& b);
// "uint8 480x640x3".
std::string describe(const Shape& shape);

// Memory for `device`, to be used first on its queue. Pinned memory is on the host.
Ref<Storage> allocate_storage(Queues& queues, Device& device, Memory kind, int64_t bytes);
TensorPtr make_tensor(Queues& queues, Device& device, const Shape& shape,
                      Memory kind = Memory::kDevice);
TensorPtr make_host_tensor(const Shape& shape);

// Checks any tensor. Returns what is wrong with it, or nullptr. If the tensor is not plain, the
// operand points into `memory`.
const char* try_operand(const od_tensor* tensor, Operand& operand,
                        std::pmr::memory_resource& memory, bool needs_data = true);
// Throws what try_operand found, with `name` as the subject.
[[noreturn]] void refuse_tensor(const od_tensor* tensor, std::string_view name, const char* problem,
                                int64_t sample = OD_NO_SAMPLE);
Operand to_operand(const od_tensor* tensor, std::string_view name,
                   std::pmr::memory_resource& memory);

// Returns why a tensor cannot be written, or nullptr.
const char* why_unwritable(const Operand& operand);

}  // namespace od::rt
