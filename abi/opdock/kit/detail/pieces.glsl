// The loop of kernels that take each pixel by itself. A warp takes a piece of a row in each round,
// and a piece is `kRuns` runs. Declare first what runs.glsl needs, and kRuns.

OD_CONSTANT int kRunBytes = 4 * kWindowWords * kWarp;  // of the input

struct Piece {
  Address from, to;  // the lane's input, and the warp's output
  int bytes;         // of the input, from the piece's start to the row's end
};

FN Piece piece_of(int round) {
  Place place = place_of((group * uint(job.rounds) + uint(round)) * uint(kWarps) + uint(WARP));
  int64_t runs = int64_t(place.column) * kRuns;
  int bytes = place.row < job.height ? nearby(job.row_bytes - runs * kRunBytes) : 0;
  return Piece(job.x + place.row * job.x_row + runs * kRunBytes + 4 * kWindowWords * LANE,
               job.y + place.row * job.y_row + runs * (16 * kRunQuads * kWarp),
               min(bytes, kRuns * kRunBytes));
}

// `transform` gives a lane's output for its input.
#define MAP_PIECES(transform) \
  LOOP (int round = 0; round < job.rounds; ++round) { \
    Piece piece = piece_of(round); \
    Run raw[4]; \
    UNROLLED(k, kRuns) { \
      raw[k] = fetch(piece.from + k * kRunBytes, k * kRunBytes + 4 * kWindowWords * LANE < piece.bytes); \
    } \
    UNROLLED(k, kRuns) { \
      write_run(piece.to + k * (16 * kRunQuads * kWarp), transform(shifted(raw[k], piece.from)), \
                (piece.bytes - k * kRunBytes) / (kWindowWords / 4 / kRunQuads)); \
    } \
  }
