#pragma once

#include <opdock/plugin.hpp>

namespace od::image {

Op sobel_op();
Op gaussian_blur_op();
Op crop_op();
Op flip_op();
Op pad_op();
Op window_op();
Op channels_op();
Op collate_op();
Op patches_op();
Op masks_in_op();
Op masks_out_op();
Op resize_op();
Op normalize_op();
Op resize_normalize_op();

}  // namespace od::image
