/* An operator that does nothing, so that timing it times the runtime. */
#include <opdock/plugin.h>

static od_status nothing(const od_call* call) {
  (void)call;
  return OD_OK;
}

static const od_op_desc empty = {
    .size = sizeof(od_op_desc),
    .name = "empty",
    .inputs =
        OD_LIST(od_arg_desc, OD_NEW(od_arg_desc, .name = "a"), OD_NEW(od_arg_desc, .name = "b")),
    .outputs = OD_LIST(od_arg_desc, OD_NEW(od_arg_desc, .name = "y", .like = "a")),
    .kernels =
        OD_LIST(od_kernel_desc, OD_NEW(od_kernel_desc, .device_type = kDLCPU, .run = nothing)),
};

static const od_plugin_desc plugin = {
    .size = sizeof(od_plugin_desc),
    .abi_major = OD_ABI_MAJOR,
    .name = "bench",
    .ops = OD_LIST(od_op_desc, &empty),
};

const od_plugin_desc* opdock_plugin_entry(const od_host* host) {
  (void)host;
  return &plugin;
}
