// Maps each element. A lane has four runs of 16 bytes in flight.
KERNEL_BEGIN

VARIANTS(kStage == kApply && kChannels == 1)
#define MOST_WORDS 4
OD_CONSTANT int kWindowWords = 4, kRunQuads = 1, kRuns = 4, kTeam = kWarp, kStagedQuad = 0;
OD_CONSTANT int kTileWords = 4 * kGroupThreads + 4, kResidentGroups = 8;
#include "opdock/kit/detail/group.glsl"
#include "opdock/kit/detail/runs.glsl"
#include "opdock/kit/detail/pieces.glsl"

Params params;
uint even_alpha, odd_alpha;  // the bits that are kept, of even and odd words
uint last_alpha;             // and of every fourth

FN Run transform(Run run) {
  UNROLLED(k, 4) {
    uint word = run.at[k];
    uint made = kItem == 4 ? floatBitsToUint(map(uintBitsToFloat(word), params))
                           : word_of(map(byte_of(word, 0), params), map(byte_of(word, 1), params),
                                     map(byte_of(word, 2), params), map(byte_of(word, 3), params));
    uint kept = !kKeepsAlpha ? 0U : (k == 3 ? last_alpha : (k == 1 ? odd_alpha : even_alpha));
    run.at[k] = (made & ~kept) | (word & kept);
  }
  return run;
}

FN void run() {
  find_job(GROUP);
  params = params_at(job.params);
  even_alpha = kItem == 4 || job.channels % 2 == 1 ? 0U : (job.channels == 2 ? 0xFF00FF00U : 0xFF000000U);
  odd_alpha = kItem == 4 && job.channels == 2 ? ~0U : even_alpha;
  last_alpha = kItem == 4 && job.channels == 4 ? ~0U : odd_alpha;
  MAP_PIECES(transform)
}

KERNEL_END;
