// A point in a stream's work.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "support/ref.hpp"

namespace od::rt {

class Device;

class Fence final : public RefCounted {
 public:
  // After what is now queued on that stream.
  static Ref<Fence> record(Device& device, void* stream, uint64_t stream_id);
  // After what is now queued on every stream.
  static Ref<Fence> record_all(Device& device);

  // Also true once the device has failed, since it then does no more work.
  bool is_done() noexcept;
  void wait_on_host();
  void wait_on_stream(void* stream);

  [[nodiscard]] bool is_on(const Device& device, uint64_t stream_id) const {
    return &device_ == &device && stream_id_ == stream_id;
  }
  [[nodiscard]] bool shares_stream(const Fence& other) const {
    return is_on(other.device_, other.stream_id_);
  }
  // Of two fences of one stream, whether this one comes after all the work that the other was
  // recorded for.
  [[nodiscard]] bool covers(const Fence& other) const { return order_ >= other.order_; }

  // A device's unused fences. Streams seldom share a shelf, and so seldom a lock.
  class Spares {
    friend Fence;
    struct alignas(64) Shelf {
      std::mutex mutex;
      Fence* first = nullptr;
    };
    std::array<Shelf, 16> shelves_;
    std::atomic<uint64_t> recorded_{0};
  };

 private:
  Fence(Device& device, void* event) : device_(device), event_(event) {}
  static Ref<Fence> obtain(Device& device, uint64_t stream_id);
  void on_last_release() noexcept override;

  Device& device_;
  void* event_;
  uint64_t stream_id_ = 0;
  uint64_t order_ = 0;
  std::atomic<bool> done_{false};
  Fence* next_spare_ = nullptr;
};

}  // namespace od::rt
