#include "jpeg_on_host.hpp"

#include <bit>
#include <cstring>
#include <memory>
#include <vector>

// NOLINTBEGIN(bugprone-macro-parentheses): they declare their first argument.
#define FN
#define LOOP for
#define UNROLLED(k, count) for (int k = 0; (k) < (count); ++(k))
#define GROUP launch_group
// In either order, so that a thread that needs another's work of the same phase shows.
#define EACH_THREAD(thread)                                                        \
  for (int turn = 0, thread = is_reversed ? kGroupSize - 1 : 0; turn < kGroupSize; \
       ++turn, thread += is_reversed ? -1 : 1)
// NOLINTEND(bugprone-macro-parentheses)

namespace od::codec::device {
namespace {

using kit::clamp, kit::max, kit::min;
using Byte = uint;

struct alignas(16) Quad {
  uint x, y, z, w;
};
struct alignas(8) Pair {
  uint x, y;
};

// The sanitizer also checks that these are aligned.
template <class T>
T& memory_at(Address at) {
  return *reinterpret_cast<T*>(at);
}

Quad quad(uint x, uint y, uint z, uint w) { return {x, y, z, w}; }
Image image_at(Address at) { return memory_at<Image>(at); }
Plane plane_at(Address at) { return memory_at<Plane>(at); }
uint load_byte(Address at) { return memory_at<uint8_t>(at); }
uint load_half(Address at) { return memory_at<uint16_t>(at); }
uint load_word(Address at) { return memory_at<uint>(at); }
Quad load_quad(Address at) { return memory_at<Quad>(at); }
Quad load_changing(Address at) { return memory_at<Quad>(at); }
void store_byte(Address at, uint value) { memory_at<uint8_t>(at) = value; }
void store_word(Address at, uint value) { memory_at<uint>(at) = value; }
void store_pair(Address at, uint x, uint y) { memory_at<Pair>(at) = {x, y}; }
void store_quad(Address at, Quad value) { memory_at<Quad>(at) = value; }
uint count_bits(uint word) { return std::popcount(word); }
uint high_product(uint a, uint b) { return uint64_t{a} * b >> 32; }
uint shifted_left(uint high, uint low, uint bits) {
  return (uint64_t{high} << 32 | low) << bits % 32 >> 32;
}
Byte byte_of(uint word, int index) { return word >> 8 * index & 255; }
uint word_of(Byte a, Byte b, Byte c, Byte d) { return a | b << 8 | c << 16 | d << 24; }
void barrier() {}

struct Group {
  Address table;
  uint* tile;
  uint launch_group;
  bool is_reversed;

  [[nodiscard]] Address table_address() const { return table; }
  static uint image_count() { return 1; }
  [[nodiscard]] uint take_number(int word) const { return tile[word]++; }
  [[nodiscard]] Quad tile_quad(int index) const { return reinterpret_cast<Quad*>(tile)[index]; }
  void set_tile_quad(int index, Quad value) const { reinterpret_cast<Quad*>(tile)[index] = value; }
  [[nodiscard]] uint tile_half(int index) const {
    return tile[index / 2] >> index % 2 * 16 & 0xFFFF;
  }
  void fill_tile_half(int word, int upper, uint value) const {
    tile[word] |= (value & 0xFFFF) << 16 * upper;
  }
};

// One copy of the code serves all stages.
int kStage = 0;  // NOLINT(readability-identifier-naming): the kernels' name for it

struct Kernel : Group {
#include "codec/stages.glsl"
};

}  // namespace
}  // namespace od::codec::device

const char* fuzz::decode_as_device(const od::codec::device::Task& task, int lead) {
  using namespace od::codec::device;
  std::vector<std::vector<Quad>> blocks;
  // What a GPU finds in new memory may be anything.
  const uint junk = 0x9E3779B9U * (lead + 1);
  const auto allocate = [&](int64_t bytes) {
    return reinterpret_cast<Address>(
        blocks.emplace_back((bytes + 15) / 16, Quad{junk, ~junk, junk, junk}).data());
  };
  const Address raw = allocate(lead + std::ssize(task.file.scan)) + lead;
  std::ranges::copy(task.file.scan, &memory_at<uint8_t>(raw));
  const Address memory = allocate(Table::bytes_for(1));
  Table table(&memory_at<std::byte>(memory), 1);
  table.add(task, raw, allocate);
  auto* tile = &memory_at<uint>(allocate(4 * kTileWords));
  for (kStage = 0; kStage < kStages; ++kStage) {
    const bool is_reversed = lead % 2 == 1;
    for (uint turn = 0, groups = table.groups(kStage); turn < groups; ++turn) {
      // NOLINTNEXTLINE(clang-diagnostic-missing-field-initializers): its own start as zeros.
      Kernel{{memory, tile, is_reversed ? groups - 1 - turn : turn, is_reversed}}.run();
    }
  }
  return table.refusal(0);
}
