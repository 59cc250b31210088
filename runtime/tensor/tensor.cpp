#include "tensor/tensor.hpp"

#include <bit>
#include <opdock/cpp/walk.hpp>

#include "support/sized.hpp"

namespace od::rt {
namespace {

constexpr const char* kOtherVersion = "is of another DLPack major version";

constinit std::atomic<int64_t> live_tensors{0};

// Rewrites `tensor` with strides, and no offset from an address. Its lists go in the given arrays.
void normalize(DLTensor& tensor, int64_t* shape, int64_t* strides) {
  int64_t compact = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    shape[axis] = tensor.shape[axis];
    strides[axis] = tensor.strides != nullptr ? tensor.strides[axis] : compact;
    compact *= std::max<int64_t>(shape[axis], 1);
  }
  tensor.shape = shape;
  tensor.strides = strides;
  if (is_in_buffer(tensor.device)) return;
  // As integers, since the sum may wrap.
  const uintptr_t first = std::bit_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  if (tensor.data != nullptr) tensor.data = std::bit_cast<void*>(first);
  tensor.byte_offset = 0;
}

// Notes the work that the consumer has queued. False if that cannot be done now, as on the default
// stream while another is being captured.
bool end_export(Storage& storage, Device& device, const Storage::Consumer& consumer) noexcept {
  if (device.is_inherited()) return true;
  try {
    if (consumer.is_transient && !Queue::is_collecting_on(device, consumer.stream_id)) {
      storage.stamp(Fence::record_all(device), consumer.access);
    } else {
      Queue queue(device, consumer.stream);
      queue.hold(storage, consumer.access);
      queue.commit();
    }
  } catch (const Error& error) {
    if (error.code() != OD_ERROR_DEVICE) return false;
  } catch (...) {
    return false;
  }
  storage.remove_consumer(consumer);
  return true;
}

// Keeps exported memory until end_export succeeds.
class OpenExport final : public Resource {
 public:
  OpenExport(Ref<Storage> storage, Device& device, const Storage::Consumer& consumer)
      : storage_(std::move(storage)), device_(device), consumer_(consumer) {}

  bool is_idle() noexcept override { return end_export(*storage_, device_, consumer_); }

 private:
  Ref<Storage> storage_;
  Device& device_;
  Storage::Consumer consumer_;
};

DLTensor compact_layout(void* data, const od_shape& shape, DLDevice device) {
  return {data, device, shape.ndim, shape.dtype, const_cast<int64_t*>(shape.dims), nullptr, 0};
}

DLTensor compact_layout(const Storage& storage, int64_t offset, const od_shape& shape,
                        DLDevice device) {
  DLTensor layout = compact_layout(storage.data() + offset, shape, device);
  if (const od_vulkan_buffer* buffer = storage.buffer()) {
    layout.byte_offset = reinterpret_cast<uintptr_t>(layout.data) - buffer->address;
    layout.data = const_cast<od_vulkan_buffer*>(buffer);
  }
  return layout;
}

}  // namespace

Tensor::Tensor(Ref<Storage> storage, const DLTensor& layout, uint64_t flags)
    : managed_{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, this, &end, flags, layout},
      storage_(storage.detach()) {
  normalize(managed_.dl_tensor, shape_.data(), strides_.data());
  (void)inspect(managed_.dl_tensor, info_);
  live_tensors.fetch_add(1, std::memory_order_relaxed);
}

Tensor::Tensor(const Ref<Storage>& storage, int64_t offset, const Shape& shape, DLDevice device)
    : Tensor(storage, compact_layout(*storage, offset, shape, device), 0) {}

int64_t Tensor::live() { return live_tensors.load(std::memory_order_relaxed); }

Tensor::~Tensor() {
  live_tensors.fetch_sub(1, std::memory_order_relaxed);
  Ref<Storage> storage = Ref<Storage>::adopt(storage_);
  if (consumer_device_ == nullptr) return;
  // A deleter may run during any stream's capture, which fencing every stream would break.
  if (!consumer_.is_transient && end_export(*storage, *consumer_device_, consumer_)) return;
  try {
    retire(new OpenExport(storage, *consumer_device_, consumer_));
  } catch (const std::bad_alloc&) {
    if (consumer_device_->drain()) {
      storage->remove_consumer(consumer_);
    } else {
      (void)storage.detach();  // the consumer's work may still run: the memory must never be reused
    }
  }
}

void Tensor::end(od_tensor* tensor) { delete static_cast<Tensor*>(tensor->manager_ctx); }

TensorPtr Tensor::share(uint64_t more_flags) const {
  return std::make_unique<Tensor>(Ref<Storage>(storage_), managed_.dl_tensor,
                                  managed_.flags | more_flags);
}

void Tensor::export_to(Queue& queue, bool is_transient) {
  const Access access = operand().is_read_only() ? Access::kRead : Access::kWrite;
  storage_->order(queue, access);
  if (is_transient && queue.is_capturing()) {
    queue.hold(*storage_, access);
    queue.commit();
    return;
  }
  // The default stream always lasts.
  void* const stream = queue.portable_stream();
  consumer_ = {stream, queue.stream_id(), access, is_transient && stream != nullptr};
  storage_->add_consumer(consumer_);
  consumer_device_ = &queue.device();
}

const char* why_impossible(const od_shape& shape) {
  TensorInfo info{};
  return inspect(compact_layout(nullptr, shape, {kDLCPU, 0}), info, false);
}

Shape checked_shape(const od_shape& shape) {
  Shape checked;
  static_cast<od_shape&>(checked) = read_sized(shape, "od_shape");
  if (const char* problem = why_impossible(checked)) {
    fail(OD_ERROR_VALUE, "the tensor to be made ", problem);
  }
  return checked;
}

int64_t bytes_of(const Shape& shape) {
  int64_t bytes = item_size(shape.dtype);
  for (const int64_t extent : shape.extents()) bytes *= extent;
  return bytes;
}

bool same_shapes(const Shape& a, const Shape& b) {
  return same(a.dtype, b.dtype) && std::ranges::equal(a.extents(), b.extents());
}

std::string describe(const Shape& shape) {
  return text(name_of(shape.dtype), " ", shape_text(shape.extents()));
}

Ref<Storage> allocate_storage(Queues& queues, Device& device, Memory kind, int64_t bytes) {
  if (!device.is_host()) return queues.on(device).allocate(kind, bytes);
  HostCache* cache = queues.host_cache();
  return cache != nullptr ? cache->allocate(bytes)
                          : allocate_unpooled(device, Memory::kDevice, bytes);
}

TensorPtr make_tensor(Queues& queues, Device& device, const Shape& shape, Memory kind) {
  const DLDevice where = kind == Memory::kPinned ? host_device().id() : device.id();
  return std::make_unique<Tensor>(allocate_storage(queues, device, kind, bytes_of(shape)), 0, shape,
                                  where);
}

TensorPtr make_host_tensor(const Shape& shape) {
  Queues none(nullptr, thread_blocks());
  return make_tensor(none, host_device(), shape);
}

const char* try_operand(const od_tensor* tensor, Operand& operand,
                        std::pmr::memory_resource& memory, bool needs_data) {
  if (tensor->version.major != DLPACK_MAJOR_VERSION) return kOtherVersion;
  operand.tensor = tensor;
  if (const Tensor* ours = Tensor::from(tensor)) {
    operand.storage = ours->storage();
    operand.info = ours->info();
  } else if (const char* problem = inspect(tensor->dl_tensor, operand.info, needs_data)) {
    return problem;
  }
  if (operand.info.plain) return nullptr;

  std::pmr::polymorphic_allocator<> allocator(&memory);
  auto* plain = allocator.new_object<od_tensor>(*tensor);
  const auto rank = static_cast<size_t>(tensor->dl_tensor.ndim);
  auto* lists = allocator.allocate_object<int64_t>(2 * rank + 1);
  normalize(plain->dl_tensor, lists, lists + rank);
  plain->dl_tensor.device = operand.info.device;
  plain->manager_ctx = nullptr;
  plain->deleter = nullptr;
  operand.tensor = plain;
  operand.info.plain = true;
  return nullptr;
}

void refuse_tensor(const od_tensor* tensor, std::string_view name, const char* problem,
                   int64_t sample) {
  if (problem == kOtherVersion) {
    throw Error(OD_ERROR_VERSION,
                text(name, " is of DLPack ", tensor->version.major, ".", tensor->version.minor,
                     "; opdock reads DLPack ", DLPACK_MAJOR_VERSION, ".x"),
                sample);
  }
  throw Error(OD_ERROR_VALUE, text(name, " ", problem), sample);
}

Operand to_operand(const od_tensor* tensor, std::string_view name,
                   std::pmr::memory_resource& memory) {
  if (tensor == nullptr) fail(OD_ERROR_VALUE, name, " is NULL");
  Operand operand;
  if (const char* problem = try_operand(tensor, operand, memory)) {
    refuse_tensor(tensor, name, problem);
  }
  return operand;
}

const char* why_unwritable(const Operand& operand) {
  if (operand.is_read_only()) return "is read-only";
  if (operand.info.compact) return nullptr;
  // Each axis must step over all that the finer ones span.
  const Walk<1> walk({operand.view()});
  int64_t span = operand.view().item_size();
  for (int at = 0; at < walk.rank; ++at) {
    if (walk.axes[at].step[0] < span) return "has strides under which its elements may overlap";
    span += (walk.axes[at].extent - 1) * walk.axes[at].step[0];
  }
  return nullptr;
}

}  // namespace od::rt
