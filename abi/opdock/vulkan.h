/* An app that already has a Vulkan device can lend it to opdock. Operators then read and write the
 * app's own buffers, without a copy. Part of opdock.h. It needs no Vulkan header. */
#ifndef OPDOCK_VULKAN_H
#define OPDOCK_VULKAN_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A device of Vulkan 1.2 or later, made with timelineSemaphore and bufferDeviceAddress. */
typedef struct od_vulkan_device {
  size_t size;
  void* instance;        /* VkInstance */
  void* physical_device; /* VkPhysicalDevice */
  void* device;          /* VkDevice */
  /* The VkDeviceCreateInfo that made it. Its features are the only ones that opdock uses. */
  const void* create_info;
  void* queue; /* a VkQueue that can compute */
  uint32_t queue_family;
  uint32_t reserved;
  /* Optional. The app's vkGetInstanceProcAddr, in place of that of libvulkan.so.1. */
  void (*get_instance_proc_addr)(void);
  /* Called around each submission, on any thread and also between calls. Both may be NULL only if
   * the queue is opdock's alone. Do not call opdock while holding the lock. */
  void (*lock_queue)(void* data);
  void (*unlock_queue)(void* data);
  void* lock_data;
} od_vulkan_device;

/* Gives the app's device a new number among the Vulkan devices. */
OD_EXPORT od_status od_vulkan_adopt(const od_vulkan_device* app, DLDevice* device);

/* Waits for the work on an adopted device and destroys all that opdock made there, so that the app
 * can destroy it. Refused while a tensor in opdock's memory exists there. No other call may use the
 * device meanwhile; later ones fail. `device` must not be NULL. */
OD_EXPORT od_status od_vulkan_release(const DLDevice* device);

/* The next two take a VkSemaphore of the stream's device, and its value unless it is binary. Both
 * have submitted it when they return. All streams of a device share its queue, so a wait holds up
 * every one. A later call may block until earlier work is done, as a fallback or a full queue does:
 * so the signal that is waited for must not depend on this thread getting any further. Unless it
 * has been submitted already, it needs a timeline semaphore, and the host or another queue. */

/* Makes later work on the stream wait for the semaphore. */
OD_EXPORT od_status od_vulkan_wait(const od_stream* stream, uint64_t semaphore, uint64_t value);

/* Signals the semaphore once the work now queued on the stream is done. */
OD_EXPORT od_status od_vulkan_signal(const od_stream* stream, uint64_t semaphore, uint64_t value);

#ifdef __cplusplus
}
#endif
#endif
