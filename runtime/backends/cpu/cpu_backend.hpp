#pragma once

#include "backends/backend.hpp"

namespace od::rt {

Backend& cpu_backend();

}  // namespace od::rt
