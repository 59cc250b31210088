/* Devices, streams and their memory, for hosts. Part of opdock.h.
 *
 * A device's backend is loaded on first use. No function changes the caller's current CUDA device.
 * In a forked child, a backend that the parent had used gives OD_ERROR_DEVICE. */
#ifndef OPDOCK_DEVICE_H
#define OPDOCK_DEVICE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct od_device_info {
  size_t size;
  DLDevice device;
  const char* name;        /* "cpu", "cuda:0"; the backend's own, "cuda", where it has no device */
  const char* description; /* the model */
  const char* unavailable; /* NULL, or why the backend has no device */
  uint64_t memory_bytes;
} od_device_info;

/* Calls `visit` for each device, and once for each backend that has none. What it is given lasts
 * as long as the process. */
OD_EXPORT od_status od_each_device(void (*visit)(void* data, const od_device_info* device),
                                   void* data);

/* Finds "cpu", "cuda:1" or "vulkan:0". Fails with the reason if the device cannot be used. Without
 * a number it is the first, unless that is a Vulkan driver that runs on the CPU. */
OD_EXPORT od_status od_device_find(const char* name, DLDevice* device);

/* The description lasts as long as the process. */
OD_EXPORT od_status od_device_describe(const DLDevice* device, const od_device_info** info);

/* Fills `stream`, whose `size` the caller has set, with a new stream that does not wait for the
 * default one. Hosts that have streams of their own need not use this. */
OD_EXPORT od_status od_stream_create(const DLDevice* device, od_stream* stream);
/* Ends such a stream. Its queued work still runs. */
OD_EXPORT void od_stream_destroy(const od_stream* stream);

/* Waits until the stream has done all that is queued on it. */
OD_EXPORT od_status od_stream_synchronize(const od_stream* stream);

/* Makes later work on `stream` wait for what is now queued on `other`, of the same device. */
OD_EXPORT od_status od_stream_wait(const od_stream* stream, const od_stream* other);

/* Each device but the CPU has two pools. */
enum { OD_POOL_DEVICE = 0, OD_POOL_PINNED = 1 };

typedef struct od_pool_stats {
  size_t size;
  uint64_t used_bytes;   /* in live tensors and scratch */
  uint64_t cached_bytes; /* kept for reuse */
  uint64_t peak_bytes;   /* the most that both were together */
  uint64_t cap_bytes;
  uint64_t allocations; /* requests to the driver */
  uint64_t reuses;      /* requests served from the cache */
} od_pool_stats;

/* Fills `stats`, whose `size` the caller has set. */
OD_EXPORT od_status od_pool_get_stats(const DLDevice* device, int32_t pool, od_pool_stats* stats);

/* Sets the most bytes that a pool keeps for reuse: at first a quarter of the device's memory, and
 * 1 GiB of pinned memory. Beyond the cap, a call or a release may wait: the driver may wait for the
 * device as it takes the excess back, and uploads wait for earlier ones rather than pin more. */
OD_EXPORT od_status od_pool_set_cap(const DLDevice* device, int32_t pool, uint64_t bytes);

/* Waits for the work on memory that was released, runs the deleters that were waiting for it, and
 * gives both caches back to the driver. An allocation that fails does this and tries once more. */
OD_EXPORT od_status od_pool_trim(const DLDevice* device);

#ifdef __cplusplus
}
#endif
#endif
