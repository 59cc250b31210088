// What the resizing shaders share: the sums of arithmetic.hpp, and what becomes of them.
#include "opdock/kit/memory.glsl"

layout(constant_id = 1) const int kMath = 0;
layout(constant_id = 2) const int kChannels = 3;
layout(constant_id = 3) const int kFormat = -1;  // negative not to normalize
layout(constant_id = 4) const int kDivision = 0;
const int kFixed = 0, kRoundedOnce = 1, kFloats = 2;
const int kItem = kMath == kFloats ? 4 : 1;

// An axis has a table of vulkan_weights.hpp, at that offset from `tables`.
struct Axis {
  int64_t offset;
  int taps, outputs;
};
#define JOB_MEMBERS Axis across, down;
#define CONSTANTS vec4 mean, deviation, factor; float prescale, probe; Address tables;
#include "image/strips.glsl"
#include "image/scaling.glsl"

int first_of(Axis axis, int own) { return int(WordsIn(tables + axis.offset).at[own]); }
uint weight_of(Axis axis, int own, int tap) {
  return WordsIn(tables + axis.offset).at[(tap + 1) * axis.outputs + own];
}

// Sums, weights and values between the passes are the bits of an int, or of a float.
const uint kStart = kMath == kFixed ? 1u << 21 : 0x80000000u;

uint add(uint sum, uint weight, uint value) {
  if (kMath == kFixed) return sum + weight * value;
  // A copy keeps its bits, where a device would flush a subnormal.
  if (kMath == kFloats && sum == kStart && weight == floatBitsToUint(1.0)) return value;
  precise float total = uintBitsToFloat(sum) + uintBitsToFloat(weight) * uintBitsToFloat(value);
  return (weight << 1) != 0 ? floatBitsToUint(total) : sum;
}

uint finish(uint sum) { return kMath == kFixed ? uint(clamp(int(sum) >> 22, 0, 255)) : sum; }

uint load_value(Address at) {
  const uint bits = load_unit(at, kItem).x;
  return kMath == kRoundedOnce ? floatBitsToUint(float(bits)) : bits;
}

void store_sum(Address at, uint sum, int channel) {
  uint bits = finish(sum);
  if (kMath == kRoundedOnce) bits = uint(clamp(roundEven(uintBitsToFloat(bits)), 0.0, 255.0));
  if (kFormat < 0) {
    store_unit(at, kItem, uvec4(bits));
    return;
  }
  const float result = scale(kItem == 4 ? uintBitsToFloat(bits) : float(bits), channel);
  if (kFormat == kFloat32) {
    store_unit(at, 4, uvec4(floatBitsToUint(result)));
  } else {
    store_unit(at, 2, uvec4(pack_results(result, 0.0)));
  }
}
