#pragma once

#include <opdock/plugin.hpp>

namespace od::random {

Op coin_op();
Op crop_box_op();
Op erase_box_op();
Op iou_crop_op();
Op uniform_op();
Op normal_op();
Op beta_op();
Op choice_op();
Op permutation_op();

}  // namespace od::random
