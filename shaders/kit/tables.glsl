// Looks each element up in its channel's table, which is at the start of the tile. A lane takes 16
// pixels, or 4 of floats, so all lanes read one table at once: no more than two then share a bank.
// Declare first kKeepsAlpha, and kOwnWords: the tile's size in a stage that looks nothing up, or 0.

#define MOST_WORDS 16
OD_CONSTANT int kWindowWords = 4 * kChannels, kRunQuads = kChannels;
OD_CONSTANT int kRuns = 1, kTeam = kWarp, kStagedQuad = 64;
OD_CONSTANT int kTileWords = kOwnWords > 0 ? kOwnWords : 4 * (kStagedQuad + kRunQuads * kGroupThreads + 1);
OD_CONSTANT int kResidentGroups = 8;
#include "opdock/kit/detail/group.glsl"
#include "opdock/kit/detail/runs.glsl"
#include "opdock/kit/detail/pieces.glsl"

FN bool is_kept(int channel) { return kKeepsAlpha && channel >= colours_in(kChannels); }

FN Byte entry_for(Byte level, int element) {
  int channel = element % kChannels;
  return is_kept(channel) ? level : tile_byte(256 * channel + int(level));
}

FN Run looked_up(Run run) {
  UNROLLED(k, kWindowWords) {
    uint word = run.at[k];
    if (kItem == 1) {
      run.at[k] = word_of(entry_for(byte_of(word, 0), 4 * k), entry_for(byte_of(word, 1), 4 * k + 1),
                          entry_for(byte_of(word, 2), 4 * k + 2), entry_for(byte_of(word, 3), 4 * k + 3));
    } else if (!is_kept(k % kChannels)) {
      run.at[k] = floatBitsToUint(level_to_unit(entry_for(level_of(uintBitsToFloat(word)), k)));
    }
  }
  return run;
}
