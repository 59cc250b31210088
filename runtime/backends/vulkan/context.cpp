#include "backends/vulkan/context.hpp"

#include <bit>
#include <cstring>
#include <opdock/cpp/indexer.hpp>

#include "shaders/gather.h"
#include "shaders/gather_by_words.h"

namespace od::rt::vk {
namespace {

std::deque<Lane> lanes_of(const Link& link) {
  std::deque<Lane> lanes;
  for (VkQueue queue : link.queues) lanes.emplace_back(link, queue);
  return lanes;
}

}  // namespace

Context::Context(const Link& link)
    : link_(link),
      device_heap_(link_, Use::kDevice),
      pinned_heap_(link_, Use::kPinned),
      pipelines_(link_),
      lanes_(lanes_of(link_)),
      timestamps_(link_, timeline()) {}

void Context::finish() noexcept {
  for (Lane& lane : lanes_) lane.timeline.finish();
}

void Context::dispatch(Lane& lane, VkPipeline pipeline, const od_vulkan_dispatch& run) {
  PushConstants constants{};
  if (run.constant_bytes > 0) std::memcpy(constants.own.data(), run.constants, run.constant_bytes);
  const uint64_t most = std::min<uint64_t>(link_.limits.maxComputeWorkGroupCount[0],
                                           always_splits_ ? (run.groups + 1) / 2 : run.groups);
  lane.timeline.queue([&](VkCommandBuffer commands, uint64_t point) {
    if (run.table_bytes > 0) constants.table = lane.ring.stage(run.table, run.table_bytes, point);
    link_.api.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (uint64_t first = 0; first < run.groups; first += most) {
      constants.first_group = static_cast<uint32_t>(first);
      link_.api.CmdPushConstants(commands, pipelines_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                 sizeof(constants), &constants);
      link_.api.CmdDispatch(commands, static_cast<uint32_t>(std::min(most, run.groups - first)), 1,
                            1);
    }
  });
}

void Context::copy_buffer(Lane& lane, Heap::Place to, Heap::Place from, uint64_t bytes) {
  lane.timeline.queue([&](VkCommandBuffer commands, uint64_t /*point*/) {
    const VkBufferCopy region{from.offset, to.offset, bytes};
    link_.api.CmdCopyBuffer(commands, from.buffer->handle(), to.buffer->handle(), 1, &region);
  });
}

// An app's buffer may not allow transfers, so a shader copies to and from those.
void Context::transfer(Lane& lane, Direction direction, void* to, const void* from, size_t bytes) {
  const bool uploads = direction == Direction::kToDevice;
  const Heap::Place pinned = pinned_heap_.find(uploads ? from : to);
  const Heap::Place remote = device_heap_.find(uploads ? to : from);
  if (remote.buffer != nullptr) {
    copy_buffer(lane, uploads ? remote : pinned, uploads ? pinned : remote, bytes);
  } else {
    auto* const seen = reinterpret_cast<void*>(pinned.buffer->described().address + pinned.offset);
    Walk<2> walk;
    walk.finish({static_cast<int64_t>(bytes), static_cast<int64_t>(bytes)});
    copy(lane, uploads ? to : seen, uploads ? seen : from, walk, static_cast<int64_t>(bytes));
  }
  if (uploads) return;
  lane.timeline.queue([&](VkCommandBuffer commands, uint64_t /*point*/) {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    link_.api.CmdPipelineBarrier(
        commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
        VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  });
}

VkPipeline Context::gather_pipeline(int64_t unit) {
  std::atomic<VkPipeline>& kept = gathers_[std::countr_zero(static_cast<uint64_t>(unit))];
  if (kept.load(std::memory_order_acquire) == VK_NULL_HANDLE) {
    const Words code = features().refusal(kGather) == nullptr ? Words(kGather) : kGatherByWords;
    kept.store(pipelines_.get(code, std::array{static_cast<uint32_t>(unit)}));
  }
  return kept.load(std::memory_order_acquire);
}

void Context::copy(Lane& lane, void* to, const void* from, Walk<2> walk, int64_t item) {
  constexpr int64_t kUnitsPerGroup = 512;
  VkPipeline pipeline = gather_pipeline(widen_copy(walk, item, to, from));
  const std::array<const void*, 2> tensors{to, from};
  each_part(walk, [&](const Indexer<2>& part) {
    dispatch(lane, pipeline,
             {.groups = blocks(part.count, kUnitsPerGroup),
              .constants = tensors.data(),
              .constant_bytes = sizeof(tensors),
              .table = &part,
              .table_bytes = sizeof(part)});
  });
}

}  // namespace od::rt::vk
