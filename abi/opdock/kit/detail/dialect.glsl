// GLSL's side of dialect.hpp and kernel.cuh. The other files here compile as CUDA too.
#include "opdock/kit/detail/language.glsl"

layout(constant_id = 0) const int kStage = 0;
layout(constant_id = 1) const int kItem = 1;
layout(constant_id = 2) const int kChannels = 3;

layout(push_constant) uniform Constants {
  HEADER;
  uint jobs_at, jobs, groups, zero;
};

#define KERNEL_BEGIN
#define KERNEL_END
#define VARIANTS(test)

#include "opdock/kit/detail/arithmetic.kit"
#include "opdock/kit/detail/job.kit"
#include "opdock/kit/detail/neighbours.kit"
#include "opdock/kit/detail/summary.kit"

layout(buffer_reference, buffer_reference_align = 8) restrict readonly buffer Jobs { Job at[]; };

Address tables() { return packUint2x32(table); }
uint table_word(uint offset) { return load_word(tables() + offset); }
uint opaque_zero() { return zero; }
uint last_group() { return groups - 1; }
uint job_count() { return jobs; }
Job job_at(uint index) { return Jobs(tables() + jobs_at).at[index]; }
uint first_group_of(uint index) { return Jobs(tables() + jobs_at).at[index].first_group; }

// These need the operator's Params, and the kernel's kTileWords.
#define DECLARE_MEMORY \
  layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer ParamsIn { \
    Params value; \
  }; \
  Params params_at(uint offset) { return ParamsIn(tables() + offset).value; } \
  DECLARE_TILE
