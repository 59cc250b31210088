#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"
#include "opdock/kit/half.glsl"

const int kForward = 0, kBackward = 1, kSumBands = 2, kJoinBands = 3;
const uint kBand = 64;
layout(constant_id = 0) const int kStage = kForward;
layout(constant_id = 1) const int kItem = 4;
layout(constant_id = 2) const bool kIsBrain = false;

layout(push_constant) uniform Constants {
  HEADER;
  Address x, weight, dy, y, dweight, scales, bands;
  uint rows, width;
  float eps, share;  // the second is 1 / width
};

float read(Address tensor, uint at) {
  if (kItem == 4) return uintBitsToFloat(WordsIn(tensor).at[at]);
  return widen(uint(HalvesIn(tensor).at[at]), kIsBrain);
}

void write(Address tensor, uint at, float value) {
  if (kItem == 4) Words(tensor).at[at] = floatBitsToUint(value);
  if (kItem == 2) Halves(tensor).at[at] = uint16_t(narrow(value, kIsBrain));
}

shared vec2 parts[kThreads];

vec2 mean_of(vec2 part) {
  parts[THREAD] = part;
  for (int step = kThreads / 2; step > 0; step /= 2) {
    barrier();
    if (THREAD < step) parts[THREAD] += parts[THREAD + step];
  }
  barrier();
  return parts[0] * share;
}

// A group has one row.
void map_row() {
  const uint start = GROUP * width;
  precise vec2 sums = vec2(0);
  for (uint at = THREAD; at < width; at += kThreads) {
    const float own = read(x, start + at);
    sums += vec2(own, kStage == kBackward ? read(dy, start + at) * read(weight, at) : 0) * own;
  }
  sums = mean_of(sums);
  const float scale = inversesqrt(sums.x + eps);
  if (kStage == kBackward && THREAD == 0) Words(scales).at[GROUP] = floatBitsToUint(scale);
  for (uint at = THREAD; at < width; at += kThreads) {
    const float own = read(x, start + at);
    precise float made = own * scale * read(weight, at);
    if (kStage == kBackward) {
      const float pull = read(dy, start + at) * read(weight, at);
      made = (pull * eps + (pull * sums.x - own * sums.y)) * scale * scale * scale;
    }
    write(y, start + at, made);
  }
}

// A thread has one column, of one band or of all.
void sum_column() {
  const uint index = GROUP * kThreads + THREAD, count = (rows + kBand - 1) / kBand;
  precise float sum = 0;
  if (kStage == kJoinBands && index < width) {
    for (uint band = 0; band < count; ++band) sum += uintBitsToFloat(WordsIn(bands).at[band * width + index]);
    write(dweight, index, sum);
  }
  if (kStage == kSumBands && index < count * width) {
    const uint first = index / width * kBand;
    for (uint row = first; row < min(rows, first + kBand); ++row) {
      const uint at = row * width + index % width;
      sum += read(dy, at) * read(x, at) * uintBitsToFloat(WordsIn(scales).at[row]);
    }
    Words(bands).at[index] = floatBitsToUint(sum);
  }
}

void main() {
  if (kStage <= kBackward) map_row();
  if (kStage > kBackward) sum_column();
}
