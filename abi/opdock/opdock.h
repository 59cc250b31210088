/* The header for hosts: programs that link libopdock to load plugins and run operators.
 *
 * Every function may be called on any thread, and every handle may be used by many at once. One
 * that returns od_status gives OD_OK, or sets the thread's last error and returns nothing else.
 * Release functions take NULL. The library never prints, aborts or exits. */
#ifndef OPDOCK_OPDOCK_H
#define OPDOCK_OPDOCK_H

#include "descriptor.h"
#include "device.h"
#include "diagnostics.h"
#include "graph.h"
#include "loader.h"
#include "options.h"
#include "tensor.h"
#include "vulkan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The library ---- */

OD_EXPORT const char* od_version(void); /* such as "1.0.0" */
OD_EXPORT void od_abi_version(uint32_t* major, uint32_t* minor);

/* The folders of this installation, found from the library's own path. NULL for another `which`. */
enum { OD_DIRECTORY_LIBRARY = 0, OD_DIRECTORY_PLUGINS = 1, OD_DIRECTORY_INCLUDE = 2 };
OD_EXPORT const char* od_directory(int32_t which);

/* The thread's last error, or NULL. It lasts until the thread's next failure or od_clear_error. */
OD_EXPORT const od_error* od_last_error(void);
OD_EXPORT const char* od_error_message(void); /* its message, or "" */
OD_EXPORT void od_clear_error(void);

/* Sets where warnings go; with NULL, as at first, they are dropped. The callback runs on any
 * thread, and may still be running on one when this returns. */
OD_EXPORT void od_set_log(void (*log)(void* data, int32_t level, const char* message), void* data);

/* How many threads a CPU kernel uses, the caller's included. 0 restores the default:
 * OPDOCK_NUM_THREADS, or else the cores that the process may use. */
OD_EXPORT od_status od_set_num_threads(int32_t count);
OD_EXPORT int32_t od_num_threads(void);

/* The calling thread's fallback policy. */
OD_EXPORT od_status od_set_fallback(int32_t policy);
OD_EXPORT int32_t od_fallback(void);

/* ---- Plugins ---- */

typedef struct od_plugin_info {
  size_t size;
  const char* name;
  const char* version;
  const char* doc;
  const char* path;
  uint32_t abi_major, abi_minor; /* what it needs */
} od_plugin_info;

/* Loads, once, the first-party plugins and the files and folders of OPDOCK_PLUGIN_PATH, and
 * returns the first failure among them. Other functions do this themselves, and log failures. */
OD_EXPORT od_status od_init(void);

/* Loads the file at `path`; no folder is searched. Loads of one file are counted. A failed load
 * changes nothing. `plugin` may be NULL if the plugin is to stay. */
OD_EXPORT od_status od_plugin_load(const char* path, od_plugin** plugin);

/* Undoes one load, and ends that use of the handle. The last one removes the plugin's names at
 * once; its code stays while operators, tensors, errors or queued work need it. Until then, and
 * for good if the system keeps the library mapped, a changed file at that path is refused.
 * When a plugin that ran on a GPU ends, no stream of that GPU may be under graph capture. */
OD_EXPORT void od_plugin_unload(od_plugin* plugin);

/* Both results last as long as the handle. */
OD_EXPORT const od_plugin_info* od_plugin_describe(const od_plugin* plugin);
OD_EXPORT const void* od_plugin_extension(od_plugin* plugin, const char* name, uint32_t version);

/* Calls `visit` for each loaded plugin, in the order of their names. */
OD_EXPORT od_status od_each_plugin(void (*visit)(void* data, const od_plugin_info* plugin),
                                   void* data);

/* A Python package can ship a plugin, by an entry point "NAME = PACKAGE" in the group
 * "opdock.plugins", for its file NAME.so. That is loaded when an operator "NAME.*" is first looked
 * for. Packages are looked for in the folders of OPDOCK_PACKAGE_PATH, in those that are added here,
 * and beside opdock's own. A folder must be absolute. Since 1.1. */
OD_EXPORT od_status od_add_package_folder(const char* folder);

/* Calls `visit` for each such plugin, in the order of their names, and loads none. Since 1.1. */
OD_EXPORT od_status od_each_installed_plugin(void (*visit)(void* data, const char* name,
                                                           const char* path),
                                             void* data);

/* ---- Operators ---- */

/* Gives a reference to the operator of that name. */
OD_EXPORT od_status od_op_find(const char* name, od_op** op);
OD_EXPORT void od_op_retain(od_op* op);
OD_EXPORT void od_op_release(od_op* op);

/* Calls `visit` for each operator, in the order of their names. `op` is borrowed. */
OD_EXPORT od_status od_each_op(void (*visit)(void* data, od_op* op), void* data);

/* Both last as long as the reference. The descriptor has the full name, and no NULL list, name or
 * doc. Its functions are not for hosts to call. */
OD_EXPORT const od_op_desc* od_op_describe(const od_op* op);
OD_EXPORT const od_plugin_info* od_op_plugin(const od_op* op);

/* The place among a call's inputs, or a graph node's, of the input or the variable attribute of
 * that name; or -1. Variable attributes follow the declared inputs, in their own order, and may
 * move in a later version of the operator. Such an input has any real dtype, and rank 0, or 1 for a
 * list. Where it is NULL, the prepared constant holds. Since 1.1. */
OD_EXPORT int32_t od_op_input_index(const od_op* op, const char* name);

/* Checks the attributes, and gives an operator that is ready to run.
 *
 * `attrs` is NULL or text such as `border=zero size=224,224 label="two words"`; inside double
 * quotes a backslash takes the next character as it is.
 *
 * The elements of a call's inputs lie on one device, host-side ones apart. With a `device`, calls
 * run there, and those elements are copied to it if need be. With NULL, a call runs where they lie;
 * if there are none, where its first shape-only input does; and otherwise on the CPU. */
OD_EXPORT od_status od_prepare(od_op* op, const char* attrs, const DLDevice* device,
                               od_prepared** prepared);

/* The same with typed values. An integer does for a float, a number for a list of one, a string
 * for a dtype, and OD_VALUE_NONE for leaving an attribute out. */
OD_EXPORT od_status od_prepare_values(od_op* op, const od_value* const* attrs, int32_t num_attrs,
                                      const DLDevice* device, od_prepared** prepared);

/* Every attribute, defaults included, in the declared order. Lasts as long as `prepared`. */
OD_EXPORT const od_value* const* od_prepared_attrs(const od_prepared* prepared);

/* May be called while work is queued. */
OD_EXPORT void od_prepared_release(od_prepared* prepared);

/* ---- Running ---- */

/* Runs the operator on the CPU, or queues it on a stream and returns. `options` may be NULL.
 *
 * Inputs are borrowed, and may be any DLPack tensors (tensor.h). Optional ones are NULL, or beyond
 * `num_inputs`. Host memory is free again on return.
 *
 * An output that is not NULL is checked, borrowed and written; it may overlap an input. One that is
 * NULL receives a new compact tensor, which the caller owns. On failure those stay NULL, nothing
 * leaks, and given outputs may be partly written. */
OD_EXPORT od_status od_run(od_prepared* prepared, const od_tensor* const* inputs,
                           int32_t num_inputs, od_tensor** outputs, int32_t num_outputs,
                           const od_run_options* options);

/* The same for a batch: input i of sample s is inputs[i * batch_size + s], and outputs alike.
 *
 * Samples of one input have one dtype and rank, and any shapes. To share an input among all
 * samples, repeat its pointer. A per-batch output uses sample 0 only. An output is given for every
 * sample or for none. New samples of one shape lie back to back (od_tensor_stack_view), unless the
 * kernel or the `allocate` option makes them. */
OD_EXPORT od_status od_run_batch(od_prepared* prepared, int64_t batch_size,
                                 const od_tensor* const* inputs, int32_t num_inputs,
                                 od_tensor** outputs, int32_t num_outputs,
                                 const od_run_options* options);

/* Fills `shapes`, laid out as the outputs of od_run_batch, without touching a device. An input's
 * `data` may be NULL. A shape that needs elements which are not on the host is unknown. An
 * output with a `length` has its most rows. */
OD_EXPORT od_status od_infer(od_prepared* prepared, int64_t batch_size,
                             const od_tensor* const* inputs, int32_t num_inputs,
                             od_shape* const* shapes, int32_t num_outputs);

OD_EXPORT void od_explanation_release(od_explanation* explanation);

#ifdef __cplusplus
}
#endif
#endif
