// Lets the kernels of shaders/kit compile as CUDA: each becomes a struct, whose template parameters
// stand for a shader's specialization constants.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kit/dialect.hpp"

#define KERNEL_BEGIN                              \
  template <int kStage, int kItem, int kChannels> \
  struct Kernel : Group {
#define KERNEL_END }
#define VARIANTS(test) static constexpr bool kExists = (test);
#define FN __device__ __forceinline__
#define UNROLLED OD_UNROLLED
#define LOOP _Pragma("unroll 1") for
#define GROUP blockIdx.x
#define THREAD static_cast<int>(threadIdx.x)
#define LANE (THREAD & 31)
#define WARP (THREAD >> 5)
#define DECLARE_MEMORY \
  FN Params params_at(uint offset) const { return read<Params>(offset); }

namespace od::kit {

constexpr int kWarp = 32;
constexpr int kWarps = kGroupThreads / kWarp;

using Quad = uint4;

FN Quad quad(uint x, uint y, uint z, uint w) { return {x, y, z, w}; }
FN Quad load_quad(Address at) { return load<Quad>(at); }
// From an integer address, the compiler cannot tell that a store is to global memory.
FN void store_quad(Address at, Quad value) {
  asm("st.global.wb.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(at), "r"(value.x), "r"(value.y),
      "r"(value.z), "r"(value.w)
      : "memory");
}
FN void store_word(Address at, uint value) {
  asm("st.global.wb.u32 [%0], %1;" ::"l"(at), "r"(value) : "memory");
}
FN void store_byte(Address at, uint value) {
  asm("st.global.wb.u8 [%0], %1;" ::"l"(at), "r"(value & 255U) : "memory");
}
FN uint low_word(double number) { return __double2loint(number); }
FN uint high_word(double number) { return __double2hiint(number); }
FN int64_t wide_product(int a, int b) {
  int64_t product = 0;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}
FN uint high_product(uint a, uint b) { return __umulhi(a, b); }
FN uint funnel(uint low, uint high, uint bytes) { return __funnelshift_r(low, high, 8 * bytes); }
FN Byte byte_of(uint word, int index) { return __byte_perm(word, 0, 0x4440 + index); }
FN uint word_of(Byte a, Byte b, Byte c, Byte d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}
FN int nearby(int64_t count) {
  return static_cast<int>(clamp<int64_t>(count, -0x40000000, 0x40000000));
}
// A zero that the compiler may neither move nor see through.
FN uint opaque_zero() {
  uint zero = 0;
  asm volatile("" : "+r"(zero));
  return zero;
}
FN void barrier() { __syncthreads(); }
FN void sync_team() { __syncwarp(); }

// What a shader has as globals.
struct Group {
  const Launch& launch;
  uint* tile;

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

  FN Quad tile_quad(int index) const { return reinterpret_cast<const Quad*>(tile)[index]; }
  FN void set_tile_quad(int index, Quad value) const {
    reinterpret_cast<Quad*>(tile)[index] = value;
  }
  FN Byte tile_byte(int index) const { return reinterpret_cast<const uint8_t*>(tile)[index]; }
  FN void add_to_tile(int index, uint value) const { atomicAdd(tile + index, value); }
  FN void raise_tile(int index, uint value) const { atomicMax(tile + index, value); }
};

template <class Kernel>
__global__ void __launch_bounds__(kGroupThreads, Kernel::kResidentGroups)
    run_kernel(const __grid_constant__ Launch launch) {
  __shared__ Quad tile[(Kernel::kTileWords + 3) / 4];
  // NOLINTNEXTLINE(clang-diagnostic-missing-field-initializers): the engine's own start as zeros.
  Kernel{{launch, reinterpret_cast<uint*>(tile)}}.run();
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
