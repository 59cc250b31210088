// A plugin's description as JSON, kept in its own file so that reading it runs no code.
#pragma once

#include <optional>
#include <string>

namespace od::cli {

struct ManifestArguments {
  std::string file;
  std::optional<std::string> output;
};

// `opdock manifest`, which does run the plugin.
void add_manifest(const ManifestArguments& arguments);

// Nothing where the file has none. Throws an od::Error for a damaged one.
std::optional<std::string> read_manifest(const std::string& file);

}  // namespace od::cli
