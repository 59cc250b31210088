#include "random/ops.hpp"

OD_PLUGIN("random", OPDOCK_VERSION, od::random::coin_op(), od::random::crop_box_op(),
          od::random::erase_box_op(), od::random::iou_crop_op(), od::random::uniform_op(),
          od::random::normal_op(), od::random::beta_op(), od::random::choice_op(),
          od::random::permutation_op());
