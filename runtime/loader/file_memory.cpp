#include "loader/file_memory.hpp"

#include "device/devices.hpp"

namespace od::rt {

TensorPtr FileMemory::take(int64_t bytes) {
  constexpr int64_t kBlockBytes = int64_t{4} << 20, kAlignment = 64;
  if (room_.fetch_sub(bytes) <= 0) return nullptr;
  const Shape shape(dtype_of<uint8_t>(), {bytes});
  if (device_ == nullptr) return make_host_tensor(shape);
  Pool& pool = device_->pool(Memory::kPinned);
  if (bytes > kBlockBytes / 4)
    return std::make_unique<Tensor>(pool.allocate(bytes, 0), 0, shape, host_device().id());
  const std::scoped_lock lock(mutex_);
  if (!block_ || used_ + bytes > kBlockBytes) {
    block_ = pool.allocate(kBlockBytes, 0);
    used_ = 0;
  }
  const int64_t offset =
      std::exchange(used_, (used_ + bytes) / kAlignment * kAlignment + kAlignment);
  return std::make_unique<Tensor>(block_, offset, shape, host_device().id());
}

}  // namespace od::rt
