// Wide loads and stores at any address. A GPU is slow by the byte, and rows of odd width are never
// aligned: so these move aligned quads of 16 bytes, and shift. Declare first:
//   MOST_WORDS    the most that kWindowWords is in any variant
//   kWindowWords  what a lane reads at once
//   kRunQuads     what a lane writes at once, 1 to 4
//   kTeam         the lanes that write one run of bytes together: 16 or 32
//   kStagedQuad   where in the tile runs are staged, which takes kRunQuads for each thread, and one

struct Run {
  uint at[MOST_WORDS + 8];
};

OD_CONSTANT int kWindowQuads = (4 * kWindowWords + 30) / 16;

FN Run no_run() {
  Run raw;
  UNROLLED(k, 4 * kWindowQuads + 4) raw.at[min(k, MOST_WORDS + 7)] = 0U;
  return raw;
}

// For a window whose quads all lie within the tensor.
FN Run fetch_inside(Address at) {
  int skip = int(at) & 15;
  at -= skip;
  Run raw = no_run();
  UNROLLED(k, kWindowQuads) {
    if (4 * k >= kWindowWords && 16 * k >= skip + 4 * kWindowWords) continue;
    Quad next = load_quad(at + 16 * k);
    raw.at[4 * k] = next.x;
    raw.at[4 * k + 1] = next.y;
    raw.at[4 * k + 2] = next.z;
    raw.at[4 * k + 3] = next.w;
  }
  return raw;
}

// Reading is apart from this, so that other loads can start between the two.
FN Run fetch(Address first, bool is_wanted) {
  Address at = first - (int(first) & 15);
  Run raw = no_run();
  if (!is_wanted) return raw;
  if (at >= job.low && at + 16 * kWindowQuads <= job.high) return fetch_inside(first);
  LOOP (int n = 0; n < kWindowQuads; ++n) {
    Quad next = load_quad_within(at + 16 * n);
    UNROLLED(k, 4 * kWindowQuads - 4) raw.at[k] = raw.at[k + 4];
    raw.at[4 * kWindowQuads - 4] = next.x;
    raw.at[4 * kWindowQuads - 3] = next.y;
    raw.at[4 * kWindowQuads - 2] = next.z;
    raw.at[4 * kWindowQuads - 1] = next.w;
  }
  return raw;
}

// The words from the address that was fetched.
FN Run shifted(Run raw, Address at) {
  int skip = int(at) & 15;
  if (skip == 0) return raw;
  UNROLLED(k, kWindowWords + 2) {
    uint near = raw.at[k], far = raw.at[k + 2];
    raw.at[k] = (skip & 8) != 0 ? far : near;
  }
  UNROLLED(k, kWindowWords + 1) {
    uint near = raw.at[k], far = raw.at[k + 1];
    raw.at[k] = (skip & 4) != 0 ? far : near;
  }
  UNROLLED(k, kWindowWords) raw.at[k] = funnel(raw.at[k], raw.at[k + 1], uint(skip & 3));
  return raw;
}

#define BYTE_AT(run, index) byte_of((run).at[(index) / 4], (index) % 4)
#define REAL_AT(run, index) uintBitsToFloat((run).at[index])

// Writes the first `bytes` of a team's run, if any. The whole group calls it together.
FN void write_run(Address to, Run run, int bytes) {
  int lane = THREAD & (kTeam - 1);
  if (kRunQuads == 1 && job.is_aligned != 0) {
    if (16 * lane < bytes) store_quad(to + 16 * lane, quad(run.at[0], run.at[1], run.at[2], run.at[3]));
    return;
  }
  UNROLLED(k, kRunQuads) {
    set_tile_quad(kStagedQuad + THREAD * kRunQuads + k,
                  quad(run.at[4 * k], run.at[4 * k + 1], run.at[4 * k + 2], run.at[4 * k + 3]));
  }
  sync_team();
  bytes = clamp(bytes, 0, 16 * kRunQuads * kTeam);
  store_staged(to, kStagedQuad + (THREAD - lane) * kRunQuads, bytes, kRunQuads, kTeam);
  sync_team();
}
