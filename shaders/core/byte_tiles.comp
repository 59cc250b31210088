// Transposes single bytes as tiles.comp does, but reads and writes them as aligned words.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"
#define TENSORS 4
#include "common/indexer.glsl"

const int kSide = 4 * kWarp, kTogether = 16;

layout(push_constant) uniform Constants {
  HEADER;
  Address to, from;
  int64_t rows, columns;  // of the source
  int64_t to_pitch, from_pitch;
};

// Every fourth row is turned by a word more, so that the lanes find a column in different banks.
shared uint held[kSide * kWarp];
int place(int row, int word) { return row * kWarp + ((word + (row >> 2)) & (kWarp - 1)); }

void load_tile(Address source, int height, int width) {
  const int bytes = min(width - 4 * LANE, 4);
  source += WARP * from_pitch + 4 * LANE;
  [[dont_unroll]] for (int first = WARP; first < height && bytes > 0; first += kWarps * kTogether) {
    uvec3 raw[kTogether];
    UNROLLED(k, kTogether) {
      const int skip = int(source) & 3;
      raw[k] = uvec3(WordsIn(source - skip).at[0], 0, skip);
      if (skip + bytes > 4) raw[k].y = WordsIn(source - skip).at[1];
      if (first + kWarps * (k + 1) < height) source += kWarps * from_pitch;
    }
    UNROLLED(k, kTogether) held[place(first + kWarps * k, LANE)] = funnel(raw[k].x, raw[k].y, raw[k].z);
  }
}

// Of rows `first` on. Where the target is not aligned,
// lane 0 has the bytes before the first whole word and after the last.
void store_word(Address target, int first, int quad, int height) {
  uint word = 0;
  UNROLLED(k, 4) {
    const uint four = held[place((first + k) & (kSide - 1), quad)];
    word |= (four >> 8 * WARP & 0xFF) << 8 * k;
  }
  if (first >= 0 && first + 4 <= height) {
    Words(target + first).at[0] = word;
  } else if (first < height) {
    UNROLLED(k, 4) {
      const int row = (first + k) & (kSide - 1);
      if (row < height) Bytes(target).at[row] = uint8_t(word >> 8 * k);
    }
  }
}

void main() {
  int64_t at[4];
  locate(Indexer(table), GROUP, at);
  const int height = int(min(rows - at[2], kSide)), width = int(min(columns - at[3], kSide));
  load_tile(from + at[1], height, width);
  barrier();
  // Columns that are four apart are alike in their alignment, and in their place in a word.
  Address target = to + at[0] + WARP * to_pitch;
  const int first = 4 * LANE - (int(target) & 3);
  [[dont_unroll]] for (int quad = 0; 4 * quad < width; quad += 4) {
    UNROLLED(k, 4) {
      if (4 * (quad + k) + WARP < width) store_word(target, first, quad + k, height);
      target += 4 * to_pitch;
    }
  }
}
