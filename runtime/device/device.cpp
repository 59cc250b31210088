#include "device/device.hpp"

#include <utility>

#include "support/process.hpp"

namespace od::rt {

Device::Device(Backend& backend, DLDevice id, std::string name, DeviceModel model)
    : backend_(backend),
      generation_(fork_generation()),
      name_(std::move(name)),
      model_(std::move(model)),
      info_{sizeof(od_device_info),     id,      name_.c_str(),
            model_.description.c_str(), nullptr, model_.memory_bytes},
      device_pool_(*this, Memory::kDevice, model_.memory_bytes / 4),
      pinned_pool_(*this, Memory::kPinned, uint64_t{1} << 30) {}

bool Device::is_inherited() const { return !is_host() && generation_ != fork_generation(); }

Backend& Device::backend() const {
  if (is_inherited()) {
    fail(OD_ERROR_DEVICE, name_,
         " cannot be used after a fork, because the parent process used it; ",
         "start the child with spawn or exec, or fork first");
  }
  return backend_;
}

Pool& Device::pool(Memory kind) {
  (void)backend();
  return kind == Memory::kDevice ? device_pool_ : pinned_pool_;
}

std::byte* Device::allocate(Memory kind, size_t bytes) {
  void* memory = backend().allocate(ordinal(), kind, bytes);
  if (memory == nullptr) {
    trim();
    memory = backend().allocate(ordinal(), kind, bytes);
  }
  if (memory == nullptr) {
    fail(OD_ERROR_MEMORY, "out of ", kind == Memory::kPinned ? "pinned memory for " : "memory on ",
         name_, ": cannot allocate ", bytes, " bytes");
  }
  return static_cast<std::byte*>(memory);
}

void Device::free(Memory kind, void* memory) const noexcept {
  if (memory != nullptr && !is_inherited()) backend_.free(ordinal(), kind, memory);
}

void Device::trim() {
  if (is_host()) return;
  collect(Sweep::kWait);
  pool(Memory::kDevice).trim();
  pool(Memory::kPinned).trim();
}

Device::SideStream::SideStream(Device& device) : device_(device) {
  Backend& backend = device.backend();
  {
    const std::scoped_lock lock(device.side_mutex_);
    if (!device.side_streams_.empty()) {
      held_.splice(held_.end(), device.side_streams_, device.side_streams_.begin());
      return;
    }
  }
  held_.emplace_back() = backend.create_side_stream(device.ordinal());
}

Device::SideStream::~SideStream() {
  const std::scoped_lock lock(device_.side_mutex_);
  device_.side_streams_.splice(device_.side_streams_.end(), held_);
}

}  // namespace od::rt
