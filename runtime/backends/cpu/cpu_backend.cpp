// The host as a device: its work is done when the call returns, so streams and events are empty.
#include "backends/cpu/cpu_backend.hpp"

#include <unistd.h>

#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "platform.hpp"
#include "support/process.hpp"
#include "support/thread_pool.hpp"

namespace od::rt {
namespace {

using Time = std::chrono::steady_clock::time_point;

template <int64_t kUnit>
void copy_run(std::byte* to, const std::byte* from, Walk<2>::Axis run) {
  if (run.step == Walk<2>::Offsets{kUnit, kUnit}) {
    std::memcpy(to, from, run.extent * kUnit);
    return;
  }
  for (int64_t at = 0; at < run.extent; ++at) {
    std::memcpy(to + at * run.step[0], from + at * run.step[1], kUnit);
  }
}

template <int64_t kUnit>
void copy_units(std::byte* to, const std::byte* from, Walk<2> walk) {
  constexpr int64_t kShortRun = 8;
  constexpr int64_t kTile = 64;
  const Walk<2>::Axis inner = walk.take(0);
  const auto source_step = [](const Walk<2>::Axis& axis) { return std::abs(axis.step[1]); };
  const auto* const first = walk.axes.begin();
  const auto* const dense = std::ranges::min_element(first, first + walk.rank, {}, source_step);
  const bool transposed = walk.rank > 0 && source_step(*dense) < source_step(inner);
  if (!transposed && (walk.rank == 0 || inner.extent >= kShortRun)) {
    parallel_for(walk.positions() * inner.extent, kBytesPerTask / kUnit,
                 [&](int64_t begin, int64_t end) {
                   walk.each_run(inner, begin, end, [&](Walk<2>::Offsets at, int64_t count) {
                     copy_run<kUnit>(to + at[0], from + at[1], {count, inner.step});
                   });
                 });
    return;
  }
  // Two axes in tiles that stay in the cache, each copied along its longer side.
  const Walk<2>::Axis outer = walk.take(transposed ? static_cast<int>(dense - first) : 0);
  const auto copy_band = [&](Walk<2>::Offsets at, int64_t rows) {
    for (int64_t column = 0; column < inner.extent; column += kTile) {
      Walk<2>::Axis along{std::min(kTile, inner.extent - column), inner.step};
      Walk<2>::Axis across{rows, outer.step};
      if (along.extent < across.extent) std::swap(along, across);
      for (int64_t line = 0; line < across.extent; ++line) {
        copy_run<kUnit>(to + at[0] + column * inner.step[0] + line * across.step[0],
                        from + at[1] + column * inner.step[1] + line * across.step[1], along);
      }
    }
  };
  const int64_t grain = std::max(kTile, kBytesPerTask / (kUnit * inner.extent));
  parallel_for(walk.positions() * outer.extent, grain, [&](int64_t begin, int64_t end) {
    walk.each_run(outer, begin, end, [&](Walk<2>::Offsets at, int64_t rows) {
      for (int64_t row = 0; row < rows; row += kTile) {
        copy_band({at[0] + row * outer.step[0], at[1] + row * outer.step[1]},
                  std::min(kTile, rows - row));
      }
    });
  });
}

class CpuBackend final : public Backend {
 public:
  std::vector<DeviceModel> discover() override {
    const auto pages = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES));
    return {{platform::processor_name(), pages * static_cast<uint64_t>(sysconf(_SC_PAGESIZE))}};
  }

  void* enter(int /*device*/) override { return nullptr; }
  void leave(int /*device*/, void* /*previous*/) noexcept override {}

  // Large tensors ask for huge pages: faulting 4 KiB at a time costs more than most kernels.
  // The word in front of the memory holds what malloc returned, since aligned_alloc is slow.
  void* allocate(int /*device*/, Memory /*kind*/, size_t bytes) override {
    constexpr size_t kAlignment = 256;
    constexpr size_t kHuge = size_t{4} << 20;
    auto* const block = static_cast<std::byte*>(std::malloc(bytes + kAlignment));
    if (block == nullptr) return nullptr;
    const auto address = reinterpret_cast<uintptr_t>(block);
    if (bytes >= kHuge) {
      const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
      platform::prefer_huge_pages(block + (page - address % page), bytes - page);
    }
    std::byte* const memory = block + (kAlignment - address % kAlignment);
    reinterpret_cast<void**>(memory)[-1] = block;
    return memory;
  }
  void free(int /*device*/, Memory /*kind*/, void* memory) noexcept override {
    std::free(static_cast<void**>(memory)[-1]);
  }

  void transfer(int /*device*/, void* /*stream*/, Direction /*direction*/, void* to,
                const void* from, size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void copy(int /*device*/, void* /*stream*/, void* to, const void* from, const Walk<2>& walk,
            int64_t item) override {
    constexpr std::array kByWidth{copy_units<1>, copy_units<2>, copy_units<4>, copy_units<8>,
                                  copy_units<16>};
    Walk<2> units = walk;
    const auto unit = static_cast<uint64_t>(widen_copy(units, item, to, from));
    kByWidth[std::countr_zero(unit)](static_cast<std::byte*>(to),
                                     static_cast<const std::byte*>(from), units);
  }

  void* create_stream(int /*device*/) override { return nullptr; }
  void destroy_stream(int /*device*/, void* /*stream*/) noexcept override {}
  StreamState inspect(int /*device*/, void* /*stream*/) override { return {}; }

  void* create_event(int /*device*/) override { return nullptr; }
  void record(int /*device*/, void* /*event*/, void* /*stream*/) override {}
  void record_all(int /*device*/, void* /*event*/) override {}
  bool is_done(int /*device*/, void* /*event*/) override { return true; }
  void wait_on_host(int /*device*/, void* /*event*/) override {}
  void wait_on_stream(int /*device*/, void* /*event*/, void* /*stream*/) override {}
  bool drain(int /*device*/) noexcept override { return true; }

  void give_to_graph(int /*device*/, void* /*stream*/, void (*end)(void*), void* data) override {
    end(data);
  }

  void* record_time(int /*device*/, void* /*stream*/) override {
    return new Time(std::chrono::steady_clock::now());
  }
  double seconds_between(int /*device*/, void* begin, void* end) override {
    return std::chrono::duration<double>(*static_cast<Time*>(end) - *static_cast<Time*>(begin))
        .count();
  }
  void forget_time(int /*device*/, void* time) noexcept override {
    delete static_cast<Time*>(time);
  }
  void delay(int /*device*/, void* /*stream*/, uint32_t /*microseconds*/) override {}
};

}  // namespace

Backend& cpu_backend() { return immortal<CpuBackend>(); }

}  // namespace od::rt
