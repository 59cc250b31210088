// Applies the tables that are the operator's Params.
KERNEL_BEGIN

VARIANTS(kStage == kApply)
OD_CONSTANT bool kKeepsAlpha = false;
OD_CONSTANT int kOwnWords = 0;
#include "kit/tables.glsl"

FN void run() {
  find_job(GROUP);
  for (int k = THREAD; k < 64 * kChannels; k += kGroupThreads) tile[k] = table_word(job.params + uint(4 * k));
  barrier();
  MAP_PIECES(looked_up)
}

KERNEL_END;
