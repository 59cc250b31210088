// A thread makes whole words of a compact output, a unit at a time.
KERNEL_BEGIN

VARIANTS(kStage == kApply && kItem == 1 && kChannels != 3)
OD_CONSTANT int kTileWords = 4, kResidentGroups = 8;
OD_CONSTANT int kUnit = kChannels, kInWord = 4 / kUnit;
#include "opdock/kit/detail/group.glsl"

FN void run() {
  find_job(GROUP);
  Params params = params_at(job.params);
  uint count = uint(job.height) * job.across.divisor;
  LOOP (int round = 0; round < job.rounds; ++round) {
    uint first = ((group * uint(job.rounds) + uint(round)) * uint(kGroupThreads) + uint(THREAD)) * uint(kInWord);
    if (first >= count) return;
    Place place = place_of(first);
    int row = place.row, column = int(quotient(uint(place.column), params.parts));
    int parts = int(params.parts.divisor), part = place.column - column * parts;
    uint word = 0U;
    UNROLLED(k, kInWord) {
      word |= unit_at(row, column, part, kUnit, params, tables()) << 8 * kUnit * k;
      if (k + 1 == kInWord || first + uint(k + 1) >= count) continue;
      part = part + 1 == parts ? 0 : part + 1;
      column += part == 0 ? 1 : 0;
      row += column == job.width ? 1 : 0;
      column = column == job.width ? 0 : column;
    }
    Address to = job.y + Address(first) * uint(kUnit);
    if (kUnit == 4 || ((to & 3U) == 0U && first + uint(kInWord) <= count)) {
      store_word(to, word);
    } else {
      UNROLLED(k, 4) if (first + uint(k / kUnit) < count) store_byte(to + uint(k), word >> 8 * k);
    }
  }
}

KERNEL_END;
