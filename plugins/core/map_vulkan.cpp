#include "core/map_vulkan.hpp"

namespace od::core {
namespace {

constexpr int64_t kPacksPerGroup = 4 * vulkan::kThreads;
// Below this, a second dispatch for the last few elements costs more than packs save.
constexpr int64_t kFewElements = 1 << 16;

void queue(Call call, const Mapping& mapping, const Walk<3>& walk, int64_t count) {
  const auto repeats = [&](int t) { return count > 1 && walk.axes[0].step[t] == 0 ? t : 0; };
  const auto variant =
      vulkan::specialized(count, repeats(1) | repeats(2), mapping.to.code, item_size(mapping.to),
                          mapping.from.code, item_size(mapping.from), mapping.multiplies);
  vulkan::dispatch_walk(call, mapping.code, variant, walk, kPacksPerGroup, mapping.tensors);
}

// Whether each tensor is, along the innermost axis, constant or aligned packs of that many.
bool fits_packs(const Mapping& mapping, const Walk<3>& walk, int64_t count) {
  for (size_t t = 0; t < 3; ++t) {
    const int64_t item = item_size(t == 0 ? mapping.to : mapping.from);
    if (walk.axes[0].step[t] == 0) continue;
    int64_t bits = reinterpret_cast<intptr_t>(mapping.tensors[t]) + walk.start[t];
    for (int at = 1; at < walk.rank; ++at) bits |= walk.axes[at].step[t];
    if (walk.axes[0].step[t] != item || bits % (count * item) != 0) return false;
  }
  return true;
}

}  // namespace

void map_vulkan(Call call, const Mapping& mapping, Walk<3> walk) {
  // The widest tensor moves 16 bytes at a time.
  const int64_t count = 16 / std::max(item_size(mapping.to), item_size(mapping.from));
  Walk<3>::Axis& inner = walk.axes[0];
  const int64_t packs = inner.extent / count;
  const int64_t rest = inner.extent % count;
  if (packs > 0 && (rest == 0 || walk.positions() >= kFewElements) &&
      fits_packs(mapping, walk, count)) {
    Walk<3> packed = walk;
    packed.axes[0].extent = packs;
    for (size_t t = 0; t < 3; ++t) {
      packed.axes[0].step[t] *= count;
      walk.start[t] += packs * count * inner.step[t];
    }
    queue(call, mapping, packed, count);
    inner.extent = rest;
  }
  if (inner.extent > 0) queue(call, mapping, walk, 1);
}

}  // namespace od::core
