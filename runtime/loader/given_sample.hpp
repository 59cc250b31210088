// What a host's function has put into an od_sample.
#pragma once

#include "loader/sample.hpp"

namespace od::rt {

Sample copy_of(const od_sample& given, int64_t index);

// Takes the payload.
Cause failure_in(const od_sample& given, od_status status, int64_t index);

}  // namespace od::rt
