// Loads plugin files into the registry.
#pragma once

#include <string>

#include "registry/plugin.hpp"

namespace od::rt {

// Counts one load; Registry::withdraw undoes it.
Plugin& load_plugin(const std::string& path, const od_host& host);

enum class OnFailure : uint8_t { kLog, kThrow };

// Loads the first-party plugins and those of OPDOCK_PLUGIN_PATH, the first time that it is called.
void load_default_plugins(const od_host& host, OnFailure on_failure);

}  // namespace od::rt
