// Finds devices, and loads each backend's module when one of its devices is first asked for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace od::rt {

Device& host_device();

// These throw the reason if the device cannot be used.
Device& find_device(DLDevice id);
Device& find_device(std::string_view name);

// The backend of a kind of device, whether or not it found one. Throws if it cannot be loaded.
Backend& find_backend(DLDeviceType type);
// Lists a device that the backend gained after it was loaded.
Device& add_device(DLDevice id, DeviceModel model);

// Every device, and an entry for each backend that has none.
std::vector<const od_device_info*> list_devices();

// Names that load nothing, and exist for devices that do not.
std::string device_type_name(int32_t type);
std::string device_name(DLDevice id);

// Pinned memory is the host's, and managed memory its CUDA device's.
constexpr DLDevice home_of(DLDevice id) {
  if (id.device_type == kDLCPU || id.device_type == kDLCUDAHost) return {kDLCPU, 0};
  return id.device_type == kDLCUDAManaged ? DLDevice{kDLCUDA, id.device_id} : id;
}

}  // namespace od::rt
