// The kernel for a GPU. The device decodes the files that it can, and the host the rest.
#pragma once

#include "codec/decode/file.hpp"

namespace od::codec {

void decode_batch(Call call, Mode mode, bool orient);

}  // namespace od::codec
