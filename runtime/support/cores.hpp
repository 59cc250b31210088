// The processors that the library's threads may use.
#pragma once

#include <sched.h>

#include <cstdint>

namespace od::rt {

// Those of the whole process, where the calling thread may be bound to fewer. Empty if the system
// does not tell.
cpu_set_t process_cores() noexcept;

// How many threads keep those busy within the quota of the process's control groups. At least 1.
int64_t usable_cores() noexcept;

}  // namespace od::rt
