#pragma once

#include <opdock/plugin.hpp>

namespace od::codec {

Op decode_op();
Op encode_op();

}  // namespace od::codec
