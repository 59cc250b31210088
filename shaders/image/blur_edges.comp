// The elements at the ends of the rows, which blur_packed gets wrong. A lane makes one: they are
// counted through an image, row by row.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common/memory.glsl"

layout(constant_id = 1) const int kRadius = 2;

#define CONSTANTS float taps[16]; uint border;  // from the edge to the centre
#include "image/strips.glsl"
#include "image/border.glsl"

uint weight_of(int tap) { return uint(taps[min(tap, 2 * kRadius - tap)]); }

void main() {
  const Job job = find_job();
  const Strip strip = strip_of(job, kWarp);
  const uint channels = uint(job.x.channels), each = 2 * kRadius * channels;
  const uint number = uint(strip.left) + LANE, own = number % each;
  const int64_t y = number / each;
  if (!strip.exists || y >= job.x.height) return;
  const int64_t pixel = edge_element(own / channels, kRadius, job.x.width);

  int64_t columns[9];
  uint across[9];
  UNROLLED(tap, 2 * kRadius + 1) {
    const int64_t column = beyond(pixel + tap - kRadius, job.x.width, border);
    columns[tap] = max(column, 0l) * channels + own % channels;
    across[tap] = column < 0 ? 0 : weight_of(tap);
  }
  uint total = 32768;
  for (int line = 0; line <= 2 * kRadius; ++line) {
    const int64_t source = beyond(y + line - kRadius, job.x.height, border);
    const Address row = row_of(job.x, strip.image, max(source, 0l));
    uint sum = 0;
    UNROLLED(tap, 2 * kRadius + 1) sum += across[tap] * load_unit(row + columns[tap], 1).x;
    if (source >= 0) total += sum * weight_of(line);
  }
  store_unit(row_of(job.y, strip.image, y) + pixel * channels + own % channels, 1,
             uvec4(total >> 16));
}
