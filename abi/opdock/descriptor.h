/* How an operator describes itself. Help, signatures, argument checks and dispatch derive from
 * this. The runtime copies a descriptor, with its text and lists, when it registers the operator.
 */
#ifndef OPDOCK_DESCRIPTOR_H
#define OPDOCK_DESCRIPTOR_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct od_call od_call; /* call.h */

enum {
  /* An input that may be left out. Only optional inputs may follow it. */
  OD_ARG_OPTIONAL = 1 << 0,
  /* The last input or output: it stands for one or more, or with OPTIONAL for any number. */
  OD_ARG_VARIADIC = 1 << 1,
  /* Compact and in host memory, whatever the call's device. A kernel has finished with it when it
   * returns: it copies what queued work needs into launch arguments or pinned scratch. */
  OD_ARG_HOST = 1 << 2,
  /* With HOST: the shape rule reads this input's elements. */
  OD_ARG_SETS_SHAPE = 1 << 3,
  /* An input whose elements nobody reads. It is never moved, and its `data` is not to be used. */
  OD_ARG_SHAPE_ONLY = 1 << 4,
  /* One tensor for the whole batch. An output with it needs kernels with OD_KERNEL_BATCH. */
  OD_ARG_PER_BATCH = 1 << 5,
  /* Two promises about an optional host-side input that is a box: top, left, height and width. With
   * both, a graph moves a box to an earlier node, which then makes no more than is needed.
   * The call gives what one without the box would give for that part of its first input: */
  OD_ARG_CROPS_INPUT = 1 << 6,
  /* The call's one output is that part of what it would be without the box. A box with both says
   * that a call with default attributes only crops, so a graph may drop the node (since 1.1): */
  OD_ARG_CROPS_OUTPUT = 1 << 7,
  /* An output that is the input which it is `like`, updated in place, as a cache is. A kernel finds
   * that input's elements in it, and writes only what changes; it does not read the input itself.
   * A host gives the input as this output. For any other, the input is first copied. Since 1.1. */
  OD_ARG_UPDATES = 1 << 8
};

/* An input or an output. */
typedef struct od_arg_desc {
  size_t size;
  const char* name; /* letters, digits and '_' */
  const char* doc;
  /* Input: the dtypes that it takes. All inputs with 0 share one dtype, the call's, which selects
   * the kernel. Output with `like` or `shape`: one dtype, or 0 for that of the input or the call.
   */
  od_dtypes dtypes;
  /* NULL, or the name of a required input whose shape this argument has. */
  const char* like;
  uint64_t flags; /* OD_ARG_* */
  /* NULL, or an output's extents as a formula, such as "x[:-1], weight[0]". Frameworks can follow
   * it with symbolic sizes. A name is a required input, which stands for its shape, or an integer
   * attribute or a list of them that is neither optional nor variable. Indices, slices, + - * //,
   * min(a, b), max(a, b) and brackets are Python's. "" is a scalar. Since 1.1. */
  const char* shape;
  /* NULL, or the name of another output, an int64 scalar, in which the kernel says how many of this
   * output's rows count. Its shape then gives the most, and the kernel writes all of those. A new
   * result has only the rows that count, for which the call waits; a given one has all. Since 1.1.
   */
  const char* length;
} od_arg_desc;

enum {
  OD_ATTR_OPTIONAL = 1 << 0, /* has no default and may be left out: it is then OD_VALUE_NONE */
  OD_ATTR_RANGE = 1 << 1,    /* each number lies from `minimum` to `maximum`, both included */
  /* A bool, a number or a list that may differ from sample to sample; its numbers are finite. A
   * call gives it as a constant, or as a host-side input after the declared ones, which must not be
   * variadic: see od_op_input_index. A function that sees one sample finds that sample's value in
   * `attrs`; one that sees a batch uses od_attrs_of. It is OD_VALUE_NONE in both `prepare`
   * functions, and in a shape rule that is asked before the value exists. Since 1.1. */
  OD_ATTR_VARIABLE = 1 << 2,
  /* With VARIABLE: a sample may also have several values, such as one for each image of NHWC. See
   * `rows` of od_value. The shape rule checks their number. Since 1.1. */
  OD_ATTR_ROWS = 1 << 3
};

/* An attribute. The names out, stream, device and seed are reserved. */
typedef struct od_attr_desc {
  size_t size;
  const char* name;
  const char* doc;
  int32_t type;               /* OD_VALUE_* */
  uint32_t flags;             /* OD_ATTR_* */
  const char* default_text;   /* the default, as text; with NULL the attribute is required */
  const char* const* choices; /* for a string or a dtype: the only values allowed */
  double minimum, maximum;
  int32_t min_count, max_count; /* for a list; a `max_count` of 0 sets no limit */
} od_attr_desc;

/* What a kernel can do. The runtime makes up for a missing trait, or refuses the call. */
enum {
  /* Takes any strides, zero and negative ones too. Otherwise its tensors are compact, row-major. */
  OD_KERNEL_STRIDED = 1 << 0,
  /* Takes a whole ragged batch. Otherwise it runs once a sample; on the CPU, several at once. */
  OD_KERNEL_BATCH = 1 << 1,
  /* An output may be an input of its sample, element for element. Otherwise none overlaps an input.
   */
  OD_KERNEL_IN_PLACE = 1 << 2,
  /* Safe under CUDA graph capture: it only queues work, and takes its memory from `scratch`. */
  OD_KERNEL_CAPTURE = 1 << 3,
  /* Makes every output through the host table, also where its shape is known beforehand. */
  OD_KERNEL_MAKES_OUTPUTS = 1 << 4,
  /* With BATCH: where it fails for some samples, it names each and completes all others. A loader
   * that skips bad samples then keeps those results. Since 1.1. */
  OD_KERNEL_FINISHES_OTHERS = 1 << 5
};

/* One implementation of an operator. Its functions may run on any thread, many at once. */
typedef struct od_kernel_desc {
  size_t size;
  const char* name;    /* optional; explanations show it */
  int32_t device_type; /* a DLDeviceType */
  /* Bytes, a power of two up to 256, to which each od_address is aligned; 0 is the element's own,
   * which host-side tensors always have. */
  uint32_t alignment;
  od_dtypes dtypes; /* the call dtypes that it takes; 0 for all */
  uint64_t traits;  /* OD_KERNEL_* */

  /* Computes the outputs, or queues that on `call->stream` with the call's device current. */
  od_status (*run)(const od_call* call);

  /* Optional. Returns NULL to take the call, or static text that says why not. It sees the
   * caller's layouts, and NULL for outputs that the caller did not give; it may read only host
   * inputs. Whatever the runtime then copies or allocates reaches `run` compact. */
  const char* (*supports)(const od_call* call);

  /* Optional. Makes `kernel_state` for one prepared operator on `call->device`, before the first
   * run there. Racing first runs may each make one. */
  od_status (*prepare)(const od_call* call, void** state);
  /* Optional. Ends that state, once the device has finished the work that `run` queued. */
  void (*release)(void* state);

  void* data; /* passed as `kernel_data`; the operator's `destroy` ends it if need be */
} od_kernel_desc;

/* How far floats of some dtypes may lie from the right result. Since 1.1. */
typedef struct od_tolerance {
  size_t size;
  od_dtypes dtypes;
  double absolute, relative;
} od_tolerance;

/* A valid call, for documentation and checks. */
typedef struct od_example_desc {
  size_t size;
  /* One word an input: "uint8[48,64,3] int32[4]=0,0,8,8". Without "=", any elements do. */
  const char* inputs;
  const char* attrs; /* "border=replicate size=224,224" */
} od_example_desc;

enum {
  OD_OP_RANDOM = 1 << 0,   /* draws from `call->keys`, and from nothing else */
  OD_OP_RETAINS = 1 << 1,  /* often retains its inputs, so hosts do well to import them first */
  OD_OP_UNLISTED = 1 << 2, /* is not entered in the registry: only its handle reaches it */
  /* Its `run` is not thread-safe. Samples run in turn, and graphs make its calls one at a time, as
   * they do those of all such operators in one graph. Whoever calls it directly from several
   * threads must do the same. Since 1.1. */
  OD_OP_SERIAL = 1 << 3,
  /* A sample's result depends on the others of its batch, so a graph never calls it on a part of
   * one. An operator with a per-batch output is treated so without this flag. Since 1.1. */
  OD_OP_WHOLE_BATCH = 1 << 4,
  /* A sample takes long however small it is, so the CPU's threads always share a batch. Since 1.1.
   */
  OD_OP_COSTLY = 1 << 5
};

typedef struct od_op_desc {
  size_t size;
  /* Letters, digits, '_' and '.'. A name without a dot gets the plugin's name and a dot in front.
   * Later releases may add names that start with core., image., codec., random., boxes., points.
   * or opdock. */
  const char* name;
  const char* doc; /* one line */
  /* From 1 (0 counts as 1). Raise it for an optional addition; a changed meaning needs a new name.
   */
  uint32_t version;
  uint32_t flags; /* OD_OP_* */
  const od_arg_desc* const* inputs;
  const od_arg_desc* const* outputs;
  const od_attr_desc* const* attrs;
  const od_kernel_desc* const* kernels; /* the first that takes a call runs it */
  const od_example_desc* const* examples;

  /* Optional. Checks one sample's inputs and fills `outputs[i]` for each output. They arrive with
   * what `like` or `shape` gives, or else with OD_UNKNOWN_RANK, which may stay. It may read the
   * elements of OD_ARG_SETS_SHAPE inputs only. Where an output is per batch it sees the whole batch
   * at once, and `outputs` is laid out as `call->outputs` is. Its answer to the same inputs may be
   * reused.
   */
  od_status (*shapes)(const od_call* call, od_shape* const* outputs);

  /* Optional. Checks the attributes together, once, and may make `op_state`. It sees no tensors. */
  od_status (*prepare)(const od_call* call, void** state);
  /* Optional. Ends that state, once queued work has finished. */
  void (*release)(void* state);

  /* Kernels agree within absolute + relative * scale for floats, and `integer_tolerance` else. */
  double absolute_tolerance, relative_tolerance;
  int64_t integer_tolerance;

  void* data; /* passed as `op_data` */
  /* Optional. Runs once for each time that the operator is registered, and so for each start of
   * a plugin that lists it: after its last use, or when registering it fails. */
  void (*destroy)(void* data);

  /* NULL, or the name of the operator that gives this one's gradients. It takes the gradient of
   * each output, and then any inputs and outputs of this one, by their names; and the attributes
   * that both have. It returns the gradients of the first inputs. Since 1.1. */
  const char* backward;
  /* For an output of its dtypes, one of these replaces the two tolerances above. Since 1.1. */
  const od_tolerance* const* tolerances;
} od_op_desc;

#ifdef __cplusplus
}
#endif
#endif
