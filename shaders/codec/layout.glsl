// What the host tells the JPEG decoder's kernels. The files here compile as GLSL, CUDA and C++.
//
// A launch's table has a verdict for each image, then each image's first group in each division,
// then a record for each image.

OD_CONSTANT int kGroupSize = 128;

// In the order in which they run. Each kTotal turns its groups' sums into those before each group.
OD_CONSTANT int kTables = 0, kCount = 1, kTotalBytes = 2, kCompact = 3;
OD_CONSTANT int kSkim = 4, kMend = 5, kTotalBlocks = 6, kIndex = 7, kTotalDc = 8;
OD_CONSTANT int kBlocks = 9, kColour = 10, kStages = 11;

// A group's shared memory: the 16 KiB that every Vulkan device has.
OD_CONSTANT int kTileWords = 4096;

// The ways in which groups divide an image.
OD_CONSTANT int kByChunks = 0, kByPieces = 1, kByBlocks = 2, kByPixels = 3, kDivisions = 4;
OD_CONSTANT int kChunkBytes = 32 * kGroupSize;
OD_CONSTANT int kColourRounds = 4, kGroupPixels = 4 * kColourRounds * kGroupSize;

// A verdict has a word for each of these, which is 1 if the host must decode the file.
OD_CONSTANT int kOddMarkers = 0, kOutOfStep = 1, kDamaged = 2, kTooLarge = 3;

// A file has a Huffman table for the DC and the AC values of each component.
OD_CONSTANT int kMostTables = 6, kCodeBytes = 16 + 256, kLookupEntries = 1024;
OD_CONSTANT int kPieceBytes = 48, kScanPadding = 64;

struct Image {
  Address raw;          // the scan, and whatever follows it in the file
  Address scan;         // its data alone, in words whose first bit is the highest
  Address ends;         // the bit of that at which each restart interval ends
  Address lookups;      // the Huffman tables
  Address chunk_sums;   // bytes, markers, and whether the scan has ended
  Address pieces;       // each one's exit, and the blocks and DC values before it in its group
  Address seams;        // where each group's first skim entered and left
  Address block_sums, dc_sums;
  Address index;        // where the blocks from first_indexed start, and their DC values
  Address pixels;       // the output
  Address luma, blue, red;  // where each plane's first sample would be, if it were whole

  uint raw_bytes, chunks, skim_groups;
  uint restarts;        // the markers that it needs
  uint piece_shift;     // a piece has 2 to that many bits
  uint components;
  uint slots;           // two bits for the component of each block of an MCU
  uint mcu_blocks, mcus_across;
  uint period;          // after how many blocks the Huffman tables repeat
  uint blocks, interval_blocks;
  uint first_indexed, indexed;
  uint needed;          // the blocks to transform

  uint pixel_count, channels;
  Divisor width;
  uint first, down, right;  // of the output in the stored image, with rows counted in 65536s
  uint luma_pitch, chroma_pitch;
  uint x_shift, y_shift;    // from a pixel to its chroma
  uint x_reach, y_reach;    // 1 where chroma is interpolated along that axis
  uint last_x, last_y;      // of the chroma
  uint unused;
};

// The blocks of one component that the output needs.
struct Plane {
  Address samples;
  uint first_needed;
  uint left, top;
  Divisor across;
  uint x_shift, y_shift;  // from a block to its MCU
  uint first_slot, unused;
};

// A record has an Image, three Planes, their quantisers in zigzag order, and the Huffman codes.
OD_CONSTANT int kPlanesAt = 240, kPlaneBytes = 48, kQuantisersAt = kPlanesAt + 3 * kPlaneBytes;
OD_CONSTANT int kCodesAt = kQuantisersAt + 3 * 128, kRecordBytes = kCodesAt + kMostTables * kCodeBytes;
OD_CONSTANT int kFirstGroupsAt = 16, kRecordsAt = kFirstGroupsAt + 4 * kDivisions;  // times the images
