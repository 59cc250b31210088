// glslangValidator --target-env vulkan1.2 --vn kDarken darken.comp -o darken.h
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 128) in;
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t at[]; };
layout(push_constant) uniform Constants {
  uvec2 table;  // opdock fills these three
  uint first_group, reserved;
  Bytes x, y;
  uint count, percent;
};

void main() {
  const uint i = (first_group + gl_WorkGroupID.x) * 128 + gl_LocalInvocationID.x;
  if (i < count) y.at[i] = uint8_t((uint(x.at[i]) * percent + 50) / 100);
}
