// Maps each pixel's colours. A lane takes 16 pixels, or 4 of floats. With one or two channels, which
// have no colour, it copies.
KERNEL_BEGIN

VARIANTS(kStage == kApply && (kChannels >= 3 || (kChannels == 1 && kItem == 1 && !kGivesGray)))
#define MOST_WORDS 16
OD_CONSTANT int kWindowWords = 4 * kChannels, kRunQuads = kGivesGray ? 1 : kChannels;
OD_CONSTANT int kRuns = 1, kTeam = kWarp, kStagedQuad = 0;
OD_CONSTANT int kTileWords = 4 * kRunQuads * kGroupThreads + 4, kResidentGroups = 8;
#include "opdock/kit/detail/group.glsl"
#include "opdock/kit/detail/runs.glsl"
#include "opdock/kit/detail/pieces.glsl"

Params params;

FN Run transform(Run run) {
  if (kChannels < 3) return run;
  Run made = run;
  Byte bytes[64];
  UNROLLED(k, 16 / kItem) {
    int at = k * kChannels, to = k * kRunQuads;
    if (kItem == 4) {
      RealRgb pixel = map(RealRgb(REAL_AT(run, at), REAL_AT(run, at + 1), REAL_AT(run, at + 2)), params);
      made.at[to] = floatBitsToUint(pixel.r);
      if (kGivesGray) continue;
      made.at[to + 1] = floatBitsToUint(pixel.g);
      made.at[to + 2] = floatBitsToUint(pixel.b);
    } else {
      Rgb pixel = map(Rgb(BYTE_AT(run, at), BYTE_AT(run, at + 1), BYTE_AT(run, at + 2)), params);
      bytes[to] = pixel.r;
      if (kGivesGray) continue;
      bytes[to + 1] = pixel.g;
      bytes[to + 2] = pixel.b;
      if (kChannels == 4) bytes[to + 3] = BYTE_AT(run, at + 3);
    }
  }
  UNROLLED(k, kItem == 1 ? 4 * kRunQuads : 0) {
    made.at[k] = word_of(bytes[4 * k], bytes[4 * k + 1], bytes[4 * k + 2], bytes[4 * k + 3]);
  }
  return made;
}

FN void run() {
  find_job(GROUP);
  params = params_at(job.params);
  MAP_PIECES(transform)
}

KERNEL_END;
