// Checks names, and helps with misspelt ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace od::rt {

// Letters, digits and '_', not starting with a digit.
bool is_identifier(std::string_view name);

// Of ASCII's letters.
std::string lower(std::string name);

// "'a', 'b' or 'c'".
std::string quoted_list(const std::vector<std::string_view>& names);

// "did you mean 'a'?", or the valid names where none is close: all, or the nearest of a long list.
std::string suggest(std::string_view given, std::vector<std::string_view> valid);

}  // namespace od::rt
