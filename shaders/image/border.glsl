// What lies beyond an image's edge, as in border.hpp.
const uint kReflect101 = 0, kReplicate = 1, kZero = 2;

// The index that stands for `at`; -1 means zero.
int64_t beyond(int64_t at, int64_t extent, uint border) {
  if (uint64_t(at) < uint64_t(extent)) return at;
  if (border == kZero) return -1;
  if (border == kReplicate || extent == 1) return at < 0 ? 0 : extent - 1;
  while (uint64_t(at) >= uint64_t(extent)) at = at < 0 ? -at : 2 * (extent - 1) - at;
  return at;
}

// The same without a branch, for an index that is less than `extent` outside. Any index inside
// stands for a zero, and for one that is further off.
int inside(int at, int extent, uint border) {
  if (border == kReflect101) at = extent - 1 - abs(extent - 1 - abs(at));
  return clamp(at, 0, extent - 1);
}
