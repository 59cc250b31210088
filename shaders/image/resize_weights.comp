// Fills the tables of vulkan_weights.hpp: a lane takes one output. It repeats axis.hpp step for
// step, in doubles and with no fused operation.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(constant_id = 1) const bool kIsFixed = false;
layout(constant_id = 2) const bool kIsCubic = false;
layout(constant_id = 3) const bool kAntialias = false;

struct Job {
  uint first_warp;
  int inputs, outputs, taps;
  double scale, support, shrink;
  int64_t offset;
};
#define CONSTANTS Address tables;
#include "common/jobs.glsl"

Job axis;
double centre;

int inside(double position) { return int(clamp(position, 0.0lf, double(axis.inputs))); }

double filter_at(int index) {
  precise double x = abs((index - centre + 0.5lf) * axis.shrink);
  const double a = kAntialias ? -0.5lf : -0.75lf;
  precise double linear = 1 - x;
  precise double near = ((a + 2) * x - (a + 3)) * x * x + 1;
  precise double far = (((x - 5) * x + 8) * x - 4) * a;
  if (!kIsCubic) return x < 1 ? linear : 0;
  return x < 1 ? near : (x < 2 ? far : 0);
}

double upper_half(double value) {
  return packDouble2x32(unpackDouble2x32(value) & uvec2(0xF8000000, ~0u));
}

// A device's division need not round to nearest. The remainder, from products of halves, mends it.
double divide(double dividend, double divisor) {
  precise double guess = dividend / divisor;
  precise double a = upper_half(guess), b = upper_half(divisor);
  precise double rest_a = guess - a, rest_b = divisor - b;
  precise double quotient =
      guess + (dividend - a * b - a * rest_b - rest_a * b - rest_a * rest_b) / divisor;
  return quotient;
}

double weight_at(int index, double total) {
  precise double value = filter_at(index);
  if (kAntialias) return divide(value, total);
  // OpenCV repeats the pixels at the ends.
  if (index == 0) value += filter_at(-1) + filter_at(-2);
  if (index == axis.inputs - 1) value += filter_at(index + 1) + filter_at(index + 2);
  return value;
}

uint encode(double weight) {
  precise double fixed_point = (weight < 0 ? -0.5lf : 0.5lf) + weight * (1 << 22);
  return kIsFixed ? uint(int(fixed_point)) : floatBitsToUint(float(weight));
}

void main() {
  axis = find_job();
  const int own = int(warp_in(axis)) * kWarp + LANE;
  if (own >= axis.outputs) return;
  precise double middle = (own + 0.5lf) * axis.scale;
  precise double low = middle - axis.support + 0.5lf, high = middle + axis.support + 0.5lf;
  centre = middle;
  const bool stays = axis.inputs == axis.outputs;
  const int first = stays ? own : inside(low), end = stays ? own + 1 : inside(high);
  precise double total = 0;
  for (int index = first; index < end; ++index) total += filter_at(index);

  Words words = Words(tables + axis.offset);
  const int start = min(first, axis.inputs - axis.taps);
  words.at[own] = start;
  for (int tap = 0; tap < axis.taps; ++tap) {
    const int index = start + tap;
    double weight = 0;
    if (index >= first && index < end) weight = stays ? 1 : weight_at(index, total);
    words.at[(tap + 1) * axis.outputs + own] = encode(weight);
  }
}
