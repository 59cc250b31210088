#pragma once

#include <opdock/draft/side_streams.h>

namespace od::rt {

const od_side_streams_extension& side_streams_extension();

}  // namespace od::rt
