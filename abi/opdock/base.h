/* What plugins and hosts share: versions, status codes, tensors, values and errors.
 *
 * Rules for every header of opdock:
 *  - A struct starts with `size`. Whoever fills it zeroes it and sets `size` to its sizeof. Structs
 *    only grow at the end, and a field that is zero or beyond `size` asks for the old behaviour.
 *  - A flag or a field that the runtime is too old to know gives OD_ERROR_VERSION if it is set.
 *    A plugin's descriptors and dispatches are exempt: its `abi_minor` says what it needs.
 *  - A list of structs is an array of pointers. Without a count beside it, it ends with NULL, and a
 *    NULL list is empty.
 *  - Text is UTF-8 and ends with a zero byte. Paths are the system's bytes, also within a message.
 *  - Arguments are borrowed for the call unless a comment says otherwise.
 *  - No exception or longjmp may cross a function declared here, in either direction. */
#ifndef OPDOCK_BASE_H
#define OPDOCK_BASE_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#if DLPACK_MAJOR_VERSION != 1 || DLPACK_MINOR_VERSION < 3
#error "opdock needs DLPack 1.3 or a later 1.x"
#endif

#define OD_ABI_MAJOR 1
#define OD_ABI_MINOR 1

#define OD_MAX_RANK 16

#define OD_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add codes: treat an unknown one as OD_ERROR_FAILED. */
typedef int32_t od_status;
enum {
  OD_OK = 0,
  OD_ERROR_FAILED = 1,      /* none of the others */
  OD_ERROR_VALUE = 2,       /* an argument has a wrong value or shape */
  OD_ERROR_TYPE = 3,        /* an argument has a wrong type, or is missing or surplus */
  OD_ERROR_NOT_FOUND = 4,   /* no such operator or file */
  OD_ERROR_UNSUPPORTED = 5, /* a valid request that is refused here, such as a fallback */
  OD_ERROR_MEMORY = 6,      /* out of host or device memory */
  OD_ERROR_DEVICE = 7,      /* a device is missing or failed */
  OD_ERROR_PLUGIN = 8,      /* a plugin cannot be loaded, or broke this contract */
  OD_ERROR_VERSION = 9,     /* the version of an ABI, a file or DLPack does not fit */
  OD_ERROR_DATA = 10,       /* encoded data is damaged or over a limit */
  OD_ERROR_IO = 11          /* a file cannot be read or written */
};

/* A tensor is a DLPack managed tensor and nothing more. Its owner ends it by calling its deleter.
 */
typedef DLManagedTensorVersioned od_tensor;

/* What `data` points to on Vulkan, where DLPack leaves it open. The tensor lies `byte_offset` bytes
 * into the buffer, and this struct lasts as long as the tensor. */
typedef struct od_vulkan_buffer {
  size_t size;
  uint64_t buffer;  /* a VkBuffer */
  uint64_t address; /* its vkGetBufferDeviceAddress */
  uint64_t bytes;   /* its size */
} od_vulkan_buffer;

/* The address of the first element, as code on the tensor's device sees it. */
static inline uint64_t od_address(const od_tensor* tensor) {
  const DLTensor* dl = &tensor->dl_tensor;
  if (dl->device.device_type == kDLVulkan && dl->data) {
    return ((const od_vulkan_buffer*)dl->data)->address + dl->byte_offset;
  }
  return (uintptr_t)dl->data + dl->byte_offset;
}

/* A set of dtypes. */
typedef uint64_t od_dtypes;
enum {
  OD_BOOL = 1 << 0,
  OD_INT8 = 1 << 1,
  OD_INT16 = 1 << 2,
  OD_INT32 = 1 << 3,
  OD_INT64 = 1 << 4,
  OD_UINT8 = 1 << 5,
  OD_UINT16 = 1 << 6,
  OD_UINT32 = 1 << 7,
  OD_UINT64 = 1 << 8,
  OD_FLOAT16 = 1 << 9,
  OD_BFLOAT16 = 1 << 10,
  OD_FLOAT32 = 1 << 11,
  OD_FLOAT64 = 1 << 12,
  OD_COMPLEX64 = 1 << 13,
  OD_COMPLEX128 = 1 << 14,
  OD_OTHER_DTYPE = 1 << 15, /* any other dtype of whole bytes; a `supports` test can narrow it */
  OD_REAL_DTYPES = (1 << 13) - 1, /* bool, the integers and the four floats */
  OD_ANY_DTYPE = (1 << 16) - 1,
  /* OD_OTHER_DTYPE includes these too. Since 1.1. */
  OD_FLOAT8_E4M3FN = 1 << 16,
  OD_FLOAT8_E5M2 = 1 << 17
};

/* The dtype and shape of a tensor that may not exist yet. */
typedef struct od_shape {
  size_t size;
  DLDataType dtype;
  int32_t ndim; /* OD_UNKNOWN_RANK where only running the operator can tell */
  int64_t dims[OD_MAX_RANK];
} od_shape;
enum { OD_UNKNOWN_RANK = -1 };

/* A queue of device work. For CUDA, `handle` is a cudaStream_t of the device's primary context, and
 * NULL is the legacy default stream. For Vulkan it is NULL or from od_stream_create. */
typedef struct od_stream {
  size_t size;
  DLDevice device;
  void* handle;
  uint64_t flags; /* OD_STREAM_* */
} od_stream;
enum {
  /* The stream may be destroyed as soon as the call returns, even one that exports to it. */
  OD_STREAM_TRANSIENT = 1 << 0
};

enum {
  OD_VALUE_NONE = 0,   /* no value: an optional attribute that was left out */
  OD_VALUE_BOOL = 1,   /* `integer`, 0 or 1.                As text: true, false */
  OD_VALUE_INT = 2,    /* `integer`.                        As text: -3 */
  OD_VALUE_FLOAT = 3,  /* `real`.                           As text: 2.5e-3, 1/255 */
  OD_VALUE_STRING = 4, /* `text`; for a kernel, `integer` is its index among the choices */
  OD_VALUE_DTYPE = 5,  /* `dtype`.                          As text: float16 */
  OD_VALUE_INTS = 6,   /* `count` items at `integers`.      As text: 224,224 */
  OD_VALUE_FLOATS = 7  /* `count` items at `reals`.         As text: 0.5,1 */
};

/* The value of an attribute. `type` says which fields hold it. */
typedef struct od_value {
  size_t size;
  const char* name;
  int32_t type;
  DLDataType dtype;
  int64_t integer;
  double real;
  const char* text;
  const int64_t* integers;
  const double* reals;
  int64_t count;
  /* Above 0 only for an attribute with OD_ATTR_ROWS: `integers` or `reals` then holds that many
   * values in turn, each of `count` items, or of one for a number. Since 1.1. */
  int64_t rows;
} od_value;

/* Why a call failed. Where several samples failed, `next` leads to the others in rising order. */
typedef struct od_error {
  size_t size;
  const char* message; /* complete: it names the operator and the sample */
  const struct od_error* next;
  int64_t sample;           /* OD_NO_SAMPLE unless one sample of the batch is the cause */
  const char* payload_type; /* NULL, or the name that the plugin gave its payload */
  void* payload;
  od_status code;
  uint32_t reserved;
} od_error;
enum { OD_NO_SAMPLE = -1 };

enum { OD_LOG_WARNING = 1, OD_LOG_INFO = 2 };

typedef struct od_plugin od_plugin;     /* a loaded plugin */
typedef struct od_op od_op;             /* an operator */
typedef struct od_prepared od_prepared; /* an operator with its attributes, ready to run */

#ifdef __cplusplus
}
#endif
#endif
