// Wide stores at any address: a warp's run of bytes goes through shared memory into aligned chunks.
// Declare first:
//   kAligned   whether each run is whole, aligned chunks of 16 bytes
//   kRunWords  what each lane adds to a run: 4, 8, 12 or 16

const int kLaneChunks = kRunWords / 4;
const bool kWritesDirectly = kAligned && kLaneChunks == 1;
// Two stages take turns, which saves a barrier. A shader with longer runs writes only once.
const int kStages = kLaneChunks <= 2 ? 2 : 1;
shared uvec4 stages[kWritesDirectly ? 1 : kStages * kThreads * kLaneChunks + 1];
int stage = 0;

// Writes the first `bytes` of the run, if any. The whole workgroup calls it together.
void write_run(Address to, uint words[16], int bytes) {
  if (kWritesDirectly) {
    if (16 * LANE < bytes) {
      Quads(to + 16 * LANE).at[0] = uvec4(words[0], words[1], words[2], words[3]);
    }
    return;
  }
  const int first = (stage * kThreads + WARP * kWarp) * kLaneChunks;
  stage = kStages - 1 - stage;
  UNROLLED(k, kLaneChunks) {
    stages[first + LANE * kLaneChunks + k] =
        uvec4(words[4 * k], words[4 * k + 1], words[4 * k + 2], words[4 * k + 3]);
  }
  barrier();

  bytes = clamp(bytes, 0, 16 * kLaneChunks * kWarp);
  const int head = kAligned ? 0 : min(-int(to) & 15, bytes);
  const int tail = head + ((bytes - head) & ~15);
  UNROLLED(k, kLaneChunks) {
    const int chunk = k * kWarp + LANE;
    if (head + 16 * chunk < tail) {
      uvec4 low = stages[first + chunk];
      if (!kAligned) {
        uvec4 high = stages[first + chunk + 1];
        const bvec4 by_two = bvec4((head & 8) != 0), by_one = bvec4((head & 4) != 0);
        low = mix(low, uvec4(low.zw, high.xy), by_two);
        high = mix(high, high.zwzw, by_two);
        low = mix(low, uvec4(low.yzw, high.x), by_one);
        const uvec4 next = uvec4(low.yzw, by_one.x ? high.y : high.x);
        UNROLLED(n, 4) low[n] = funnel(low[n], next[n], head & 3);
      }
      Quads(to + (head + 16 * chunk)).at[0] = low;
    }
  }
  // Half of the lanes take the bytes before the aligned part, and half those after it.
  const int at = LANE < 16 ? LANE : tail + LANE - 16;
  if (!kAligned && at < (LANE < 16 ? head : bytes)) {
    Bytes(to + at).at[0] = uint8_t(stages[first + (at >> 4)][(at >> 2) & 3] >> (8 * (at & 3)));
  }
}
