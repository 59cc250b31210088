// The table that plugins receive, with its extensions.
#pragma once

#include <opdock/call.h>

namespace od::rt {

const od_host& host_table();

// od_op_find without waiting for the default plugins, one of which may be the caller.
od_status find_op(const char* name, od_op** op);

}  // namespace od::rt
