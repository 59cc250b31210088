// One device, with its pools. Devices last as long as the process.
#pragma once

#include <opdock/device.h>

#include <mutex>
#include <string>

#include "backends/backend.hpp"
#include "device/fence.hpp"
#include "device/pool.hpp"

namespace od::rt {

class Device {
 public:
  Device(Backend& backend, DLDevice id, std::string name, DeviceModel model);

  [[nodiscard]] DLDevice id() const { return info_.device; }
  [[nodiscard]] int ordinal() const { return info_.device.device_id; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const od_device_info& info() const { return info_; }

  // Whether the processor can address its memory, and its work is done when a call returns.
  [[nodiscard]] bool is_host() const { return info_.device.device_type == kDLCPU; }
  [[nodiscard]] bool is_emulated() const { return model_.is_emulated; }
  // Whether this is a forked child, and the driver's state its parent's.
  [[nodiscard]] bool is_inherited() const;

  // An adopted device that its app has taken back.
  [[nodiscard]] bool is_released() const { return is_released_.load(std::memory_order_acquire); }
  void mark_released() { is_released_.store(true, std::memory_order_release); }

  // These throw for an inherited device.
  [[nodiscard]] Backend& backend() const;
  Pool& pool(Memory kind);

  // From the backend. When memory is short it trims and tries once more.
  std::byte* allocate(Memory kind, size_t bytes);
  void free(Memory kind, void* memory) const noexcept;
  void trim();
  // Waits for all work, and allocates nothing. False if it cannot.
  [[nodiscard]] bool drain() const noexcept { return !is_inherited() && backend_.drain(ordinal()); }

  Fence::Spares& spare_fences() { return spare_fences_; }

  // A stream with nothing on it, for reads that must not wait behind the caller's other work.
  class SideStream {
   public:
    explicit SideStream(Device& device);
    SideStream(const SideStream&) = delete;
    SideStream& operator=(const SideStream&) = delete;
    ~SideStream();
    [[nodiscard]] void* handle() const { return held_.front(); }

   private:
    Device& device_;
    std::list<void*> held_;
  };

  // Makes the device current, for a plugin's code.
  struct Scope : Current {
    explicit Scope(const Device& device) : Current(device.backend(), device.ordinal()) {}
  };

 private:
  Fence::Spares spare_fences_;
  Backend& backend_;
  uint64_t generation_;
  std::atomic<bool> is_released_{false};
  std::string name_;
  DeviceModel model_;
  od_device_info info_;
  Pool device_pool_;
  Pool pinned_pool_;
  std::mutex side_mutex_;
  std::list<void*> side_streams_;
};

}  // namespace od::rt
