// Plugins that Python packages ship. opdock.h says how they are found.
#pragma once

#include <map>
#include <string>

#include "registry/op.hpp"

namespace od::rt {

void add_package_folder(std::string folder);

// Each one's path, by its name. The folders are read anew, since a package may just have come.
std::map<std::string, std::string, std::less<>> installed_plugins();

// Loads the installed plugin that the name starts with, if the operator is not there yet.
Ref<Op> find_or_load_op(std::string_view name, const od_host& host);

}  // namespace od::rt
