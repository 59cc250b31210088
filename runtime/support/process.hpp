// State of the whole process, and what a fork does to it.
#pragma once

#include <cstdint>
#include <mutex>

namespace od::rt {

// A T that is never destroyed, so that threads and exit handlers can use it to the end.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

// Guards the process-wide tables. It is held only to read or change one, never around other code,
// and a forked child gets it unlocked.
std::mutex& process_mutex();

// Rises by one in each forked child.
uint64_t fork_generation();

}  // namespace od::rt
