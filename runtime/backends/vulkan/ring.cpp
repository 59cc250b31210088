#include "backends/vulkan/ring.hpp"

#include <cstring>

namespace od::rt::vk {
namespace {

constexpr uint64_t kPartBytes = uint64_t{1} << 20;
constexpr uint64_t kMostBytes = uint64_t{64} << 20;
constexpr uint64_t kTableAlignment =
    256;  // so that no two tables share a line of the device's cache

}  // namespace

// Leaves an empty part of that size at the end.
void Ring::advance(uint64_t bytes, uint64_t point) {
  uint64_t total = 0;
  for (const Part& part : parts_) total += part.bytes();
  while (!parts_.empty() && parts_.front().point < point) {
    if (total >= kMostBytes) timeline_.wait_for_submitted(parts_.front().point);
    if (!timeline_.is_done(parts_.front().point)) break;
    Part oldest = std::move(parts_.front());
    parts_.pop_front();
    total -= oldest.bytes();
    if (oldest.bytes() < bytes || oldest.bytes() > 2 * bytes) continue;
    parts_.push_back({std::move(oldest.buffer)});
    return;
  }
  auto buffer =
      bytes <= link_.largest_allocation ? Buffer::make(link_, Use::kTables, bytes) : nullptr;
  if (!buffer) fail(OD_ERROR_MEMORY, "out of memory for a shader's table of ", bytes, " bytes");
  parts_.push_back({std::move(buffer)});
}

uint64_t Ring::stage(const void* data, uint64_t bytes, uint64_t point) {
  const uint64_t room = (bytes + kTableAlignment - 1) / kTableAlignment * kTableAlignment;
  if (parts_.empty() || parts_.back().bytes() - parts_.back().used < room) {
    advance(std::max(room, kPartBytes), point);
  }
  Part& part = parts_.back();
  std::memcpy(part.buffer->mapped() + part.used, data, bytes);
  part.point = point;
  return part.buffer->described().address + std::exchange(part.used, part.used + room);
}

}  // namespace od::rt::vk
