#include "image/ops.hpp"

OD_PLUGIN("image", OPDOCK_VERSION, od::image::gray_op(), od::image::sobel_op());
