#include "device/pool.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "device/device.hpp"

namespace od::rt {
namespace {

// Eight sizes for each power of two: a block wastes at most an eighth.
size_t size_class(size_t bytes) {
  constexpr size_t kSmallest = 512;
  const size_t step = std::max(kSmallest, std::bit_floor(bytes) / 8);
  return std::max(kSmallest, (bytes + step - 1) / step * step);
}

}  // namespace

class Pool::Block final : public Storage {
 public:
  Block(Pool& pool, size_t size) : bytes(size), pool_(pool) {
    allocate(pool.device_, pool.kind_, size);
  }
  ~Block() override { pool_.device_.free(pool_.kind_, data_); }

  const size_t bytes;
  // Its list node moves between the lists, so that giving a block back allocates nothing.
  Blocks::iterator node;
  uint64_t freed_at = 0;

 private:
  void on_last_release() noexcept override { pool_.give_back(this); }

  Pool& pool_;
};

Pool::Pool(Device& device, Memory kind, uint64_t cap)
    : device_(device), kind_(kind), stats_(sized<od_pool_stats>()) {
  stats_.cap_bytes = cap;
}

Ref<Storage> Pool::allocate(size_t bytes, uint64_t stream_id) {
  bytes = size_class(bytes);
  if (Block* block = take_cached(bytes, stream_id)) return Ref<Storage>(block);

  // Queued uploads could pin all of the host's memory. Past the cap, wait for them rather than
  // grow.
  evict(stats().cap_bytes, kind_ == Memory::kPinned);
  auto block = std::make_unique<Block>(*this, bytes);
  const std::scoped_lock lock(mutex_);
  cached_.try_emplace(bytes);
  block->node = used_.insert(used_.end(), block.get());
  stats_.used_bytes += bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.used_bytes + stats_.cached_bytes);
  ++stats_.allocations;
  return Ref<Storage>::adopt(block.release());
}

Pool::Block* Pool::take_cached(size_t bytes, uint64_t stream_id) {
  // Work ends roughly in order, so past the oldest few the rest are busy too.
  constexpr int kOldestTried = 8;
  const auto usable = [&](Block* block) {
    return kind_ == Memory::kDevice ? block->is_idle_but_for(device_, stream_id) : block->is_idle();
  };
  const std::scoped_lock lock(mutex_);
  const auto end = cached_.upper_bound(bytes + bytes / 4);
  for (auto size = cached_.lower_bound(bytes); size != end; ++size) {
    Blocks& blocks = size->second;
    if (blocks.empty()) continue;
    Block* found = usable(blocks.back()) ? blocks.back() : nullptr;
    auto oldest = blocks.begin();
    for (int tried = 0; found == nullptr && *oldest != blocks.back() && tried < kOldestTried;
         ++tried, ++oldest) {
      if (usable(*oldest)) found = *oldest;
    }
    if (found == nullptr) continue;
    used_.splice(used_.end(), blocks, found->node);
    stats_.cached_bytes -= found->bytes;
    stats_.used_bytes += found->bytes;
    ++stats_.reuses;
    return found;
  }
  return nullptr;
}

void Pool::give_back(Block* block) noexcept {
  if (device_.is_inherited()) return;
  uint64_t cap = 0;
  {
    const std::scoped_lock lock(mutex_);
    Blocks& blocks = cached_.find(block->bytes)->second;
    blocks.splice(blocks.end(), used_, block->node);
    block->freed_at = ++clock_;
    stats_.used_bytes -= block->bytes;
    stats_.cached_bytes += block->bytes;
    if (stats_.cached_bytes <= stats_.cap_bytes) return;
    cap = stats_.cap_bytes;
  }
  evict(cap, false);
}

void Pool::evict(uint64_t keep, bool wait) noexcept {
  while (true) {
    Block* oldest = nullptr;
    {
      const std::scoped_lock lock(mutex_);
      if (stats_.cached_bytes <= keep) return;
      for (const auto& [bytes, blocks] : cached_) {
        if (blocks.empty()) continue;
        Block* first = blocks.front();
        const bool older = oldest == nullptr || first->freed_at < oldest->freed_at;
        if (older && (wait || first->is_idle())) oldest = first;
      }
      if (oldest == nullptr) return;
      cached_.find(oldest->bytes)->second.erase(oldest->node);
      stats_.cached_bytes -= oldest->bytes;
    }
    oldest->wait_until_idle();
    delete oldest;
  }
}

void Pool::set_cap(uint64_t bytes) {
  {
    const std::scoped_lock lock(mutex_);
    stats_.cap_bytes = bytes;
  }
  evict(bytes, false);
}

void Pool::trim() noexcept { evict(0, true); }

od_pool_stats Pool::stats() {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace od::rt
