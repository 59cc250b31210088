#pragma once

#include <opdock/plugin.hpp>

namespace od {

inline void check_image_rank(View x, const char* input) {
  if (x.rank() >= 2 && x.rank() <= 4) return;
  const bool may_be_file = x.rank() == 1 && bit_of(x.dtype()) == OD_UINT8;
  fail(OD_ERROR_VALUE, "input '", input, "' has rank ", x.rank(), " (shape ", shape_text(x.shape()),
       "); expected an image: HW, HWC or NHWC",
       may_be_file ? ". A file's bytes need codec.decode first, or decode=True in from_transform"
                   : "");
}

}  // namespace od
