// Maps each float. kChannels names the dtype. A thread has four aligned quads in flight.
#ifndef __cplusplus
#include "opdock/kit/half.glsl"
#endif

KERNEL_BEGIN

VARIANTS(kStage == kApply && kItem == 1 && kChannels <= kBFloat16)
OD_CONSTANT int kTileWords = 4, kResidentGroups = 8;
#include "opdock/kit/detail/group.glsl"

Params params;

FN uint map_half(uint x, uint other) {
  bool is_brain = kChannels == kBFloat16;
  return narrow(map_both(widen(x, is_brain), widen(other, is_brain), params), is_brain);
}

FN uint map_word(uint x, uint other) {
  if (kChannels != kFloat32) return map_half(x & 0xFFFFU, other & 0xFFFFU) | map_half(x >> 16, other >> 16) << 16;
  return floatBitsToUint(map_both(uintBitsToFloat(x), uintBitsToFloat(other), params));
}

// What is left after the last whole quad.
FN void map_tail() {
  int64_t at = job.row_bytes - job.row_bytes % 16 + (kChannels == kFloat32 ? 4 : 2) * THREAD;
  if (at >= job.row_bytes) return;
  if (kChannels == kFloat32) {
    store_word(job.y + at, map_word(load_word(job.x + at), load_word(job.low + at)));
    return;
  }
  uint made = map_half(load_half_word(job.x + at), load_half_word(job.low + at));
  store_byte(job.y + at, made);
  store_byte(job.y + at + 1, made >> 8);
}

FN void run() {
  find_job(GROUP);
  params = params_at(job.params);
  int64_t first = int64_t(group) * (4 * 16 * kGroupThreads) + 16 * THREAD;
  Quad x[4], other[4];
  UNROLLED(k, 4) {
    int64_t at = first + k * 16 * kGroupThreads;
    x[k] = at + 16 <= job.row_bytes ? load_quad(job.x + at) : quad(0U, 0U, 0U, 0U);
    other[k] = OD_INPUTS == 2 && at + 16 <= job.row_bytes ? load_quad(job.low + at) : x[k];
  }
  UNROLLED(k, 4) {
    int64_t at = first + k * 16 * kGroupThreads;
    if (at + 16 > job.row_bytes) continue;
    store_quad(job.y + at, quad(map_word(x[k].x, other[k].x), map_word(x[k].y, other[k].y),
                                map_word(x[k].z, other[k].z), map_word(x[k].w, other[k].w)));
  }
  if (group == 0U) map_tail();
}

KERNEL_END;
