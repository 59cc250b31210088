#include "device/host_cache.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <list>

#include "device/devices.hpp"
#include "platform.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

// malloc reuses smaller ones itself.
constexpr size_t kSmallest = 128 << 10;

// A process can have only so many mappings.
constexpr size_t kSmallestMapping = 1 << 20;

class Mapping final : public Storage {
 public:
  explicit Mapping(size_t bytes) : bytes_(bytes) {
    void* memory =
        ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      fail(OD_ERROR_MEMORY, "out of memory on cpu: cannot allocate ", bytes, " bytes");
    platform::prefer_huge_pages(memory, bytes);
    data_ = static_cast<std::byte*>(memory);
  }
  ~Mapping() override { (void)::munmap(data_, bytes_); }

 private:
  size_t bytes_;
};

}  // namespace

struct HostCache::Shelf {
  struct Spare {
    Ref<Storage> storage;
    size_t bytes;
  };

  explicit Shelf(Origin of_blocks) : origin(of_blocks) {}

  const Origin origin;
  const uint64_t generation = fork_generation();
  std::mutex mutex;
  std::list<Spare> spares;  // oldest first
  size_t spare_bytes = 0, used_bytes = 0, peak_bytes = 0;
  bool is_open = true;
};

// It holds its list node, so that giving the memory back allocates nothing.
class HostCache::Block final : public Storage {
 public:
  Block(std::shared_ptr<Shelf> shelf, size_t bytes) : shelf_(std::move(shelf)) {
    if (!take_spare(bytes)) make(bytes + bytes / 16);
    data_ = held_.front().storage->data();
  }

  ~Block() override {
    if (shelf_->generation != fork_generation()) return;
    const std::scoped_lock lock(shelf_->mutex);
    if (!shelf_->is_open) return;
    shelf_->used_bytes -= held_.front().bytes;
    shelf_->spare_bytes += held_.front().bytes;
    shelf_->spares.splice(shelf_->spares.end(), held_);
  }

 private:
  bool take_spare(size_t bytes) {
    const std::scoped_lock lock(shelf_->mutex);
    const auto found = std::ranges::find_if(shelf_->spares, [bytes](const Shelf::Spare& spare) {
      return spare.bytes >= bytes && spare.bytes <= bytes + bytes / 4;
    });
    if (found == shelf_->spares.end()) return false;
    shelf_->spare_bytes -= found->bytes;
    shelf_->used_bytes += found->bytes;
    held_.splice(held_.end(), shelf_->spares, found);
    return true;
  }

  void make(size_t bytes) {
    const bool maps = shelf_->origin == Origin::kSystem && bytes >= kSmallestMapping;
    held_.push_back({maps ? Ref<Storage>(make_ref<Mapping>(bytes))
                          : allocate_unpooled(host_device(), Memory::kDevice, bytes),
                     bytes});
    std::list<Shelf::Spare> evicted;
    Shelf& shelf = *shelf_;
    const std::scoped_lock lock(shelf.mutex);
    shelf.used_bytes += bytes;
    shelf.peak_bytes = std::max(shelf.peak_bytes, shelf.used_bytes);
    while (shelf.used_bytes + shelf.spare_bytes > shelf.peak_bytes + shelf.peak_bytes / 4) {
      shelf.spare_bytes -= shelf.spares.front().bytes;
      evicted.splice(evicted.end(), shelf.spares, shelf.spares.begin());
    }
  }

  std::shared_ptr<Shelf> shelf_;
  std::list<Shelf::Spare> held_;
};

HostCache::HostCache(Origin origin) : shelf_(std::make_shared<Shelf>(origin)) {}

HostCache::~HostCache() {
  std::list<Shelf::Spare> spares;
  const std::scoped_lock lock(shelf_->mutex);
  shelf_->is_open = false;
  spares.swap(shelf_->spares);
}

Ref<Storage> HostCache::allocate(size_t bytes) {
  if (bytes < kSmallest) return allocate_unpooled(host_device(), Memory::kDevice, bytes);
  return make_ref<Block>(shelf_, bytes);
}

}  // namespace od::rt
