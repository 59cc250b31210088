/* Work on a GPU runs later than the call that queues it, so the host's clock cannot time it. These
 * functions time, trace and replay a stream's work, alike on every device. Part of opdock.h. */
#ifndef OPDOCK_DIAGNOSTICS_H
#define OPDOCK_DIAGNOSTICS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Timing ---- */

typedef struct od_timestamp od_timestamp;

/* Notes when the stream reaches this point, by the device's clock. On the CPU that is now. */
OD_EXPORT od_status od_timestamp_record(const od_stream* stream, od_timestamp** timestamp);
/* Waits for both, which are of one device, and gives the time from `begin` to `end`. */
OD_EXPORT od_status od_timestamp_seconds(const od_timestamp* begin, const od_timestamp* end,
                                         double* seconds);
OD_EXPORT void od_timestamp_release(od_timestamp* timestamp);

/* Queues a pause, of at most ten seconds. Work that is queued meanwhile then runs without gaps, and
 * work that went to another stream by mistake runs too early. On the CPU it does nothing. On Vulkan
 * it holds up every stream of the device, and first waits for an earlier pause. */
OD_EXPORT od_status od_stream_delay(const od_stream* stream, uint32_t microseconds);

/* ---- Graph capture, for hosts that do not call CUDA themselves ---- */

typedef struct od_capture od_capture;

/* Until od_capture_end, on the same thread, the stream's work is recorded and not run. It must not
 * be the default stream. Gives OD_ERROR_UNSUPPORTED on a device that has no graphs. */
OD_EXPORT od_status od_capture_begin(const od_stream* stream);
/* The capture ends on failure too, as when a kernel did what a graph cannot hold. */
OD_EXPORT od_status od_capture_end(const od_stream* stream, od_capture** capture);
/* Queues the recorded work. Tensors of ours do not know of it, as of any work that is not a call.
 */
OD_EXPORT od_status od_capture_launch(const od_capture* capture, const od_stream* stream);
/* May be called while that work is queued. */
OD_EXPORT void od_capture_release(od_capture* capture);

/* ---- Tracing ---- */

enum { OD_SPAN_CALL = 1, OD_SPAN_KERNEL = 2, OD_SPAN_COPY = 3 };

typedef struct od_span {
  size_t size;
  const char* name; /* the operator's, or what kind of copy it is */
  DLDevice device;  /* where the time was spent: a call's is always on the CPU */
  uint64_t lane;    /* the system's number of the thread, or a number for the stream */
  double begin;     /* in seconds since od_trace_begin */
  double seconds;
  uint64_t bytes; /* of a copy */
  int32_t kind;   /* OD_SPAN_*; later versions may add kinds */
  uint32_t reserved;
} od_span;

/* Starts to record every call, kernel and copy of the process, which slows small calls. Only the
 * first million spans are kept. Fails if a trace is being recorded already. */
OD_EXPORT od_status od_trace_begin(void);
/* Stops, waits for the recorded device work, and calls `visit`, if any, for each span. */
OD_EXPORT od_status od_trace_end(void (*visit)(void* data, const od_span* span), void* data);

/* ---- Testing each kernel ---- */

/* As od_prepare, but only the kernel at that index of the operator's list may take its calls, even
 * where an earlier one would. Since 1.1. */
OD_EXPORT od_status od_prepare_kernel(od_op* op, int32_t kernel, const char* attrs,
                                      const DLDevice* device, od_prepared** prepared);

/* ---- Leaks ---- */

/* How many tensors of ours exist, whoever holds them. */
OD_EXPORT int64_t od_live_tensors(void);

#ifdef __cplusplus
}
#endif
#endif
