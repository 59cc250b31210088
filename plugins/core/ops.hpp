#pragma once

#include <opdock/plugin.hpp>

namespace od::core {

Op copy_op();
Op transpose_op();
Op stack_op();
Op cast_op();
Op add_op();
Op multiply_op();
Op formula_op();

}  // namespace od::core
