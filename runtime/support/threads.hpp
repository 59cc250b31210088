#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>

#include "platform.hpp"

namespace od::rt {

// A thread of the library's. Signals stay with the host's threads, and so does a binding to one
// core.
template <class Body>
std::thread start_thread(const char* name, Body body) {
  struct Blocked {
    Blocked() {
      sigset_t blocked;
      sigfillset(&blocked);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
      pthread_sigmask(SIG_BLOCK, &blocked, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  return std::thread([name, cores = platform::process_cores(), body = std::move(body)] {
    platform::set_up_thread(name, cores);
    body();
  });
}

}  // namespace od::rt
