/* A kernel is a function of one od_call. The call lends it the tensors, attributes and stream,
 * which the runtime has checked already. For anything else, such as scratch memory, threads or
 * reporting an error, the kernel asks the call's od_host. That is why a plugin links nothing of
 * opdock. */
#ifndef OPDOCK_CALL_H
#define OPDOCK_CALL_H

#include "descriptor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct od_host od_host;

enum { OD_CALL_CAPTURING = 1 << 0 /* the stream is being captured into a CUDA graph */ };

/* Valid, with all that it points to, until the function that received it returns. The host table
 * takes this very pointer, not one to a copy.
 *
 * Tensors are borrowed: never call their deleters or write to an input. Their strides are not NULL
 * above rank 0, and on the CPU and CUDA their `byte_offset` is 0. Samples of one input have one
 * dtype and rank. A tensor may be empty, and `run` is called then too. A `run` that
 * succeeds has written every element of its outputs; a bool is 0 or 1. */
struct od_call {
  size_t size;
  const od_host* host;
  /* Input i of sample s is inputs[i * batch_size + s], or NULL where it was left out. An input that
   * all samples share is repeated. */
  const od_tensor* const* inputs;
  /* Laid out alike; a per-batch output uses sample 0 only. An output is NULL where its shape is
   * unknown or the kernel makes its outputs: `run` must then allocate or set it. */
  const od_tensor* const* outputs;
  int32_t num_inputs; /* every declared input, and the extra ones of a variadic */
  int32_t num_outputs;
  int64_t batch_size;           /* at least 1 wherever there are tensors */
  const od_value* const* attrs; /* checked, in the declared order and of the declared types */
  DLDevice device;              /* where this kernel runs */
  void* stream;                 /* the native handle; NULL on the CPU */
  /* With OD_OP_RANDOM: four words a sample, for od_random_block in philox.h. Otherwise NULL. */
  const uint32_t* keys;
  void* op_data;
  void* op_state;
  void* kernel_data;
  void* kernel_state;
  uint32_t flags;   /* OD_CALL_* */
  int32_t fallback; /* the OD_FALLBACK_* policy, for the operators that a kernel calls */
  /* NULL, or for each sample a list like `attrs`, which is then the first. Since 1.1. */
  const od_value* const* const* sample_attrs;
};

/* The attributes of one sample of a batch, on a runtime of any version. */
static inline const od_value* const* od_attrs_of(const od_call* call, int64_t sample) {
  if (call->size <= offsetof(od_call, sample_attrs) || !call->sample_attrs) return call->attrs;
  return call->sample_attrs[sample];
}

enum {
  OD_SCRATCH_HOST = 0, /* valid until `run` returns */
  OD_SCRATCH_DEVICE =
      1, /* an address on the kernel's device; valid for the work that `run` queues */
  OD_SCRATCH_PINNED = 2 /* host memory that the device can copy from and to, valid as long */
};

/* The runtime's services; the table lasts as long as the process. Functions that take a call may
 * be used from any thread until it ends. When one fails it has already reported why, so the
 * operator only returns the status. */
struct od_host {
  size_t size;
  uint32_t abi_major, abi_minor;

  /* Returns the table of an optional service (extensions.h) in that version, or NULL. */
  const void* (*extension)(const char* name, uint32_t version);

  /* Reports why the call fails, and returns `code`. May be repeated for other samples. The runtime
   * adds the operator's name and the sample. `sample` indexes this call, or is OD_NO_SAMPLE. */
  od_status (*fail)(const od_call* call, od_status code, int64_t sample, const char* message);

  /* The same, with an object for a host that knows `payload_type`. Takes the payload: `destroy`
   * runs exactly once, on any thread, and the plugin stays loaded until then. */
  od_status (*fail_with)(const od_call* call, od_status code, int64_t sample, const char* message,
                         const char* payload_type, void* payload, void (*destroy)(void* payload));

  /* Passes a message to the host's log. Any time. */
  void (*log)(int32_t level, const char* message);

  /* Gives uninitialised memory, aligned to 64 bytes, which the runtime frees. Only in `run`. */
  od_status (*scratch)(const od_call* call, int32_t kind, size_t bytes, void** memory);

  /* Calls `body` on the runtime's threads and this one, with ranges that cover 0 to `count` once,
   * and returns when all have. Ranges hold at least `grain` items, but for the last. May nest. */
  void (*parallel_for)(int64_t count, int64_t grain,
                       void (*body)(void* data, int64_t begin, int64_t end), void* data);

  /* Fills an output that is NULL with a new tensor, and lends that. Only in `run`. */
  od_status (*allocate_output)(const od_call* call, int32_t output, int64_t sample,
                               const od_shape* shape, const od_tensor** tensor);

  /* Fills an output that is NULL with a tensor of any layout, on the kernel's device and ready on
   * its stream. Takes the tensor, on failure too; the plugin stays loaded until its deleter has
   * run, on any thread. With a NULL deleter the elements are copied. Only in `run`. */
  od_status (*set_output)(const od_call* call, int32_t output, int64_t sample, od_tensor* tensor);
  od_status (*set_output_legacy)(const od_call* call, int32_t output, int64_t sample,
                                 DLManagedTensor* tensor);

  /* Gives a read-only tensor that outlives the call and that the plugin owns. It shares the memory
   * of `tensor` where the runtime owns that, and so sees its owner's later writes; otherwise it
   * is a copy. Only in `run`. */
  od_status (*retain)(const od_call* call, const od_tensor* tensor, od_tensor** retained);

  /* Nonzero once nobody wants the call's results, as when a loop over a loader has been left. A
   * slow kernel may then fail at once. */
  int32_t (*is_cancelled)(const od_call* call);

  /* Adds to a named count, such as of the samples that took a slow path. Explanations and a
   * loader's statistics show it. Only in `run`. Since 1.1. */
  void (*count)(const od_call* call, const char* what, int64_t amount);
};

#ifdef __cplusplus
}
#endif
#endif
