/* Optional services for plugins, found with `host->extension(NAME, version)`. Each table lasts as
 * long as the process, and its functions may be called on any thread. */
#ifndef OPDOCK_EXTENSIONS_H
#define OPDOCK_EXTENSIONS_H

#include "descriptor.h"
#include "options.h"

#ifdef __cplusplus
extern "C" {
#endif

#define OD_REGISTRY_EXTENSION "opdock.registry" /* version 1 */

/* Changes what a plugin offers after it was loaded. Failures set the thread's last error. */
typedef struct od_registry_extension {
  size_t size;

  /* Adds an operator to `plugin`, unless that has been unloaded. If `op` is not NULL it receives a
   * reference. That pins the plugin, so one that the plugin keeps for itself prevents its `stop`.
   */
  od_status (*add_op)(od_plugin* plugin, const od_op_desc* desc, od_op** op);

  /* Removes an operator of `plugin` by its full name. References to it keep working. */
  od_status (*remove_op)(od_plugin* plugin, const char* name);

  /* Makes `load` the way to load files whose names end in `suffix`, such as ".py", while `plugin`
   * is loaded. `load` adds the file's operators to `file`, a plugin named after the file, and
   * returns NULL, or text that says why it fails and that lasts until its next call on the thread.
   */
  od_status (*claim_suffix)(od_plugin* plugin, const char* suffix,
                            const char* (*load)(void* data, const char* path, od_plugin* file),
                            void* data);

  const od_error* (*last_error)(void);
} od_registry_extension;

#define OD_CALLS_EXTENSION "opdock.calls" /* version 1 */

/* Lets a plugin call other operators, from its kernels too. Each function is the one of opdock.h
 * with od_ in front. A kernel passes its own stream and fallback policy on. */
typedef struct od_calls_extension {
  size_t size;
  const od_error* (*last_error)(void);
  od_status (*op_find)(const char* name, od_op** op);
  const od_op_desc* (*op_describe)(const od_op* op);
  void (*op_release)(od_op* op);
  od_status (*prepare)(od_op* op, const char* attrs, const DLDevice* device,
                       od_prepared** prepared);
  od_status (*prepare_values)(od_op* op, const od_value* const* attrs, int32_t num_attrs,
                              const DLDevice* device, od_prepared** prepared);
  void (*prepared_release)(od_prepared* prepared);
  od_status (*run_batch)(od_prepared* prepared, int64_t batch_size, const od_tensor* const* inputs,
                         int32_t num_inputs, od_tensor** outputs, int32_t num_outputs,
                         const od_run_options* options);
  void (*explanation_release)(od_explanation* explanation);
  od_status (*tensor_empty)(const od_shape* shape, const DLDevice* device, const od_stream* stream,
                            od_tensor** tensor);
  od_status (*tensor_copy)(const od_tensor* to, const od_tensor* from, const od_stream* stream);
  od_status (*tensor_export)(const od_tensor* tensor, const od_stream* consumer,
                             od_tensor** exported);
  od_status (*stream_synchronize)(const od_stream* stream);
} od_calls_extension;

#define OD_VULKAN_EXTENSION "opdock.vulkan" /* version 1 */

enum { OD_VULKAN_CONSTANT_BYTES = 112, OD_VULKAN_SPECIALIZATIONS = 8 };

/* One run of a compute shader for Vulkan 1.2. Its entry point is "main", and it has no descriptors:
 * it reaches memory by addresses, from od_address or device scratch. Its push constants are
 *
 *   layout(push_constant) uniform Constants {
 *     uvec2 table;       // the address of the table's copy, a multiple of 16; 0 without one
 *     uint first_group;  // add it to gl_WorkGroupID.x: a device's limit may split the run
 *     uint reserved;
 *     ...                // `constants`
 *   };
 */
typedef struct od_vulkan_dispatch {
  size_t size;
  const uint32_t* code; /* SPIR-V, which stays where it is and unchanged while the operator lasts */
  size_t code_bytes;
  uint64_t groups; /* workgroups along x; fewer than 2^32 */
  const void* constants;
  size_t constant_bytes; /* at most OD_VULKAN_CONSTANT_BYTES */
  const void* table;     /* read-only data of any size, such as the addresses of a ragged batch */
  size_t table_bytes;
  /* The 32-bit specialization constants 0, 1 and so on. Each new list compiles the shader again. */
  const uint32_t* specializations;
  size_t num_specializations; /* at most OD_VULKAN_SPECIALIZATIONS */
} od_vulkan_dispatch;

/* Runs shaders for kernels of kDLVulkan. */
typedef struct od_vulkan_extension {
  size_t size;

  /* For a kernel's `supports`. Returns NULL, or static text that names a feature which the shader
   * uses and the call's device lacks. */
  const char* (*refusal)(const od_call* call, const uint32_t* code, size_t code_bytes);

  /* Queues a shader, which sees all that earlier work wrote. It fails as the host's services do.
   * Only in `run`. */
  od_status (*dispatch)(const od_call* call, const od_vulkan_dispatch* dispatch);
} od_vulkan_extension;

#ifdef __cplusplus
}
#endif
#endif
