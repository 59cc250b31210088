// The paths that a pattern such as train-{000..127}.tar stands for.
#pragma once

#include <string>
#include <vector>

namespace od::rt::tar {

// Expands each {first..last} and {one,other}, the leftmost slowest. Other braces stay as they are.
// Throws beyond a million paths, or 128 MiB of them.
std::vector<std::string> expand_braces(const std::string& pattern);

// The same, and then `*` and `?` as a shell does. The path of a file stands for itself.
std::vector<std::string> find_paths(const std::string& pattern);

}  // namespace od::rt::tar
