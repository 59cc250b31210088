// What every shader starts with. It needs no optional feature.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require

// Every device allows that many, and 16 KiB of shared memory.
const int kThreads = 128;
layout(local_size_x = kThreads) in;

// The start of the push constants, which the runtime fills.
#define HEADER uvec2 table; uint first_group; uint reserved
#define GROUP (first_group + gl_WorkGroupID.x)
#define THREAD int(gl_LocalInvocationID.x)

#define UNROLLED(k, count) [[unroll]] for (int k = 0; k < (count); ++k)

// A shader in which one thread writes over what another wrote first defines this as `coherent`.
#ifndef WRITTEN
#define WRITTEN
#endif

// Memory of one type: `Name(address).at[index]`, and `NameIn` for what no thread writes.
#define MEMORY(Name, type, bytes) \
  layout(buffer_reference, buffer_reference_align = bytes) WRITTEN buffer Name { \
    type at[]; \
  }; \
  layout(buffer_reference, buffer_reference_align = bytes) restrict readonly buffer Name##In { \
    type at[]; \
  }

MEMORY(Words, uint, 4);
MEMORY(Pairs, uvec2, 8);
MEMORY(Quads, uvec4, 16);

// As od::Divisor.
struct Divisor {
  uint divisor, shift, magic;
};

// Leaves the quotient in `number`, and returns the remainder.
uint split(inout uint number, Divisor by) {
  uint high, low;
  umulExtended(number, by.magic, high, low);
  const uint whole = number;
  number = (high + whole) >> by.shift;
  return whole - number * by.divisor;
}
