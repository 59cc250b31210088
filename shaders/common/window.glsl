// Wide loads at any address: aligned chunks, shifted. It reads only chunks that hold a byte of the
// tensor. Declare first:
//   kAligned      whether each window starts kAlignedSkip bytes into a chunk
//   kWindowWords  its length, at most 32
//   kChunkWords   1, 2 or 4
// Arrays have their longest length, and a driver drops the part that is not used.

struct Window {
  uint raw[36];
  int skip;
};

const int kChunkBytes = 4 * kChunkWords;
const int kChunks =
    ((kAligned ? kAlignedSkip : kChunkBytes - 1) + 4 * kWindowWords + kChunkBytes - 1) / kChunkBytes;

// Only the bytes from `begin` to `end` of the window exist. The others get any value.
// Reading is apart from this, so that other work can hide the wait between the two.
void fetch(inout Window window, Address at, int begin, int end) {
  window.skip = kAligned ? kAlignedSkip : int(at) & (kChunkBytes - 1);
  at -= window.skip;
  begin += window.skip;
  end = begin < end + window.skip ? end + window.skip : 0;
  UNROLLED(k, kChunks) {
    if (k * kChunkBytes < end && (k + 1) * kChunkBytes > begin) {
      const uvec4 chunk = load_unit(at + k * kChunkBytes, kChunkBytes);
      UNROLLED(n, kChunkWords) window.raw[k * kChunkWords + n] = chunk[n];
    }
  }
}

void read(Window window, out uint words[32]) {
  const bool by_two = kChunkWords == 4 && (window.skip & 8) != 0;
  const bool by_one = kChunkWords >= 2 && (window.skip & 4) != 0;
  const int last = kChunks * kChunkWords - 1;
  uint moved[34];
  UNROLLED(k, kWindowWords + 2) {
    const uint near = window.raw[min(k, last)], far = window.raw[min(k + 2, last)];
    moved[k] = by_two ? far : near;
  }
  UNROLLED(k, kWindowWords + 1) {
    const uint near = moved[k], far = moved[k + 1];
    moved[k] = by_one ? far : near;
  }
  UNROLLED(k, kWindowWords) {
    words[k] = kAligned ? moved[k] : funnel(moved[k], moved[k + 1], window.skip & 3);
  }
}

void load(out uint words[32], Address at, int begin, int end) {
  Window window;
  UNROLLED(k, kChunks * kChunkWords) window.raw[k] = 0;
  fetch(window, at, begin, end);
  read(window, words);
}
