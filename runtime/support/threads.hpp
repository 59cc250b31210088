#pragma once

#include <pthread.h>

#include <csignal>
#include <memory>
#include <mutex>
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
  // A new thread inherits its creator's binding, and would wait for that core to undo it. So the
  // creator does that, and the gate keeps the thread from ending meanwhile.
  const auto gate = std::make_shared<std::mutex>();
  const std::scoped_lock closed(*gate);
  std::thread thread([gate, body = std::move(body)] {
    gate->lock();
    gate->unlock();
    body();
  });
  platform::set_up_thread(thread.native_handle(), name);
  return thread;
}

}  // namespace od::rt
