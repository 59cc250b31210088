// All that the backend keeps for one device in use, and the commands that it queues there.
#pragma once

#include "backends/vulkan/heap.hpp"
#include "backends/vulkan/pipelines.hpp"
#include "backends/vulkan/ring.hpp"
#include "backends/vulkan/timestamps.hpp"

namespace od::rt::vk {

// A queue, and what it needs of its own.
struct Lane {
  Lane(const Link& link, VkQueue queue) : timeline(link, queue), ring(link, timeline) {}

  Timeline timeline;
  Ring ring;
};

// Any thread.
class Context {
 public:
  explicit Context(const Link& link);
  ~Context() { finish(); }

  void finish() noexcept;

  [[nodiscard]] const Features& features() const { return link_.features; }
  Heap& heap(Memory kind) { return kind == Memory::kDevice ? device_heap_ : pinned_heap_; }
  Pipelines& pipelines() { return pipelines_; }
  std::deque<Lane>& lanes() { return lanes_; }
  Timeline& timeline() { return lanes_.front().timeline; }
  Timestamps& timestamps() { return timestamps_; }

  // As in Backend and VulkanBackend.
  void dispatch(Lane& lane, VkPipeline pipeline, const od_vulkan_dispatch& run);
  void transfer(Lane& lane, Direction direction, void* to, const void* from, size_t bytes);
  void copy(Lane& lane, void* to, const void* from, Walk<2> walk, int64_t item);

 private:
  void copy_buffer(Lane& lane, Heap::Place to, Heap::Place from, uint64_t bytes);
  VkPipeline gather_pipeline(int64_t unit);

  const bool always_splits_ = is_turned_on("OPDOCK_VULKAN_SPLIT");
  Link link_;
  Heap device_heap_, pinned_heap_;
  Pipelines pipelines_;
  std::deque<Lane> lanes_;
  Timestamps timestamps_;
  std::array<std::atomic<VkPipeline>, 5> gathers_{};  // for units of 1 to 16 bytes
};

}  // namespace od::rt::vk
