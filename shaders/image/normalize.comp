// A lane makes 16 bytes of each channel.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 0) const bool kAligned = false;
layout(constant_id = 1) const int kItem = 1;
layout(constant_id = 2) const int kChannels = 3;
layout(constant_id = 3) const int kFormat = 0;
layout(constant_id = 4) const int kDivision = 0;
layout(constant_id = 5) const bool kPlanar = false;

const int kResult = kFormat == 0 ? 4 : 2, kPixels = 16 / kResult;
const int kPlanes = kPlanar ? kChannels : 1;
const int kWindowWords = kPixels * kChannels * kItem / 4, kAlignedSkip = 0;
const int kChunkWords = kItem == 4 ? 4 : kPixels / 4;
const int kRunWords = 4 * kChannels / kPlanes;
#include "common/window.glsl"
#include "common/writer.glsl"
#define CONSTANTS vec4 mean, deviation, factor; float prescale, probe;
#include "image/strips.glsl"
#include "image/scaling.glsl"

uint words[32];

float result_at(int at) {
  // A byte becomes the last bits of 2^23: a conversion would run at a fraction of the rate.
  precise float byte = uintBitsToFloat(BYTE(words, at) | 0x4B000000) - 8388608.0;
  return scale(kItem == 4 ? uintBitsToFloat(words[at]) : byte, at % kChannels);
}

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, kPixels * kWarp);
  const int pixels = strip.exists ? nearby(min(job.x.width - strip.left, kPixels * kWarp)) : 0;
  const int pixel = kChannels * kItem;
  load(words, row_of(job.x, strip.image, strip.top) + (strip.left + kPixels * LANE) * pixel, 0,
       (pixels - kPixels * LANE) * pixel);
  const Address to = row_of(job.y, strip.image, strip.top) + strip.left * job.pixel_step;
  UNROLLED(plane, kPlanes) {
    uint run[16];
    UNROLLED(k, kRunWords) {
      if (kResult == 4) {
        run[k] = floatBitsToUint(result_at(k * kPlanes + plane));
      } else {
        run[k] = pack_results(result_at(2 * k * kPlanes + plane),
                              result_at((2 * k + 1) * kPlanes + plane));
      }
    }
    write_run(to + plane * job.channel_step, run, pixels * (4 * kRunWords / kPixels));
  }
}
