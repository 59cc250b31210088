// Exact products of byte matrices on the tensor cores, arranged for a filter with two passes.
//
// A warp multiplies 16x16 weights by 16x8 bytes. Its lanes form eight groups of four members. A
// member holds the places 4 * member() to 4 * member() + 3 of the axis that is summed.
//
// Two products make a 16x16 tile. If the lines of the second operand are dealt to them by `woven`,
// each member ends with four neighbouring lines: a word, ready to be stored or to be summed by the
// next pass. So no value moves between lanes.
#pragma once

#include "opdock/kit/cuda.cuh"

namespace od::gpu {

constexpr int kTileSide = 16;

__device__ __forceinline__ int group() { return lane() / 4; }
__device__ __forceinline__ int member() { return lane() % 4; }

// Tells the compiler that all lanes have this value, which spares them a register each.
template <class T>
__device__ __forceinline__ T uniform(T value) {
  return __shfl_sync(~0U, value, 0);
}

// The line of a tile that a group takes in the first or the second product.
__device__ __forceinline__ int woven(int group, int half) {
  return group / 2 * 4 + half * 2 + group % 2;
}

// A lane's results: columns 2 * member() and the next, of row group() and then of row group() + 8.
struct Sums {
  int32_t at[4];
};

// A lane's `weights` are those of row group() and of row group() + 8, and its `bytes` are of column
// group().
template <class Weight = uint8_t>
__device__ __forceinline__ void multiply_add(Sums& sums, uint2 weights, uint32_t bytes) {
#if __CUDA_ARCH__ >= 800
#define OD_MULTIPLY_ADD(type)                                                  \
  asm("mma.sync.aligned.m16n8k16.row.col.s32." type                            \
      ".u8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"                   \
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3]) \
      : "r"(weights.x), "r"(weights.y), "r"(bytes))
#else
#define OD_MULTIPLY_ADD(type)                                                              \
  asm("mma.sync.aligned.m8n8k16.row.col.s32." type                                         \
      ".u8.s32 {%0,%1}, {%4}, {%6}, {%0,%1};"                                              \
      "mma.sync.aligned.m8n8k16.row.col.s32." type ".u8.s32 {%2,%3}, {%5}, {%6}, {%2,%3};" \
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3])             \
      : "r"(weights.x), "r"(weights.y), "r"(bytes))
#endif
  if constexpr (std::is_signed_v<Weight>) {  // NOLINT(bugprone-branch-clone): the assembly differs
    OD_MULTIPLY_ADD("s8");
  } else {
    OD_MULTIPLY_ADD("u8");
  }
#undef OD_MULTIPLY_ADD
}

// Two of those at once, which sum 32 places.
template <class Weight = uint8_t>
__device__ __forceinline__ void multiply_add(Sums& sums, const uint4& weights, uint32_t first,
                                             uint32_t second) {
#if __CUDA_ARCH__ >= 800
#define OD_MULTIPLY_ADD(type)                                                  \
  asm("mma.sync.aligned.m16n8k32.row.col.s32." type                            \
      ".u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"          \
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3]) \
      : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(first), "r"(second))
  if constexpr (std::is_signed_v<Weight>) {
    OD_MULTIPLY_ADD("s8");
  } else {
    OD_MULTIPLY_ADD("u8");
  }
#undef OD_MULTIPLY_ADD
#else
  multiply_add<Weight>(sums, {weights.x, weights.y}, first);
  multiply_add<Weight>(sums, {weights.z, weights.w}, second);
#endif
}

// Of the two products of a tile: the lane's result `k` of four, in row group() + 8 * half.
__device__ __forceinline__ int32_t result_at(const Sums (&tile)[2], int half, int k) {
  return tile[k / 2].at[2 * half + k % 2];
}

}  // namespace od::gpu
