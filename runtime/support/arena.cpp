#include "support/arena.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "support/per_thread.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

constexpr std::align_val_t kAligned{kBlockAlignment};
constexpr size_t kLargestKept = size_t{8} << 20;
constexpr size_t kMostBytesKept = size_t{16} << 20;

struct Kept {
  struct Block {
    void* memory = nullptr;
    size_t bytes = 0;
  };
  std::array<Block, 32> blocks;
  size_t bytes = 0;

  ~Kept() {
    for (const Block& block : blocks) ::operator delete(block.memory, kAligned);
  }
};

size_t rounded(size_t bytes) {
  return bytes <= kLargestKept ? std::bit_ceil(std::max(bytes, kBlockAlignment)) : bytes;
}

class ThreadBlocks final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    bytes = rounded(bytes);
    if (Kept* kept = per_thread<Kept>()) {
      auto* const block = std::ranges::find(kept->blocks, bytes, &Kept::Block::bytes);
      if (block != kept->blocks.end()) {
        kept->bytes -= bytes;
        return std::exchange(*block, {}).memory;
      }
    }
    if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
    return ::operator new(bytes, kAligned);
  }

  void do_deallocate(void* memory, size_t bytes, size_t /*alignment*/) override {
    bytes = rounded(bytes);
    Kept* kept = per_thread<Kept>();
    if (kept != nullptr && bytes <= kLargestKept && kept->bytes + bytes <= kMostBytesKept) {
      auto* const block = std::ranges::find(kept->blocks, 0, &Kept::Block::bytes);
      if (block != kept->blocks.end()) {
        *block = {memory, bytes};
        kept->bytes += bytes;
        return;
      }
    }
    ::operator delete(memory, kAligned);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

std::pmr::memory_resource& thread_blocks() { return immortal<ThreadBlocks>(); }

}  // namespace od::rt
