// Lets the kernels of the .glsl files compile as CUDA: each becomes a struct, whose template
// parameters stand for a shader's specialization constants.
#pragma once

#include <cstddef>
#include <type_traits>

#include "opdock/kit/detail/dialect.hpp"
#include "opdock/kit/detail/language.cuh"

#define KERNEL_BEGIN                              \
  template <int kStage, int kItem, int kChannels> \
  struct Kernel : Group {
#define KERNEL_END }
#define VARIANTS(test) static constexpr bool kExists = (test);
#define DECLARE_MEMORY \
  FN Params params_at(uint offset) const { return read<Params>(offset); }

namespace od::kit {

constexpr int kWarp = 32;
constexpr int kWarps = kGroupThreads / kWarp;

// What a shader has as globals.
struct Group : Tile {
  const Launch& launch;

  template <class T>
  FN T read(uint offset) const {
    if (launch.table == 0) return *reinterpret_cast<const T*>(&launch.short_table[offset / 4]);
    using Unit = std::conditional_t<sizeof(T) <= 4, uint, Quad>;
    Unit units[(sizeof(T) + sizeof(Unit) - 1) / sizeof(Unit)];
    UNROLLED(k, int{sizeof units / sizeof(Unit)})
    units[k] = load<Unit>(launch.table + offset + k * sizeof(Unit));
    T value;
    memcpy(&value, units, sizeof value);
    return value;
  }
  FN Address tables() const {
    return launch.table != 0 ? launch.table : reinterpret_cast<Address>(launch.short_table);
  }
  FN uint table_word(uint offset) const { return read<uint>(offset); }
  FN static uint last_group() { return gridDim.x - 1; }
  FN uint job_count() const { return launch.job_count; }
  FN Job job_at(uint index) const { return read<Job>(launch.jobs + index * sizeof(Job)); }
  FN uint first_group_of(uint index) const {
    return read<uint>(launch.jobs + index * sizeof(Job) + offsetof(Job, first_group));
  }
};

template <class Kernel>
__global__ void __launch_bounds__(kGroupThreads, Kernel::kResidentGroups)
    run_kernel(const __grid_constant__ Launch launch) {
  __shared__ Quad tile[(Kernel::kTileWords + 3) / 4];
  // NOLINTNEXTLINE(clang-diagnostic-missing-field-initializers): the engine's own start as zeros.
  Kernel{{{reinterpret_cast<uint*>(tile)}, launch}}.run();
}

template <template <int, int, int> class Kernel, int kIndex = 0>
const void* find_kernel(Variant wanted) {
  constexpr Variant kOwn{kIndex / 8, kIndex / 4 % 2 == 0 ? 1 : 4, kIndex % 4 + 1};
  using Own = Kernel<kOwn.stage, kOwn.item, kOwn.channels>;
  if constexpr (Own::kExists) {
    if (wanted.stage == kOwn.stage && wanted.item == kOwn.item && wanted.channels == kOwn.channels)
      return reinterpret_cast<const void*>(run_kernel<Own>);
  }
  if constexpr (kIndex < 31) return find_kernel<Kernel, kIndex + 1>(wanted);
  return nullptr;
}

}  // namespace od::kit
