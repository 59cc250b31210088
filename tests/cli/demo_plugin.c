/* Operators with the kinds of arguments that the first-party ones lack. */
#include <opdock/plugin.h>
#include <string.h>

#ifndef ABI_MAJOR
#define ABI_MAJOR OD_ABI_MAJOR
#endif
#ifndef ABI_MINOR
#define ABI_MINOR 0
#endif

static void* data(const od_tensor* tensor) { return tensor->dl_tensor.data; }

static od_status split(const od_call* call) {
  const uint8_t* x = data(call->inputs[0]);
  for (int64_t i = 0; i < od_elements(call->inputs[0]); ++i) {
    ((uint8_t*)data(call->outputs[0]))[i] = x[i];
    ((int16_t*)data(call->outputs[1]))[i] = (int16_t)-x[i];
  }
  return OD_OK;
}

static od_status repeat(const od_call* call) {
  for (int32_t k = 0; k < call->num_outputs; ++k) {
    memcpy(data(call->outputs[k]), data(call->inputs[0]), (size_t)od_elements(call->inputs[0]));
  }
  return OD_OK;
}

static od_status shift(const od_call* call) {
  const uint8_t by = call->inputs[1] != NULL ? *(uint8_t*)data(call->inputs[1]) : 1;
  if (*call->attrs[0]->text != '\0') call->host->log(OD_LOG_WARNING, call->attrs[0]->text);
  for (int64_t i = 0; i < od_elements(call->inputs[0]); ++i) {
    ((uint8_t*)data(call->outputs[0]))[i] = ((uint8_t*)data(call->inputs[0]))[i] + by;
  }
  return OD_OK;
}

static od_status noise(const od_call* call) {
  for (int64_t i = 0; i < od_elements(call->inputs[0]); ++i) {
    ((uint32_t*)data(call->outputs[0]))[i] =
        ((uint32_t*)data(call->inputs[0]))[i] ^ call->keys[i % 4];
  }
  return OD_OK;
}

#define ARG(...) OD_NEW(od_arg_desc, __VA_ARGS__)
#define ON_CPU(function, types) \
  OD_LIST(od_kernel_desc,       \
          OD_NEW(od_kernel_desc, .device_type = kDLCPU, .dtypes = (types), .run = (function)))

static const od_op_desc split_op = {
    .size = sizeof(od_op_desc),
    .name = "split",
    .doc = "Gives \"x\"\tand -x. \xFF",
    .inputs = OD_LIST(od_arg_desc, ARG(.name = "x")),
    .outputs = OD_LIST(od_arg_desc, ARG(.name = "same", .like = "x"),
                       ARG(.name = "negated", .like = "x", .dtypes = OD_INT16)),
    .kernels = ON_CPU(split, OD_UINT8)};

static const od_op_desc repeat_op = {
    .size = sizeof(od_op_desc),
    .name = "repeat",
    .inputs = OD_LIST(od_arg_desc, ARG(.name = "x")),
    .outputs = OD_LIST(od_arg_desc, ARG(.name = "copies", .like = "x", .flags = OD_ARG_VARIADIC)),
    .kernels = ON_CPU(repeat, OD_UINT8)};

static const od_op_desc shift_op = {
    .size = sizeof(od_op_desc),
    .name = "shift",
    .inputs = OD_LIST(od_arg_desc, ARG(.name = "x"),
                      ARG(.name = "by", .flags = OD_ARG_OPTIONAL | OD_ARG_HOST)),
    .outputs = OD_LIST(od_arg_desc, ARG(.name = "y", .like = "x")),
    .attrs = OD_LIST(
        od_attr_desc,
        OD_NEW(od_attr_desc, .name = "say", .type = OD_VALUE_STRING, .default_text = ""),
        OD_NEW(od_attr_desc, .name = "pair", .type = OD_VALUE_INTS, .min_count = 2, .max_count = 2,
               .flags = OD_ATTR_OPTIONAL | OD_ATTR_RANGE, .minimum = -1, .maximum = 9)),
    .kernels = ON_CPU(shift, OD_UINT8)};

static const od_op_desc noise_op = {.size = sizeof(od_op_desc),
                                    .name = "noise",
                                    .flags = OD_OP_RANDOM,
                                    .inputs = OD_LIST(od_arg_desc, ARG(.name = "x")),
                                    .outputs = OD_LIST(od_arg_desc, ARG(.name = "y", .like = "x")),
                                    .kernels = ON_CPU(noise, OD_UINT32)};

static const od_plugin_desc plugin = {
    .size = sizeof(od_plugin_desc),
    .abi_major = ABI_MAJOR,
    .abi_minor = ABI_MINOR,
    .name = NAME,
    .version = "0.1",
    .ops = OD_LIST(od_op_desc, &split_op, &repeat_op, &shift_op, &noise_op)};

const od_plugin_desc* opdock_plugin_entry(const od_host* host) {
  (void)host;
  return &plugin;
}
