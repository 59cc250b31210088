// Copies the words of its table to device memory.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(push_constant) uniform Constants {
  HEADER;
  Address to;
  uint64_t words;
};

void main() {
  const uint64_t word = uint64_t(GROUP) * kThreads + THREAD;
  if (word < words) Words(to + 4 * word).at[0] = WordsIn(packUint2x32(table) + 4 * word).at[0];
}
