// The files that a run into a folder takes, and a name there for each that no other has.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace od::cli {

struct Task {
  std::string input;
  std::filesystem::path stem;  // below the output folder, and without a suffix
};

struct Tasks {
  std::vector<Task> list;
  bool is_complete = true;  // false where a folder could not be read, which has been reported
};

// `inputs` are files and folders. Throws UsageError if the output folder is one of them, or holds
// their files.
Tasks list_tasks(const std::vector<std::string>& inputs, const std::filesystem::path& output);

}  // namespace od::cli
