#include "backends/vulkan/timestamps.hpp"

namespace od::rt::vk {

// A query is used again only once the device has written it.
Timestamps::Reading* Timestamps::take() {
  constexpr uint32_t kQueries = 256;
  const std::scoped_lock lock(mutex_);
  if (spare_.empty() || !timeline_.is_done(spare_.front().point)) {
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = kQueries};
    auto& owner = pools_.emplace_back(link_);
    VkQueryPool pool = VK_NULL_HANDLE;
    check(link_.api.CreateQueryPool(link_.device, &info, nullptr, &pool), "to make timestamps");
    owner.handle = pool;
    for (uint32_t query = 0; query < kQueries; ++query) {
      spare_.push_front({pool, query, 0, {}});
      spare_.front().self = spare_.begin();
    }
  }
  used_.splice(used_.end(), spare_, spare_.begin());
  return &used_.back();
}

Timestamps::Reading* Timestamps::record() {
  if (link_.timestamp_bits == 0) fail(OD_ERROR_UNSUPPORTED, "the device's queue has no clock");
  Reading* reading = take();
  timeline_.queue([&](VkCommandBuffer commands, uint64_t point) {
    link_.api.CmdResetQueryPool(commands, reading->pool, reading->query, 1);
    link_.api.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, reading->pool,
                                reading->query);
    reading->point = point;
  });
  timeline_.send();
  return reading;
}

uint64_t Timestamps::ticks(const Reading& reading) {
  timeline_.wait_on_host(reading.point);
  uint64_t value = 0;
  check(link_.api.GetQueryPoolResults(link_.device, reading.pool, reading.query, 1, sizeof(value),
                                      &value, sizeof(value),
                                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "to read its clock");
  return value;
}

double Timestamps::seconds_between(const Reading& begin, const Reading& end) {
  const uint32_t unused = 64 - link_.timestamp_bits;
  const int64_t between = static_cast<int64_t>((ticks(end) - ticks(begin)) << unused) >> unused;
  return static_cast<double>(between) * link_.limits.timestampPeriod * 1e-9;
}

void Timestamps::forget(Reading* reading) noexcept {
  const std::scoped_lock lock(mutex_);
  spare_.splice(spare_.end(), used_, reading->self);
}

}  // namespace od::rt::vk
