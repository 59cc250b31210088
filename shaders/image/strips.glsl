// Images, and the strips of them that warps take, as in strips_vulkan.hpp. Declare first, as
// JOB_MEMBERS, any more members of a job.
#ifndef JOB_MEMBERS
#define JOB_MEMBERS
#endif

struct Images {
  Address data;
  int64_t count, height, width, channels;
  int64_t image_step, row_step;
};

struct Job {
  uint first_warp;
  Divisor segments, bands;
  int rows;  // of a strip
  Images x, y;
  int64_t pixel_step, channel_step;  // of y
  JOB_MEMBERS
};
#include "common/jobs.glsl"

struct Strip {
  int64_t image, top, left;
  bool exists;  // if not, it stands for one of the first image, which is not to be written
};

Strip strip_at(Job job, uint index, int columns) {
  const int64_t left = int64_t(split(index, job.segments)) * columns;
  const int64_t top = int64_t(split(index, job.bands)) * job.rows;
  const bool exists = index < job.y.count;
  return Strip(exists ? index : 0, top, left, exists);
}

Strip strip_of(Job job, int columns) { return strip_at(job, warp_in(job), columns); }

Address row_of(Images images, int64_t image, int64_t y) {
  return images.data + image * images.image_step + y * images.row_step;
}

int64_t row_elements(Images images) { return images.width * images.channels; }
