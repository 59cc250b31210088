// A ragged batch in one dispatch, as vulkan::JobList makes it. Declare first a struct Job, whose
// first member is `uint first_warp`, and as CONSTANTS any push constants of the shader's own.
#ifndef CONSTANTS
#define CONSTANTS
#endif

layout(push_constant) uniform Constants {
  HEADER;
  uvec4 job_count;  // in x
  CONSTANTS
};

layout(buffer_reference, buffer_reference_align = 8) restrict readonly buffer Jobs { Job at[]; };

// The workgroup's job.
Job find_job() {
  uint first = 0;
  for (uint left = job_count.x; left > 1; left -= left / 2) {
    if (Jobs(table).at[first + left / 2].first_warp <= GROUP * kWarps) first += left / 2;
  }
  return Jobs(table).at[first];
}

// Which of its job's warps this is. The last workgroup may have more than the job asked for.
uint warp_in(Job job) { return GROUP * kWarps + WARP - job.first_warp; }
