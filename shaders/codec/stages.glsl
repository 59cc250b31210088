// The JPEG decoder's kernels, of which kStage chooses one. They give libjpeg-turbo's bytes, or refuse
// the file in its verdict. No address depends on a file's bytes unless it is bounded, or an earlier
// stage has checked them.
#include "codec/group.glsl"
#include "codec/unstuff.glsl"

#include "codec/huffman.glsl"
#include "codec/skim.glsl"

#include "codec/index.glsl"

#include "codec/dct.glsl"
#include "codec/blocks.glsl"
#include "codec/colour.glsl"

FN void run() {
  if (kStage == kTables) {
    open_image(GROUP / uint(4 * kMostTables));
    make_table(GROUP / 4U % uint(kMostTables), int(GROUP % 4U));
  }
  if (kStage == kTotalBytes || kStage == kTotalBlocks || kStage == kTotalDc) open_image(GROUP);
  if (kStage == kTotalBytes) total(image.chunk_sums, image.chunks);
  if (kStage == kTotalBlocks) total(image.block_sums, image.skim_groups);
  if (kStage == kTotalDc) total(image.dc_sums, image.skim_groups);

  if (kStage == kCount || kStage == kCompact) find_image(kByChunks);
  if (kStage == kCount) count_bytes();
  if (kStage == kCompact) compact();

  if ((kStage == kSkim || kStage == kMend || kStage == kIndex) && !open_pieces()) return;
  if (kStage == kSkim) skim_from_guesses();
  if (kStage == kMend) mend();
  if (kStage == kIndex) index_pieces();

  if (kStage == kBlocks || kStage == kColour) find_image(kStage == kBlocks ? kByBlocks : kByPixels);
  if (kStage == kBlocks) decode_blocks();
  if (kStage == kColour) make_output();
}
