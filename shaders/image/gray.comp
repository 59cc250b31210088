// A lane makes 16 bytes of output.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kItem = 1;
layout(constant_id = 2) const int kChannels = 3;

const int kWindowWords = 4 * kChannels, kChunkWords = 4, kAlignedSkip = 0, kRunWords = 4;
#include "common/window.glsl"
#include "common/writer.glsl"
#define CONSTANTS uvec3 weights; uint unused; vec3 real_weights;
#include "image/strips.glsl"

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, 16 * kWarp);
  const int bytes = strip.exists ? nearby(min(job.x.width * kItem - strip.left, 16l * kWarp)) : 0;
  uint words[32], run[16];
  load(words, row_of(job.x, strip.image, strip.top) + (strip.left + 16 * LANE) * kChannels, 0,
       (bytes - 16 * LANE) * kChannels);
  UNROLLED(k, 4) {
    run[k] = 0;
    if (kItem == 4) {
      const int at = k * kChannels;
      const vec3 pixel = uintBitsToFloat(uvec3(words[at], words[at + 1], words[at + 2]));
      precise float luma =
          real_weights.r * pixel.r + real_weights.g * pixel.g + real_weights.b * pixel.b;
      run[k] = floatBitsToUint(luma);
    } else {
      UNROLLED(n, 4) {
        uint sum = 0x8000;
        UNROLLED(c, 3) sum += weights[c] * BYTE(words, (4 * k + n) * kChannels + c);
        run[k] |= sum >> 16 << 8 * n;
      }
    }
  }
  write_run(row_of(job.y, strip.image, strip.top) + strip.left, run, bytes);
}
