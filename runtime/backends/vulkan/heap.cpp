#include "backends/vulkan/heap.hpp"

#include <algorithm>

namespace od::rt::vk {
namespace {

constexpr uint64_t kAlignment = 256;
constexpr uint64_t kSlabBytes = uint64_t{32} << 20;

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kMapped =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

// The best, and the least that will do.
std::array<VkMemoryPropertyFlags, 2> flags_for(Use use) {
  if (use == Use::kDevice) return {kLocal, kLocal};
  return {kMapped | (use == Use::kPinned ? kCached : kLocal), kMapped};
}

// False when memory is short. Of the types with some flags, the first is the fastest.
bool allocate_memory(const Link& link, Use use, const VkMemoryRequirements& needs,
                     VkDeviceMemory& memory) {
  const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                            .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  uint32_t tried = ~0U;
  for (const VkMemoryPropertyFlags flags : flags_for(use)) {
    const auto suits = [&](uint32_t type) {
      const VkMemoryType& offered = link.memory.memoryTypes[type];
      return ((needs.memoryTypeBits >> type) & 1) != 0 &&
             (offered.propertyFlags & flags) == flags &&
             link.memory.memoryHeaps[offered.heapIndex].size >= needs.size;
    };
    uint32_t type = 0;
    while (type < link.memory.memoryTypeCount && !suits(type)) ++type;
    if (type == link.memory.memoryTypeCount || type == std::exchange(tried, type)) continue;
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressed, needs.size,
                                    type};
    VkDeviceMemory made = VK_NULL_HANDLE;
    const VkResult result = link.api.AllocateMemory(link.device, &info, nullptr, &made);
    if (is_out_of_memory(result)) continue;
    check(result, "to allocate memory");
    memory = made;
    return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<Buffer> Buffer::make(const Link& link, Use use, uint64_t bytes) {
  const DeviceApi& api = link.api;
  std::unique_ptr<Buffer> made(new Buffer(link));
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  const VkResult result = api.CreateBuffer(link.device, &info, nullptr, &buffer);
  if (is_out_of_memory(result)) return nullptr;
  check(result, "to create a buffer");
  made->buffer_.handle = buffer;

  VkMemoryRequirements needs{};
  api.GetBufferMemoryRequirements(link.device, buffer, &needs);
  if (!allocate_memory(link, use, needs, made->memory_.handle)) return nullptr;
  check(api.BindBufferMemory(link.device, buffer, made->memory_.handle, 0), "to bind memory");
  if (use != Use::kDevice) {
    void* mapped = nullptr;
    check(api.MapMemory(link.device, made->memory_.handle, 0, VK_WHOLE_SIZE, 0, &mapped),
          "to map memory");
    made->mapped_ = static_cast<std::byte*>(mapped);
  }
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        buffer};
  made->described_ = {sizeof(od_vulkan_buffer), reinterpret_cast<uint64_t>(buffer),
                      api.GetBufferDeviceAddress(link.device, &which), bytes};
  return made;
}

void* Heap::Slab::take(uint64_t bytes) {
  const auto gap = std::ranges::find_if(free, [=](const auto& one) { return one.second >= bytes; });
  if (gap == free.end()) return nullptr;
  const auto [address, size] = *gap;
  if (size > bytes) free.emplace(address + bytes, size - bytes);
  auto piece = free.extract(gap);
  piece.mapped() = bytes;
  used.insert(std::move(piece));
  return reinterpret_cast<void*>(address);
}

void* Heap::allocate(uint64_t bytes) {
  bytes = (std::max<uint64_t>(bytes, 1) + kAlignment - 1) / kAlignment * kAlignment;
  if (bytes + kAlignment > link_.largest_allocation) {
    fail(OD_ERROR_MEMORY, "cannot allocate ", bytes + kAlignment,
         " bytes, with rounding and padding: ", "the Vulkan device's limit for one buffer is ",
         link_.largest_allocation);
  }
  const bool shares = bytes <= kSlabBytes / 2;
  if (shares) {
    const std::scoped_lock lock(mutex_);
    for (auto& [base, slab] : slabs_) {
      if (void* memory = slab.take(bytes)) return memory;
    }
  }

  uint64_t room = shares ? kSlabBytes : bytes;
  auto buffer = Buffer::make(link_, use_, room + kAlignment);
  if (!buffer && shares) buffer = Buffer::make(link_, use_, (room = bytes) + kAlignment);
  if (!buffer) return nullptr;
  const uintptr_t base = use_ == Use::kDevice ? buffer->described().address
                                              : reinterpret_cast<uintptr_t>(buffer->mapped());
  Slab slab{std::move(buffer), {{(base + kAlignment - 1) / kAlignment * kAlignment, room}}, {}};
  void* memory = slab.take(bytes);
  const std::scoped_lock lock(mutex_);
  slabs_.emplace(base, std::move(slab));
  return memory;
}

Heap::Slabs::iterator Heap::slab_of(uintptr_t address) {
  auto slab = slabs_.upper_bound(address);
  if (slab == slabs_.begin()) return slabs_.end();
  --slab;
  return address - slab->first < slab->second.buffer->described().bytes ? slab : slabs_.end();
}

void Heap::free(void* memory) noexcept {
  const auto address = reinterpret_cast<uintptr_t>(memory);
  Slabs::node_type emptied;  // it ends after the lock
  const std::scoped_lock lock(mutex_);
  const auto slab = slab_of(address);
  auto& [buffer, free, used] = slab->second;
  const auto gap = free.insert(used.extract(address)).position;
  if (used.empty()) {
    emptied = slabs_.extract(slab);
    return;
  }
  const auto join_next = [&gaps = free](auto first) {
    const auto next = std::next(first);
    if (next == gaps.end() || first->first + first->second != next->first) return;
    first->second += next->second;
    gaps.erase(next);
  };
  join_next(gap);
  if (gap != free.begin()) join_next(std::prev(gap));
}

Heap::Place Heap::find(const void* memory) {
  const auto address = reinterpret_cast<uintptr_t>(memory);
  const std::scoped_lock lock(mutex_);
  const auto slab = slab_of(address);
  if (slab == slabs_.end()) return {nullptr, 0};
  return {slab->second.buffer.get(), address - slab->first};
}

}  // namespace od::rt::vk
