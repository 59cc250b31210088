#include "codec/ops.hpp"

OD_PLUGIN("codec", OPDOCK_VERSION, od::codec::decode_op(), od::codec::encode_op());
