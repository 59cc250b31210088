#pragma once

#include <opdock/plugin.hpp>

namespace od::image {

Op gray_op();
Op sobel_op();

}  // namespace od::image
