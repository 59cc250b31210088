#include "tensor/exchange.hpp"

#include "support/failure.hpp"
#include "support/recycled.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

class ForeignStorage final : public Storage, public Recycled<ForeignStorage> {
 public:
  ForeignStorage(Foreign&& foreign, RefCounted* pin) : pin_(pin), foreign_(std::move(foreign)) {}

  [[nodiscard]] bool is_owned() const override { return foreign_.has_deleter(); }

  // The layout, with a description of its buffer that lasts as long as this.
  DLTensor keep(DLTensor layout) {
    if (is_in_buffer(layout.device) && layout.data != nullptr) {
      own_buffer_ = read_known(*static_cast<od_vulkan_buffer*>(layout.data), "od_vulkan_buffer");
      layout.data = &own_buffer_;
    }
    return layout;
  }

 private:
  od_vulkan_buffer own_buffer_{};
  Ref<RefCounted> pin_;  // outlives the deleter, whose code it keeps loaded
  Foreign foreign_;
};

void check_stream_device(const Queues& queues, DLDevice device) {
  const std::optional<DLDevice> other = queues.stream_device();
  if (other && !same(*other, device)) {
    fail(OD_ERROR_VALUE, "the stream is on ", device_name(*other), ", but the tensor is on ",
         device_name(device));
  }
}

}  // namespace

Foreign::~Foreign() {
  if (versioned_ != nullptr && versioned_->deleter != nullptr) versioned_->deleter(versioned_);
  if (legacy_ != nullptr && legacy_->deleter != nullptr) legacy_->deleter(legacy_);
}

bool Foreign::has_deleter() const {
  return versioned_ != nullptr ? versioned_->deleter != nullptr
                               : legacy_ != nullptr && legacy_->deleter != nullptr;
}

Operand Foreign::operand(std::string_view name, std::pmr::memory_resource& memory) const {
  if (legacy_ == nullptr) return to_operand(versioned_, name, memory);
  const od_tensor upgraded{{DLPACK_MAJOR_VERSION, 0}, nullptr, nullptr, 0, legacy_->dl_tensor};
  return to_operand(std::pmr::polymorphic_allocator<>(&memory).new_object<od_tensor>(upgraded),
                    name, memory);
}

TensorPtr Foreign::adopt(RefCounted* pin) && {
  if (const Tensor* already_ours = legacy_ == nullptr ? Tensor::from(versioned_) : nullptr) {
    return already_ours->share();
  }
  const DLTensor& given = legacy_ != nullptr ? legacy_->dl_tensor : versioned_->dl_tensor;
  const uint64_t flags = legacy_ != nullptr ? 0 : versioned_->flags & DLPACK_FLAG_BITMASK_READ_ONLY;
  // Without a deleter there is nothing to keep, and the struct itself may not last.
  Foreign kept = has_deleter() ? std::move(*this) : Foreign(static_cast<od_tensor*>(nullptr));
  Ref<ForeignStorage> storage = make_ref<ForeignStorage>(std::move(kept), pin);
  const DLTensor layout = storage->keep(given);
  return std::make_unique<Tensor>(std::move(storage), layout, flags);
}

const Tensor& ours(const od_tensor* tensor) {
  const Tensor* found = Tensor::from(&need(tensor, "tensor"));
  if (found == nullptr) {
    fail(OD_ERROR_VALUE, "the tensor is not one of opdock's; pass it to od_tensor_import first");
  }
  return *found;
}

TensorPtr import_tensor(Foreign foreign, const od_stream* producer) {
  Arena arena;
  (void)foreign.operand("the tensor", arena);
  TensorPtr tensor = std::move(foreign).adopt();
  Device& device = find_device(tensor->info().device);
  Queues queues(producer, thread_blocks());
  const std::optional<DLDevice> stream_device = queues.stream_device();
  if (!stream_device) return tensor;
  if (!device.is_host()) {
    check_stream_device(queues, device.id());
    queues.on(device).use(tensor->storage(), Access::kWrite);
    queues.commit();
  } else if (tensor->get()->dl_tensor.device.device_type != kDLCPU) {
    // The stream may still be writing to this pinned memory, which the host will read at will.
    queues.on(find_device(*stream_device)).fence()->wait_on_host();
  }
  return tensor;
}

TensorPtr export_tensor(const od_tensor* tensor, const od_stream* consumer) {
  TensorPtr exported = ours(tensor).share();
  Device& device = find_device(exported->info().device);
  if (!device.is_host()) {
    Queues queues(consumer, thread_blocks());
    check_stream_device(queues, device.id());
    const uint64_t flags = consumer != nullptr ? read_stream(*consumer).flags : 0;
    exported->export_to(queues.on(device), (flags & OD_STREAM_TRANSIENT) != 0);
  }
  return exported;
}

DLManagedTensor* to_legacy(TensorPtr tensor) {
  if (tensor->operand().is_read_only()) {
    fail(OD_ERROR_UNSUPPORTED, "the tensor is read-only, which the legacy DLManagedTensor cannot ",
         "say; export the versioned form, or a copy");
  }
  const auto end = [](DLManagedTensor* self) {
    delete static_cast<Tensor*>(self->manager_ctx);
    delete self;
  };
  auto* legacy = new DLManagedTensor{tensor->get()->dl_tensor, nullptr, end};
  legacy->manager_ctx = tensor.release();
  return legacy;
}

TensorPtr stack_view(std::span<const od_tensor* const> samples) {
  if (samples.empty()) fail(OD_ERROR_VALUE, "there are no samples to view");
  const Tensor& first = ours(samples.front());
  const View model = first.get();
  uint64_t flags = 0;
  for (size_t at = 0; at < samples.size(); ++at) {
    const Tensor& sample = ours(samples[at]);
    const View view = sample.get();
    const bool follows = sample.storage() == first.storage() && sample.info().compact &&
                         sample.info().first == first.info().first + at * first.info().bytes;
    if (!follows || !same(view.dtype(), model.dtype()) ||
        !std::ranges::equal(view.shape(), model.shape())) {
      fail(OD_ERROR_UNSUPPORTED, "sample ", at, " (", describe(Shape(view)),
           ") does not lie right behind the one before, with the same shape");
    }
    flags |= sample.get()->flags;
  }
  Shape shape(model.dtype(), {std::ssize(samples)});
  for (const int64_t extent : model.shape()) shape.push_back(extent);
  DLTensor layout = first.get()->dl_tensor;
  layout.ndim = shape.ndim;
  layout.shape = shape.dims;
  layout.strides = nullptr;
  return std::make_unique<Tensor>(Ref<Storage>(first.storage()), layout, flags);
}

}  // namespace od::rt
