#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>

#include "support/cores.hpp"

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
  return std::thread([name, cores = process_cores(), body = std::move(body)] {
    (void)sched_setaffinity(0, sizeof(cores), &cores);
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace od::rt
