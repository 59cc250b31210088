/* Tensors, for hosts. Part of opdock.h.
 *
 * A function that borrows a tensor takes two kinds:
 *  - Lent: any DLPack 1.x tensor, even one on the stack with a NULL deleter. Its strides (negative,
 *    zero, NULL), offset and alignment are free. Pinned memory counts as the CPU's, and managed
 *    memory as that of the CUDA device of its `device_id`. Device memory must be ready on the
 *    call's stream, and stay valid until that stream has passed the call.
 *  - Ours: one that opdock returned. Its strides are not NULL, its offset is 0 on the CPU and CUDA,
 *    and its fields must not be changed. It knows the work queued on it: a use on another stream
 *    waits, and it may be released at any time. Work that does not go through opdock is unknown to
 *    it, so export it before giving its device memory to a kernel or framework of yours. */
#ifndef OPDOCK_TENSOR_H
#define OPDOCK_TENSOR_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a compact, uninitialised tensor. `device` NULL is the CPU; `stream` is where it will be
 * used first, and may be NULL. */
OD_EXPORT od_status od_tensor_empty(const od_shape* shape, const DLDevice* device,
                                    const od_stream* stream, od_tensor** tensor);

/* Takes a foreign tensor, on failure too, and gives one of ours over the same memory. Device memory
 * is ready on `producer`, or at once if that is NULL. The foreign deleter runs exactly once, on any
 * thread: with the last release or, if work is still queued then, in a later call of opdock. */
OD_EXPORT od_status od_tensor_import(od_tensor* foreign, const od_stream* producer,
                                     od_tensor** tensor);
OD_EXPORT od_status od_tensor_import_legacy(DLManagedTensor* foreign, const od_stream* producer,
                                            od_tensor** tensor);

/* Gives a new tensor over the memory of one of ours, which the consumer ends with its deleter.
 * `consumer` (NULL is the default stream) waits for the last write, and the memory is not reused
 * until it has passed the work queued before the deleter ran; so it must exist until then.
 *
 * An OD_STREAM_TRANSIENT consumer need not. The memory is then released by a later call on the
 * device. Unless that call is on the same stream, it waits for the work of every stream, as does a
 * conflicting use on another stream before then; no stream may be under graph capture meanwhile.
 *
 * The legacy form cannot say read-only, and is refused for such a tensor. */
OD_EXPORT od_status od_tensor_export(const od_tensor* tensor, const od_stream* consumer,
                                     od_tensor** exported);
OD_EXPORT od_status od_tensor_export_legacy(const od_tensor* tensor, const od_stream* consumer,
                                            DLManagedTensor** exported);

/* Gives another tensor over the memory of one of ours, and queues nothing. */
OD_EXPORT od_status od_tensor_share(const od_tensor* tensor, od_tensor** shared);

/* Calls the deleter of any tensor. */
OD_EXPORT void od_tensor_release(od_tensor* tensor);

/* Copies between tensors of one dtype and shape, of any layouts, on any devices, overlapping or
 * not. Host memory is read or written on return, and the rest is queued. Without a `stream`,
 * reading one of ours waits for its last write alone. From one device to another it goes through
 * the host. */
OD_EXPORT od_status od_tensor_copy(const od_tensor* to, const od_tensor* from,
                                   const od_stream* stream);

/* The same into a new compact tensor on `device`; NULL is the CPU. */
OD_EXPORT od_status od_tensor_to(const od_tensor* from, const DLDevice* device,
                                 const od_stream* stream, od_tensor** tensor);

/* Gives one tensor with a new first axis over samples of ours that lie back to back, with no copy.
 * Returns OD_ERROR_UNSUPPORTED where they do not; core.stack copies those. */
OD_EXPORT od_status od_tensor_stack_view(const od_tensor* const* samples, int64_t count,
                                         od_tensor** dense);

#ifdef __cplusplus
}
#endif
#endif
