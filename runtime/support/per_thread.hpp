#pragma once

namespace od::rt {

// The calling thread's T, or nullptr once the thread's exit has destroyed it: destructors of other
// thread-local and static objects may still call into the library then.
template <class T>
T* per_thread() noexcept {
  static thread_local bool ended = false;
  struct Holder {
    T value;
    ~Holder() { ended = true; }
  };
  if (ended) return nullptr;
  static thread_local Holder holder;
  return &holder.value;
}

}  // namespace od::rt
