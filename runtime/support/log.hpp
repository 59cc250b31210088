#pragma once

#include <cstdint>

namespace od::rt {

using LogCallback = void (*)(void* data, int32_t level, const char* message);

void set_log(LogCallback callback, void* data) noexcept;
void log(int32_t level, const char* message) noexcept;

}  // namespace od::rt
