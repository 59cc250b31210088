#include "tensor/batches.hpp"

#include "support/thread_pool.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

class BatchCopy {
 public:
  BatchCopy(Queues& queues, std::span<const od_tensor* const> samples) : queues_(queues) {
    for (const od_tensor* sample : samples) {
      shapes_.emplace_back(sources_.emplace_back(to_operand(sample, "a sample", arena_)).view());
    }
  }

  std::vector<TensorPtr> to(Device& target) {
    Device& source = find_device(sources_.front().info.device);
    const Packing packing(shapes_);
    const auto allocate = [&](Device& device, Memory kind) {
      return allocate_storage(queues_, device, kind, packing.bytes());
    };
    if (target.is_host() && !source.is_host()) {
      auto copies = lay_out(packing, allocate(source, Memory::kPinned), target);
      for (size_t at = 0; at < copies.size(); ++at) {
        queue_transfer(queues_, Direction::kToHost, copies[at]->operand(), sources_[at]);
      }
      queues_.on(source).fence()->wait_on_host();
      return copies;
    }
    const Ref<Storage> storage = allocate(target, Memory::kDevice);
    auto copies = lay_out(packing, storage, target);
    if (target.is_host()) {
      copy_on_host(copies, packing.bytes());
    } else if (source.is_host() && copies.size() > 1) {
      // One transfer for all: each costs as much as tens of kilobytes.
      const Ref<Storage> pinned = allocate(target, Memory::kPinned);
      copy_on_host(lay_out(packing, pinned, source), packing.bytes());
      const Shape whole(dtype_of<uint8_t>(), {packing.bytes()});
      queue_transfer(queues_, Direction::kToDevice, Tensor(pinned, 0, whole, source.id()).operand(),
                     Tensor(storage, 0, whole, target.id()).operand());
    } else {
      for (size_t at = 0; at < copies.size(); ++at)
        copy(queues_, copies[at]->operand(), sources_[at]);
    }
    return copies;
  }

 private:
  [[nodiscard]] std::vector<TensorPtr> lay_out(const Packing& packing, const Ref<Storage>& storage,
                                               const Device& device) const {
    std::vector<TensorPtr> tensors;
    packing.each([&](int64_t sample, int64_t offset) {
      tensors.push_back(std::make_unique<Tensor>(storage, offset, shapes_[sample], device.id()));
    });
    return tensors;
  }

  // Such a copy uses no queue, so threads can share them.
  void copy_on_host(const std::vector<TensorPtr>& targets, int64_t bytes) const {
    const int64_t count = std::ssize(targets);
    parallel_for(count, kBytesPerTask / (bytes / count + 1), [&](int64_t begin, int64_t end) {
      for (; begin < end; ++begin) copy(queues_, targets[begin]->operand(), sources_[begin]);
    });
  }

  Queues& queues_;
  Arena arena_;
  std::vector<Operand> sources_;
  std::vector<Shape> shapes_;
};

}  // namespace

bool are_uniform(std::span<const Shape> shapes) {
  return std::ranges::all_of(shapes, [&](const Shape& one) { return same_shapes(one, shapes[0]); });
}

bool have_one_shape(std::span<const od_tensor* const> samples) {
  return std::ranges::all_of(
      samples, [&](View one) { return std::ranges::equal(one.shape(), View(samples[0]).shape()); });
}

bool lie_back_to_back(std::span<const od_tensor* const> samples) {
  return std::ranges::adjacent_find(samples, [](const od_tensor* one, const od_tensor* next) {
           const Tensor &a = *Tensor::from(one), &b = *Tensor::from(next);
           return a.storage() != b.storage() || b.info().first != a.info().first + a.info().bytes;
         }) == samples.end();
}

Packing::Packing(std::span<const Shape> shapes)
    : shapes_(shapes), step_(are_uniform(shapes) ? 1 : 256) {
  for (const Shape& shape : shapes) {
    bytes_ += room_for(shape);
    if (bytes_ > INT64_MAX / 4) fail(OD_ERROR_MEMORY, "the result is too large to allocate");
  }
}

std::vector<TensorPtr> copy_batch(Queues& queues, Device& target,
                                  std::span<const od_tensor* const> samples) {
  return BatchCopy(queues, samples).to(target);
}

}  // namespace od::rt
