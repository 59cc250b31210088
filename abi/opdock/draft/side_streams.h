/* Lets a kernel wait for work of its own without waiting for what its caller queued earlier, as
 * when only the device can tell whether an input is good.
 *
 * A draft: any release may change or remove it, and then gives it another version. */
#ifndef OPDOCK_DRAFT_SIDE_STREAMS_H
#define OPDOCK_DRAFT_SIDE_STREAMS_H

#include "../call.h"

#ifdef __cplusplus
extern "C" {
#endif

#define OD_SIDE_STREAMS_EXTENSION "opdock.draft.side_streams" /* version 1 */

typedef struct od_side {
  /* Like the kernel's call, but with no tensors and an idle stream. On a Vulkan device with one
   * queue, it still comes after earlier work. */
  const od_call* call;
} od_side;

/* Only in a `run` that is not on the CPU, on its thread. They fail as the host's services do. */
typedef struct od_side_streams_extension {
  size_t size;

  od_status (*begin)(const od_call* call, od_side** side);
  /* Returns once the side's work is done. It takes no more after that. */
  od_status (*wait)(od_side* side);
  /* Waits if need be. The side's scratch lasts until now, and for what is on the kernel's own
   * stream. */
  void (*end)(od_side* side);

  /* These queue a copy between pinned memory and the device, within one block of each. */
  od_status (*upload)(const od_call* call, void* to, const void* from, size_t bytes);
  od_status (*download)(const od_call* call, void* to, const void* from, size_t bytes);

  /* The block of pinned memory that a host-side input lies in, as a loader's files do; or NULL. Any
   * thread. */
  const void* (*pinned_block)(const od_call* call, const od_tensor* input);
} od_side_streams_extension;

#ifdef __cplusplus
}
#endif
#endif
