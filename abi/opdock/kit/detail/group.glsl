// What every kernel of the kit starts with: which images its group of threads has.
// Declare first:
//   VARIANTS(test)   which the host may ask for
//   kTileWords       of shared memory
//   kResidentGroups  how many a CUDA multiprocessor should have registers for

DECLARE_MEMORY

Job job;
uint image;  // of the job
uint group;  // of that image

FN uint quotient(uint number, Divisor by) {
  return (high_product(number, by.magic) + number) >> by.shift;
}

// `index` is one of the launch's groups.
FN void find_job(uint index) {
  uint first = 0;
  for (uint left = job_count(); left > 1; left -= left / 2) {
    if (first_group_of(first + left / 2) <= index) first += left / 2;
  }
  job = job_at(first);
  index -= job.first_group;
  image = quotient(index, job.groups);
  group = index - image * job.groups.divisor;
  job.x += int64_t(image) * job.x_image;
  job.y += int64_t(image) * job.y_image;
  job.scratch += int64_t(image) * job.scratch_image;
  job.params += image * job.params_step;
}

// The place of a piece of an image, in pieces.
struct Place {
  int row, column;
};

FN Place place_of(uint piece) {
  uint row = quotient(piece, job.across);
  return Place(int(row), int(piece - row * job.across.divisor));
}

// The bytes that lie outside the input's bounds are zero. Only a tensor's two ends come here.
FN Quad load_quad_within(Address at) {
  Quad all = quad(0U, 0U, 0U, 0U);
  LOOP (int k = 0; k < 16; ++k, ++at) {
    uint next = at >= job.low && at < job.high ? load_byte(at) : 0U;
    all = quad(funnel(all.x, all.y, 1U), funnel(all.y, all.z, 1U), funnel(all.z, all.w, 1U),
               funnel(all.w, next, 1U));
  }
  return all;
}

// A team of `lanes` threads writes bytes from shared memory to any address, in aligned quads.
// There are at most `quads` of those for each lane, and one more may be read.
FN void store_staged(Address to, int first_quad, int bytes, int quads, int lanes) {
  int lane = THREAD & (lanes - 1);
  if (job.is_aligned != 0) {
    UNROLLED(k, 4) {
      int index = k * lanes + lane;
      if (k < quads && 16 * index < bytes) store_quad(to + 16 * index, tile_quad(first_quad + index));
    }
    return;
  }
  int head = min(-int(to) & 15, bytes);
  int tail = head + ((bytes - head) & ~15);
  UNROLLED(k, 4) {
    int index = k * lanes + lane;
    if (k >= quads || head + 16 * index >= tail) continue;
    Quad low = tile_quad(first_quad + index);
    if (head != 0) {
      Quad high = tile_quad(first_quad + index + 1);
      if ((head & 8) != 0) {
        low = quad(low.z, low.w, high.x, high.y);
        high = quad(high.z, high.w, 0U, 0U);
      }
      if ((head & 4) != 0) {
        low = quad(low.y, low.z, low.w, high.x);
        high.x = high.y;
      }
      uint odd = uint(head & 3);
      low = quad(funnel(low.x, low.y, odd), funnel(low.y, low.z, odd), funnel(low.z, low.w, odd),
                 funnel(low.w, high.x, odd));
    }
    store_quad(to + (head + 16 * index), low);
  }
  if (head == 0 && tail == bytes) return;
  // The bytes before the aligned part, and those after it.
  UNROLLED(k, 4) {
    int slot = k * lanes + lane;
    int at = slot < 16 ? slot : tail + slot - 16;
    if (k * lanes < 32 && at < (slot < 16 ? head : bytes)) {
      store_byte(to + at, tile_byte(16 * first_quad + at));
    }
  }
}
