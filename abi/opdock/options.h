/* A run needs no options. Pass an od_run_options to choose its stream, its random key or who
 * allocates its outputs, or to get an od_explanation of the kernel and the copies that it used. */
#ifndef OPDOCK_OPTIONS_H
#define OPDOCK_OPTIONS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What happens when only a CPU kernel takes a call on another device. */
enum {
  OD_FALLBACK_INHERIT = 0, /* the calling thread's policy, which starts as WARN */
  OD_FALLBACK_WARN = 1,    /* run it on the CPU, and log that once an operator */
  OD_FALLBACK_ALLOW = 2,
  OD_FALLBACK_ERROR = 3
};

/* Fixes the random values of a call. Sample s draws from seed, epoch, node and its index alone. */
typedef struct od_random_key {
  size_t size;
  uint64_t seed;
  uint32_t epoch;
  uint32_t node;           /* tells apart the random operators that see one sample */
  const uint64_t* indices; /* one a sample; with NULL, sample s has index s */
  const uint64_t* seeds;   /* NULL, or one a sample in place of `seed` */
} od_random_key;

typedef struct od_kernel_choice {
  size_t size;
  const char* kernel;  /* its name, such as "cuda uint8" */
  const char* refusal; /* why it was not chosen; NULL for the one that was */
} od_kernel_choice;

/* The copies that the runtime makes of one argument for one reason, summed over the batch. */
typedef struct od_copy_note {
  size_t size;
  const char* argument; /* such as "input 'x'" */
  const char* reason;
  DLDevice from, to;
  uint64_t bytes;
} od_copy_note;

/* What a kernel has counted with od_host.count, such as the files that each decoder took. */
typedef struct od_count {
  size_t size;
  const char* what;
  int64_t amount;
} od_count;

typedef struct od_explanation {
  size_t size;
  DLDevice device;        /* the call's */
  DLDevice kernel_device; /* where the kernel runs */
  const char* kernel;
  const od_kernel_choice* const* choices; /* every kernel of the operator */
  const od_copy_note* const* copies;
  uint64_t bytes_copied;
  int64_t kernel_calls; /* 1, or the batch size for a kernel that takes one sample at a time */
  uint32_t is_fallback;
  uint32_t is_complete;          /* 0 where a dry run cannot count the copies of unknown outputs */
  const od_count* const* counts; /* none in a dry run. Since 1.1. */
} od_explanation;

enum {
  /* Check the call and choose its kernel, whatever the fallback policy, but run nothing. */
  OD_RUN_DRY = 1 << 0
};

/* An output that the caller's allocator is asked to make. */
typedef struct od_allocation {
  size_t size;
  const od_shape* shape;
  DLDevice device;
  int64_t sample;
  int32_t output;
  uint32_t reserved;
  const char* message; /* a failing allocator may set why; it must last until the call returns */
} od_allocation;

typedef struct od_run_options {
  size_t size;
  /* The stream for the work on its device. Other devices, and NULL, get their default stream. */
  const od_stream* stream;
  int32_t fallback; /* OD_FALLBACK_* */
  uint32_t flags;   /* OD_RUN_* */
  /* With NULL, each call of a random operator draws other values. */
  const od_random_key* key;
  /* Optional. Makes, one by one, the outputs that the caller did not give; the call returns them
   * as they are, or runs their deleters if it fails. For shapes that only the kernel knows, it may
   * run on several threads at once. */
  od_status (*allocate)(void* data, od_allocation* request, od_tensor** tensor);
  void* allocate_data;
  /* Optional. On success receives an account of the call; end it with od_explanation_release. */
  od_explanation** explanation;
} od_run_options;

#ifdef __cplusplus
}
#endif
#endif
