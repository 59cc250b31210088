#include "image/ops.hpp"
#include "kit/host/registry.hpp"

OD_PLUGIN("image", OPDOCK_VERSION,
          od::kit::Registration::all_and({od::image::sobel_op(), od::image::gaussian_blur_op(),
                                          od::image::crop_op(), od::image::flip_op(),
                                          od::image::pad_op(), od::image::resize_op(),
                                          od::image::normalize_op(),
                                          od::image::resize_normalize_op()}));
