// The table that plugins receive, with its extensions.
#pragma once

#include <opdock/call.h>

namespace od::rt {

const od_host& host_table();

}  // namespace od::rt
