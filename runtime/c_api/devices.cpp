// The C API: devices, streams and pools.
#include "device/devices.hpp"

#include <opdock/device.h>

#include <opdock/cpp/dtype.hpp>

#include "device/queue.hpp"
#include "support/failure.hpp"
#include "support/sized.hpp"

using namespace od::rt;

namespace {

Device& device_of(const DLDevice* device) { return find_device(need(device, "device")); }

od_stream stream_of(const od_stream* stream) { return read_stream(need(stream, "stream")); }

Pool& pool_of(const DLDevice* id, int32_t pool) {
  Device& device = device_of(id);
  if (device.is_host()) od::fail(OD_ERROR_VALUE, "the CPU has no pools");
  if (pool != OD_POOL_DEVICE && pool != OD_POOL_PINNED) {
    od::fail(OD_ERROR_VALUE, "the pool is ", pool, "; expected one of OD_POOL_*");
  }
  collect(Sweep::kAll);
  return device.pool(pool == OD_POOL_DEVICE ? Memory::kDevice : Memory::kPinned);
}

}  // namespace

od_status od_each_device(void (*visit)(void*, const od_device_info*), void* data) {
  return boundary([&] {
    for (const od_device_info* info : list_devices()) need(visit, "visit")(data, info);
  });
}

od_status od_device_find(const char* name, DLDevice* device) {
  return boundary([&] { need(device, "device") = find_device(&need(name, "name")).id(); });
}

od_status od_device_describe(const DLDevice* device, const od_device_info** info) {
  return boundary([&] { need(info, "info") = &device_of(device).info(); });
}

od_status od_stream_create(const DLDevice* device, od_stream* stream) {
  return boundary([&] {
    const Device& where = device_of(device);
    check_size(need(stream, "stream").size, "od_stream");
    write_sized(*stream, {0, where.id(), where.backend().create_stream(where.ordinal()), 0},
                "od_stream");
  });
}

void od_stream_destroy(const od_stream* stream) {
  if (stream == nullptr || stream->handle == nullptr) return;
  try {
    const Device& device = find_device(stream->device);
    device.backend().destroy_stream(device.ordinal(), stream->handle);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the stream is lost with its device
  }
}

od_status od_stream_synchronize(const od_stream* stream) {
  return boundary([&] {
    const od_stream waited = stream_of(stream);
    Device& device = find_device(waited.device);
    if (device.is_host()) return;
    Queue queue(device, waited.handle);
    queue.fence()->wait_on_host();
    queue.collect(Sweep::kAll);
  });
}

od_status od_stream_wait(const od_stream* stream, const od_stream* other) {
  return boundary([&] {
    const od_stream later = stream_of(stream);
    const od_stream earlier = stream_of(other);
    Device& device = find_device(later.device);
    if (&device != &find_device(earlier.device)) {
      od::fail(OD_ERROR_VALUE, "the streams are on ", device.name(), " and ",
               device_name(earlier.device), "; expected one device");
    }
    if (device.is_host() || later.handle == earlier.handle) return;
    Queue(device, later.handle).wait_for(*Queue(device, earlier.handle).fence());
  });
}

od_status od_pool_get_stats(const DLDevice* device, int32_t pool, od_pool_stats* stats) {
  return boundary(
      [&] { write_sized(need(stats, "stats"), pool_of(device, pool).stats(), "od_pool_stats"); });
}

od_status od_pool_set_cap(const DLDevice* device, int32_t pool, uint64_t bytes) {
  return boundary([&] { pool_of(device, pool).set_cap(bytes); });
}

od_status od_pool_trim(const DLDevice* device) {
  return boundary([&] { device_of(device).trim(); });
}
