#include <opdock/kit.hpp>

#include "image/ops.hpp"

using namespace od::image;

OD_KIT_PLUGIN("image", OPDOCK_VERSION, sobel_op(), gaussian_blur_op(), crop_op(), flip_op(),
              pad_op(), window_op(), channels_op(), collate_op(), patches_op(), masks_in_op(),
              masks_out_op(), resize_op(), normalize_op(), resize_normalize_op());
