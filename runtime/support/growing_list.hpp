#pragma once

#include <atomic>
#include <utility>

namespace od::rt {

// A list that threads add to and read without a lock. Newest first; items stay until it ends.
template <class T>
class GrowingList {
 public:
  GrowingList() = default;
  GrowingList(const GrowingList&) = delete;
  GrowingList& operator=(const GrowingList&) = delete;
  [[gnu::always_inline]] ~GrowingList() {
    if (!empty()) delete_nodes();
  }

  template <class... Args>
  T& add(Args&&... args) {
    auto* node = new Node{T{std::forward<Args>(args)...}, head_.load(std::memory_order_relaxed)};
    while (!head_.compare_exchange_weak(node->next, node, std::memory_order_acq_rel)) {
    }
    return node->item;
  }

  // The first item that `matches`, or nullptr.
  template <class Matches>
  T* find(const Matches& matches) const {
    for (Node* node = head_.load(std::memory_order_acquire); node != nullptr; node = node->next) {
      if (matches(node->item)) return &node->item;
    }
    return nullptr;
  }

  template <class Visit>
  void each(const Visit& visit) const {
    find([&visit](T& item) {
      visit(item);
      return false;
    });
  }

  [[nodiscard]] bool empty() const { return head_.load(std::memory_order_acquire) == nullptr; }

 private:
  struct Node {
    T item;
    Node* next;
  };

  [[gnu::noinline]] void delete_nodes() noexcept {
    for (Node* node = head_.load(std::memory_order_acquire); node != nullptr;) {
      delete std::exchange(node, node->next);
    }
  }

  std::atomic<Node*> head_{nullptr};
};

}  // namespace od::rt
