/* Graphs: operators joined into one function, which can be saved and run anywhere. Part of
 * opdock.h. A graph never changes, and keeps its operators loaded. */
#ifndef OPDOCK_GRAPH_H
#define OPDOCK_GRAPH_H

#include "descriptor.h"
#include "options.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct od_graph od_graph;

/* ---- Building ---- */

/* For one thread at a time. A function that fails leaves it as it was. */
typedef struct od_graph_builder od_graph_builder;

/* A value in a builder: an input, a constant or a node's result. */
typedef int32_t od_edge;
enum { OD_NO_EDGE = -1 /* an optional input that is left out */ };

OD_EXPORT od_status od_graph_begin(od_graph_builder** builder);
OD_EXPORT void od_graph_builder_release(od_graph_builder* builder);

/* Names have letters, digits and '_'. */
OD_EXPORT od_status od_graph_add_input(od_graph_builder* builder, const char* name, od_edge* edge);
OD_EXPORT od_status od_graph_add_output(od_graph_builder* builder, const char* name, od_edge edge);

enum {
  /* Plain numbers: each node gets them in the dtype that it expects there, if that holds them. */
  OD_CONSTANT_ADAPTS = 1 << 0
};

/* Copies a tensor of one of OD_REAL_DTYPES, which all samples share. */
OD_EXPORT od_status od_graph_add_constant(od_graph_builder* builder, const od_tensor* tensor,
                                          uint32_t flags, od_edge* edge);

/* Adds a call, and fills `outputs`. If `op` was prepared with a device the node always runs there.
 * Nodes get the ids 0, 1 and so on, which are the `node` of their od_random_key. */
OD_EXPORT od_status od_graph_add_node(od_graph_builder* builder, od_prepared* op,
                                      const od_edge* inputs, int32_t num_inputs, od_edge* outputs,
                                      int32_t num_outputs);

/* Adds all nodes of another graph, with new ids. */
OD_EXPORT od_status od_graph_add_graph(od_graph_builder* builder, const od_graph* graph,
                                       const od_edge* inputs, int32_t num_inputs, od_edge* outputs,
                                       int32_t num_outputs);

/* Begins a switch, which sends each sample through one of several branches. `index` is one integer
 * or bool for a sample. The nodes that are added next are the first branch. Each is one call for
 * the samples that take it, and may use any value from outside the switch. Switches nest.
 * Since 1.1. */
OD_EXPORT od_status od_graph_begin_switch(od_graph_builder* builder, od_edge index,
                                          int32_t num_branches);

/* Ends a branch with its results, as many for each, and begins the next. After the last it fills
 * `outputs` with those of the switch, and before that with OD_NO_EDGE. They are the only way for
 * values to leave a branch, and are not copied. None may be per batch. Since 1.1. */
OD_EXPORT od_status od_graph_end_branch(od_graph_builder* builder, const od_edge* results,
                                        int32_t num_results, od_edge* outputs);

/* Checks what has been added, and gives a graph of it. The builder stays usable. */
OD_EXPORT od_status od_graph_finish(const od_graph_builder* builder, od_graph** graph);

OD_EXPORT void od_graph_retain(od_graph* graph);
OD_EXPORT void od_graph_release(od_graph* graph);

/* Its inputs and outputs, as an operator's, without attributes or kernels. An input has the dtypes
 * and the OD_ARG_HOST that all its uses agree on. It lasts as long as the graph. */
OD_EXPORT const od_op_desc* od_graph_describe(const od_graph* graph);

/* ---- Files ---- */

/* The plugins of its operators must have been loaded. */
OD_EXPORT od_status od_graph_load(const char* path, od_graph** graph);
OD_EXPORT od_status od_graph_from_json(const char* json, size_t bytes, od_graph** graph);

/* Both fail for a graph with an operator that has no name in the registry. The file appears whole
 * or not at all. The text lasts as long as the graph. */
OD_EXPORT od_status od_graph_save(const od_graph* graph, const char* path);
OD_EXPORT od_status od_graph_to_json(const od_graph* graph, const char** json);

/* ---- Plans ---- */

enum {
  OD_STEP_NODE = 1,
  OD_STEP_TRANSFER = 2,
  OD_STEP_SHAPES = 3, /* finds those of a node's results; the node runs later, and crops them */
  OD_STEP_SWITCH = 4  /* the start of a switch, or the merging of one of its results. Since 1.1. */
};

typedef struct od_graph_step {
  size_t size;
  int32_t kind;       /* OD_STEP_*; later versions may add kinds */
  uint32_t node;      /* a node's id */
  const char* name;   /* of the operator, or of the value that is transferred */
  const char* reason; /* why a node is not on the run's device, or what a transfer is for; or "" */
  DLDevice from;      /* of a transfer */
  DLDevice device;
  uint64_t is_fallback; /* a node that is on the CPU for want of another kernel */
  /* The rest is known only after a run, and is zero otherwise. */
  uint64_t bytes;                 /* of a transfer */
  const od_explanation* call;     /* of a node, if any sample reached it */
  const od_shape* const* results; /* the first sample of each of a node's outputs */
} od_graph_step;

typedef struct od_graph_plan {
  size_t size;
  DLDevice device;
  const od_graph_step* const* steps;
  const char* text; /* for people: a line for each step */
} od_graph_plan;

OD_EXPORT void od_graph_plan_release(od_graph_plan* plan);

/* ---- Running ---- */

/* No bit is shared with OD_RUN_*, so that one of those is refused here. */
enum { OD_GRAPH_LEAVE_OUTPUTS = 1 << 16 /* on the devices of the nodes that made them */ };

typedef struct od_graph_options {
  size_t size;
  /* Where it runs, and its outputs lie unless they are host-side. With NULL, that of the first
   * input that is not on the CPU, else that of the first node that names one, else the CPU. */
  const DLDevice* device;
  const od_stream* stream;
  const od_random_key* key; /* its `node` is not used */
  od_graph_plan** account;  /* optional; on success receives what was done */
  int32_t fallback;         /* OD_FALLBACK_*, for each node that has only a CPU kernel */
  uint32_t flags;           /* OD_GRAPH_* */
} od_graph_options;

/* As od_run_batch, but each input may be on any device. An error names its node. A stream that is
 * being captured is refused. `options` may be NULL. */
OD_EXPORT od_status od_graph_run(const od_graph* graph, int64_t batch_size,
                                 const od_tensor* const* inputs, int32_t num_inputs,
                                 od_tensor** outputs, int32_t num_outputs,
                                 const od_graph_options* options);

/* Runs the graph `count` times on one sample, with the random indices from 0, and gives a contact
 * sheet of the images among its outputs: uint8 HWC on the CPU, with any normalizing undone. The
 * key's indices and seeds are not used. Since 1.1. */
OD_EXPORT od_status od_graph_preview(const od_graph* graph, int32_t count,
                                     const od_tensor* const* inputs, int32_t num_inputs,
                                     const od_graph_options* options, od_tensor** sheet);

/* Says how a run with these options would go. `input_devices` has one for each input, or
 * `num_inputs` is 0 and all are on the CPU. */
OD_EXPORT od_status od_graph_explain(const od_graph* graph, const DLDevice* input_devices,
                                     int32_t num_inputs, const od_graph_options* options,
                                     od_graph_plan** plan);

#ifdef __cplusplus
}
#endif
#endif
