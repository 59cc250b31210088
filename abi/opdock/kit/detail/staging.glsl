// For gather.glsl: copies the box of the source that a tile reaches to shared memory, a word for each
// pixel. An anchor is the pixel that a filter's taps are counted from.

Pixel least, most;  // of the anchors whose taps are in the tile
uint origin;        // where pixel (0, 0) would be in it
bool is_interior;   // all of the box is staged, and no anchor in it is near the source's edge

FN bool is_staged(Pixel at) {
  return both(uint(at.x) - uint(least.x) <= uint(most.x - least.x), uint(at.y) - uint(least.y) <= uint(most.y - least.y));
}

FN int in_tile(Pixel at) { return int(origin + uint(at.y) * uint(kPitch) + uint(at.x)); }

// Four pixels of a row, from the word at or before their start.
struct Four {
  uint at[5];
};

FN Four fetch_four(Address at) {
  Four raw;
  UNROLLED(k, 5) raw.at[k] = k <= kChannels ? load_word(at - (at & 3U) + 4 * k) : 0U;
  return raw;
}

// The bytes of a word beyond a pixel's channels hold anything.
FN void stage_four(int to, Four raw, uint skip) {
  UNROLLED(k, kChannels) raw.at[k] = funnel(raw.at[k], raw.at[k + 1], skip);
  UNROLLED(k, 4) {
    int first = k * kChannels;
    uint pixel = funnel(raw.at[first / 4], raw.at[min(first / 4 + 1, kChannels - 1)], uint(first % 4));
    tile[to + k] = kStage == kNearest ? pixel : premultiplied(pixel, kChannels);
  }
}

FN int row_within(int y) { return kStage == kNearest ? y : clamp(y, 0, job.x_height - 1); }

// Sixteen lanes take a row. Near the ends of the tensor they go by the byte.
FN void stage_rows(int left, int right, int top, int rows, bool has_room) {
  int x = left + 4 * (THREAD % 16), first = THREAD / 16, to = first * kPitch + x - left + 2;
  if (x > right) return;
  if (!has_room) {
    LOOP (int k = 4 * first; k < 4 * rows; k += k % 4 == 3 ? 29 : 1) {
      uint pixel = pixel_at(source_of_job(), min(x + k % 4, right), row_within(top + k / 4));
      tile[to + (k / 4 - first) * kPitch + k % 4] = kStage == kNearest ? pixel : premultiplied(pixel, kChannels);
    }
    return;
  }
  // Rows past the last repeat it, which is cheaper than leaving them out.
  Address column = job.x + int64_t(x) * kChannels;
  int step = int(job.x_row), last = row_within(top + rows - 1);
  LOOP (; first < rows; first += 8 * kInFlight) {
    Four raw[kInFlight];
    uint skips[kInFlight];
    UNROLLED(k, kInFlight) {
      int y = min(top + first + 8 * k, last);
      Address at = column + wide_product(kStage == kNearest ? y : max(y, 0), step);
      raw[k] = fetch_four(at);
      skips[k] = uint(at) & 3U;
    }
    UNROLLED(k, kInFlight) {
      if (first + 8 * k < rows) stage_four(to + 8 * k * kPitch, raw[k], skips[k]);
    }
    to += 8 * kInFlight * kPitch;
  }
}

OD_CONSTANT uint kIsInterior = 1U, kHasRoom = 2U, kHasSides = 4U;

// One thread turns the anchors of a tile's corners into what stage_box needs, in their place. An anchor
// inside the source lies at most one pixel before it.
FN void plan_box(int first_quad, bool is_whole_and_quick) {
  Quad xs = tile_quad(first_quad), ys = tile_quad(first_quad + 1);
  least = Pixel(min(min(int(xs.x), int(xs.y)), min(int(xs.z), int(xs.w))),
                min(min(int(ys.x), int(ys.y)), min(int(ys.z), int(ys.w))));
  most = Pixel(max(max(int(xs.x), int(xs.y)), max(int(xs.z), int(xs.w))),
               max(max(int(ys.x), int(ys.y)), max(int(ys.z), int(ys.w))));
  int first = kStage == kNearest ? 0 : -1;
  // With a quick mapping, no pixel of a whole tile lies beyond its corners.
  bool is_within = min(least.x, least.y) >= 0 && most.x < job.x_width + first && most.y < job.x_height + first;
  uint flags = is_within && is_whole_and_quick ? kIsInterior : 0U;
  least = Pixel(clamp(least.x, first, job.x_width - 1), clamp(least.y, first, job.x_height - 1));
  most = Pixel(clamp(most.x, first, job.x_width - 1), clamp(most.y, first, job.x_height - 1));
  int left = max(least.x - kBefore, 0), right = min(most.x + kAfter, job.x_width - 1);
  int top = least.y - kBefore, rows = most.y + kAfter + 1 - top;

  Address upper = job.x + row_within(top) * job.x_row, lower = job.x + row_within(top + rows - 1) * job.x_row;
  if (min(upper, lower) + int64_t(left) * kChannels >= job.low + 3 &&
      max(upper, lower) + (int64_t(right + 4) * kChannels + 4) <= job.high && job.x_row == int64_t(int(job.x_row))) {
    flags |= kHasRoom;
  }
  if (kStage != kNearest && (left == 0 || right == job.x_width - 1)) flags |= kHasSides;
  if (right - left >= kMostSide || rows > kMostSide || max(most.x, most.y) >= kMostAnchor ||
      min(job.x_width, job.x_height) == 0) {
    least = most = Pixel(-2, -2);
    right = -1;
    flags = 0U;
  }
  set_tile_quad(first_quad, quad(uint(least.x), uint(least.y), uint(most.x), uint(most.y)));
  set_tile_quad(first_quad + 1, quad(uint(left), uint(right), uint(rows), flags));
}

FN void stage_box(int first_quad) {
  Quad anchors = tile_quad(first_quad), box = tile_quad(first_quad + 1);
  least = Pixel(int(anchors.x), int(anchors.y));
  most = Pixel(int(anchors.z), int(anchors.w));
  is_interior = (box.w & kIsInterior) != 0U;
  origin = 2U - box.x - uint(least.y - kBefore) * uint(kPitch);
  stage_rows(int(box.x), int(box.y), least.y - kBefore, int(box.z), (box.w & kHasRoom) != 0U);
  barrier();
  if ((box.w & kHasSides) == 0U) return;
  if (THREAD < int(box.z)) {
    int start = THREAD * kPitch + 2, end = start + int(box.y - box.x);
    tile[start - 2] = tile[start - 1] = tile[start];
    tile[end + 2] = tile[end + 1] = tile[end];
  }
  barrier();
}
