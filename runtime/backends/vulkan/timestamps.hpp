// Readings of a device's clock.
#pragma once

#include <deque>
#include <list>

#include "backends/vulkan/timeline.hpp"

namespace od::rt::vk {

// Any thread.
class Timestamps {
 public:
  struct Reading {
    VkQueryPool pool;
    uint32_t query;
    uint64_t point;
    std::list<Reading>::iterator self;
  };

  Timestamps(const Link& link, Timeline& timeline) : link_(link), timeline_(timeline) {}

  Reading* record();
  double seconds_between(const Reading& begin, const Reading& end);
  void forget(Reading* reading) noexcept;

 private:
  Reading* take();
  uint64_t ticks(const Reading& reading);

  const Link& link_;
  Timeline& timeline_;
  std::mutex mutex_;
  std::deque<Owned<VkQueryPool, &DeviceApi::DestroyQueryPool>> pools_;
  std::list<Reading> spare_, used_;
};

}  // namespace od::rt::vk
