#include "core/ops.hpp"

OD_PLUGIN("core", OPDOCK_VERSION, od::core::copy_op(), od::core::transpose_op(),
          od::core::stack_op(), od::core::cast_op(), od::core::add_op(), od::core::multiply_op(),
          od::core::formula_op());
