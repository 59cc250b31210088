// Sizes, and the boxes and flags that a call gives for each of its images.
#pragma once

#include "common/box.hpp"
#include "image/images.hpp"

namespace od::image {

// The most pixels that a size may ask for.
constexpr int64_t kMostPixels = int64_t{1} << 30;

// The attribute 'size'. check_size throws where its sides are too long together.
Attr size_attr(const char* doc);
void check_size(Dims size);

constexpr Arg kBoxArg{.doc = "Top, left, height and width. For NHWC, also one box for each image.",
                      .dtypes = kBoxDtypes,
                      .flags = OD_ARG_HOST | OD_ARG_OPTIONAL};
constexpr Arg kFlagArg{.doc = "Whether to flip. For NHWC, also one flag for each image.",
                       .dtypes = OD_BOOL,
                       .flags = OD_ARG_HOST | OD_ARG_OPTIONAL};

// Throws unless they have shapes that go with `x`. Either may be left out.
void check_box_and_flag(View x, View box, View flag);

// The box of one image of `x`, or all of the image without one. Throws unless it lies inside.
Box box_of(const Images& x, View box, int64_t image);

// The images of `x` within the box.
Images within(const Images& x, int64_t item, const Box& box);

// Images that are treated alike: a sample, or one image of it where each has its own box or flag.
struct Region {
  Images x;  // within its box
  Target y;
  bool flag;
};

struct RegionSources {
  int box = -1, flag = -1;  // which inputs they are, if any
  bool default_flag = false;
  bool is_planar = false;  // the output
};

// Those of a whole call, in scratch memory. An empty output has none.
std::span<Region> regions_of(Call call, const RegionSources& sources);

// Calls visit(region) on the CPU's threads. They are the images of one sample.
template <class Visit>
void each_region(Call call, std::span<const Region> regions, const Visit& visit) {
  if (regions.empty()) return;
  const Target& y = regions.front().y;
  call.parallel_for(std::ssize(regions), grain_for(y.height * y.row_elements()),
                    [&](int64_t begin, int64_t end) {
                      for (; begin < end; ++begin) visit(regions[begin]);
                    });
}

}  // namespace od::image
