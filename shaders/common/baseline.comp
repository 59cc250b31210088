// Never run: it has the optional features that all the kernels of `core` and `image` may use.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "opdock/kit/memory.glsl"

layout(push_constant) uniform Constants {
  Address at;
};

void main() { Bytes(at + 2).at[0] = uint8_t(uint(Halves(at).at[0])); }
