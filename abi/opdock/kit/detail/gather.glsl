// Reads each output pixel from a position in the source. In each round a group makes a tile of 32x32
// pixels, for uint8 from a copy in shared memory. A pixel whose taps are not in that reads them from
// the source, so any mapping is right, if not fast.
KERNEL_BEGIN

VARIANTS(kStage <= kBicubic && (kItem == 1 || kChannels == 1))
// The taps of a filter before and after its anchor.
OD_CONSTANT int kBefore = kStage == kBicubic ? 1 : 0, kAfter = kStage;
// An odd pitch spreads a column over the banks. Two pixels lie beyond each edge of the source.
OD_CONSTANT int kMostSide = 52, kPitch = kMostSide + 5, kInFlight = 3, kMostAnchor = 1 << 18;
OD_CONSTANT int kStagedQuad = kPitch * kMostSide / 4, kCornersQuad = kStagedQuad + 2 * kGroupThreads + 1;
OD_CONSTANT int kTileWords = kItem == 1 ? 4 * kCornersQuad + 8 * kMostTiles : 4;
OD_CONSTANT int kResidentGroups = kStage == kNearest ? 8 : (kStage == kBilinear ? 7 : 5);
#include "opdock/kit/detail/group.glsl"

Params params;

FN Source source_of_job() {
  return Source(job.x, job.x_row, job.x_width, job.x_height, kItem == 1 ? kChannels : job.channels, kItem);
}

#include "opdock/kit/detail/staging.glsl"

FN Pixel corner_of_tile(int round) {
  Place place = place_of(group * uint(job.rounds) + uint(round));
  return Pixel(32 * place.column, 32 * place.row);
}

// Beside 1.5 * 2^20, the low word of a double is its fraction. It is rounded to that.
FN Position in_fixed_point(Position at) { return Position(at.u + double(1572863.5), at.v + double(1572863.5)); }
FN int whole_of(double number) { return int(high_word(number) - 0x41380000U); }

FN Pixel anchor_of(int x, int y) {
  if (kStage == kNearest) return quick_nearest(x, y, params);
  Position at = position(x, y, params);
  at = in_fixed_point(Position(at.u > -1.0 ? min(at.u, double(kMostAnchor + 1)) : -1.0,
                               at.v > -1.0 ? min(at.v, double(kMostAnchor + 1)) : -1.0));
  return Pixel(whole_of(at.u), whole_of(at.v));
}

// Four threads take each of the group's tiles.
FN void plan_tiles() {
  if (THREAD < 4 * job.rounds) {
    Pixel start = corner_of_tile(THREAD / 4);
    Pixel corner = anchor_of(min(start.x + 31 * (THREAD & 1), job.width - 1),
                             min(start.y + 31 * (THREAD >> 1 & 1), job.height - 1));
    int at = 4 * kCornersQuad + THREAD / 4 * 8 + THREAD % 4;
    tile[at] = uint(corner.x);
    tile[at + 4] = uint(corner.y);
  }
  sync_team();
  if (THREAD >= job.rounds) return;
  Pixel start = corner_of_tile(THREAD);
  plan_box(kCornersQuad + 2 * THREAD, is_quick(params) && start.x + 32 <= job.width && start.y + 32 <= job.height);
}

FN Estimate copied(Pixel at) {
  bool is_there = is_staged(at);
  uint pixel = tile[is_there ? in_tile(at) : 0];
  bool is_filled = !is_inside(source_of_job(), at);
  return Estimate(is_filled ? params.fill[0] : pixel, either(is_there, is_filled) ? 0U : ~0U);
}

FN Estimate interpolated(Position at) {
  Position place = in_fixed_point(at);
  Pixel anchor = Pixel(whole_of(place.u), whole_of(place.v));
  if (!is_interior) {
    if (!is_inside(source_of_job(), at)) return Estimate(params.fill[0], 0U);
    if (!is_staged(anchor)) return Estimate(0U, ~0U);
  }
  Taps taps;
  taps.across = float(low_word(place.u)) * (1.0F / 4294967296.0F);
  taps.down = float(low_word(place.v)) * (1.0F / 4294967296.0F);
  int first = in_tile(anchor) - kBefore * (kPitch + 1);
  UNROLLED(k, 16) taps.at[k] = k / 4 < 2 * kStage && k % 4 < 2 * kStage ? tile[first + k / 4 * kPitch + k % 4] : 0U;
  Sums sums = sums_of(taps, kStage, kChannels);
  Estimate found = Estimate(pixel_of(sums, kStage, kChannels), 0U);
  bool is_near = false;
  UNROLLED(c, kChannels) is_near = either(is_near, is_doubtful(sums, kStage, c));
  if (!is_near) return found;
  // Rounding may have moved a position onto a pixel from just before it, whose taps are others.
  double left = double(anchor.x) + 0.5, top = double(anchor.y) + 0.5;
  found.doubts = doubts_of(sums, kStage);
  if (at.u >= left && at.v >= top) found.doubts &= differences(taps, kStage, at.u != left, at.v != top);
  return found;
}

// This is rare, so it reads the Params again rather than keep them all in registers.
FN uint from_source(Estimate found, int x, int y) {
  Params all = params_at(job.params + opaque_zero());
  Source source = source_of_job();
  if (kStage != kNearest) return made_exact(found.pixel, found.doubts, source, position(x, y, all), kStage);
  Pixel at = nearest(x, y, all, tables());
  return is_inside(source, at) ? pixel_at(source, at.x, at.y) : all.fill[0];
}

// Eight lanes make the tile's part of one row, and may go past its end.
// The two halves of a tile are staged apart, which saves a barrier.
FN void gather_bytes(int left, int y) {
  int staged = kStagedQuad + (y & 16) / 16 * kGroupThreads;
  int x = left + 4 * (THREAD % 8);
  Estimate found[4];
  if (kStage == kNearest && is_interior) {
    UNROLLED(k, 4) found[k] = Estimate(tile[in_tile(quick_nearest(x + k, y, params))], 0U);
  } else if (kStage == kNearest) {
    UNROLLED(k, 4) found[k] = copied(quick_nearest(x + k, y, params));
    UNROLLED(k, 4) if (!is_quick(params)) found[k].doubts = ~0U;
  } else {
    Position at[4];
    UNROLLED(k, 4) at[k] = quick_position(x + k, y, params);
    LOOP (int n = 0; n < 4 && !is_quick(params); ++n) {
      UNROLLED(k, 3) at[k] = at[k + 1];
      at[3] = position(x + n, y, params_at(job.params + opaque_zero()));
    }
    UNROLLED(k, 4) found[k] = interpolated(at[k]);
  }
  // Each round the four move up by one, so that no index varies.
  if ((found[0].doubts | found[1].doubts | found[2].doubts | found[3].doubts) != 0U && y < job.height) {
    LOOP (int n = 0; n < 4; ++n) {
      Estimate next = found[0];
      if (next.doubts != 0U && x + n < job.width) next.pixel = from_source(next, x + n, y);
      UNROLLED(k, 3) found[k] = found[k + 1];
      found[3] = next;
    }
  }
  UNROLLED(k, 4) if (kStage != kNearest) found[k].pixel = unpremultiplied(found[k].pixel, kChannels);
  UNROLLED(k, kChannels) {
    Byte parts[4];
    UNROLLED(n, 4) parts[n] = channel_of(found[(4 * k + n) / kChannels].pixel, (4 * k + n) % kChannels);
    tile[4 * staged + THREAD * kChannels + k] = parts[0] | parts[1] << 8 | parts[2] << 16 | parts[3] << 24;
  }
  sync_team();
  store_staged(job.y + y * job.y_row + int64_t(left) * kChannels, staged + THREAD / 8 * 2 * kChannels,
               y < job.height ? min(job.width - left, 32) * kChannels : 0, 1, 8);
}

FN void gather_reals(int x, int y) {
  Source source = source_of_job();
  Pixel pixel = Pixel(0, 0);
  Position at = Position(0.0, 0.0);
  if (kStage == kNearest) pixel = nearest(x, y, params, tables());
  if (kStage != kNearest) at = position(x, y, params);
  bool is_filled = !(kStage == kNearest ? is_inside(source, pixel) : is_inside(source, at));
  Address to = job.y + y * job.y_row + int64_t(x) * (4 * job.channels);
  LOOP (int c = 0; c < job.channels; ++c) {
    uint value = c == 0 ? params.fill[0] : (c == 1 ? params.fill[1] : (c == 2 ? params.fill[2] : params.fill[3]));
    if (!is_filled) {
      value = kStage == kNearest ? load_word(address_of(source, pixel.x, pixel.y) + 4 * c)
                                 : floatBitsToUint(real_channel(source, at, kStage, c));
    }
    store_word(to + 4 * c, value);
  }
}

FN void run() {
  find_job(GROUP);
  params = params_at(job.params);
  if (kItem == 1) plan_tiles();
  LOOP (int round = 0; round < job.rounds; ++round) {
    Pixel start = corner_of_tile(round);
    int bottom = min(start.y + 32, job.height);
    if (start.y >= bottom) return;
    if (kItem == 4) {
      LOOP (int y = start.y + WARP; y < bottom && start.x + LANE < job.width; y += kWarps) gather_reals(start.x + LANE, y);
      continue;
    }
    barrier();
    stage_box(kCornersQuad + 2 * round);
    LOOP (int top = start.y; top < bottom; top += 16) gather_bytes(start.x, top + THREAD / 8);
  }
}

KERNEL_END;
