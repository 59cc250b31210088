// The two operators of the image plugin that the demo runs, so that it need not build the others.
#include <opdock/kit.hpp>

#include "image/ops.hpp"

OD_KIT_PLUGIN("edges", OPDOCK_VERSION, od::image::sobel_op());
