#include "run/tasks.hpp"

#include <opdock/loader.hpp>
#include <unordered_map>
#include <unordered_set>

#include "console.hpp"
#include "failure.hpp"
#include "files/names.hpp"

namespace od::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array<const char*, 7> kExtensions{".jpg", ".jpeg", ".jpe", ".jfif",
                                                 ".png", ".npy",  nullptr};

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path) / ""); }

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path way = path.lexically_relative(folder);
  return !way.empty() && *way.begin() != "..";
}

// Nothing tells an earlier run's results from the user's originals, so neither may be in the way.
void add_folder(std::vector<Task>& tasks, const std::string& folder, const fs::path& below,
                const fs::path& output) {
  const fs::path top = resolved(folder);
  const fs::path target = resolved(output / below);
  const fs::path way_to_target = target.lexically_relative(top);
  if (way_to_target == ".")
    misuse(folder, " is both an input and the output folder; give -o another");
  const Source files = Source::folder(folder, kExtensions.data(), OD_FOLDER_UNLABELLED);
  for (int64_t at = 0; at < files.size(); ++at) {
    const fs::path path = files.file(at).path;
    const fs::path name = path.lexically_relative(folder);
    if (lies_in(target, top) && lies_in(name, way_to_target)) {
      misuse("the output folder holds inputs, such as ", path.native(),
             "; give -o another, or empty it");
    }
    tasks.push_back({path, below / name});
  }
}

// Some file systems ignore case. a.jpg and a.png keep their suffixes; what is still alike is
// counted.
void make_stems(std::vector<Task>& tasks) {
  const auto bare = [](const Task& task) { return fs::path(task.stem).replace_extension(); };
  std::unordered_map<std::string, size_t> uses;
  for (const Task& task : tasks) ++uses[lower(bare(task))];
  std::unordered_set<std::string> taken;
  std::unordered_map<std::string, size_t> repeats;
  for (Task& task : tasks) {
    const std::string wanted = uses[lower(bare(task))] == 1 ? bare(task) : task.stem;
    task.stem = wanted;
    while (!taken.insert(lower(task.stem)).second)
      task.stem = text(wanted, "-", ++repeats[lower(wanted)] + 1);
  }
}

}  // namespace

std::vector<Task> list_tasks(const std::vector<std::string>& inputs, const fs::path& output) {
  std::vector<Task> tasks;
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (fs::is_directory(input, missing)) {
      try {
        add_folder(tasks, input, inputs.size() > 1 ? fs::canonical(input).filename() : "", output);
      } catch (const Error& error) {
        if (error.code() != OD_ERROR_NOT_FOUND || inputs.size() == 1) throw;
        report("warning", error.what());
      }
    } else if (input == "-" || input.ends_with('/') || input.empty()) {
      if (input != "-") fail_io("read", input, missing ? missing.value() : ENOTDIR);
      misuse("standard input has no name for an output folder; give -o a file");
    } else {
      tasks.push_back({input, fs::path(input).filename()});
    }
  }
  make_stems(tasks);
  return tasks;
}

}  // namespace od::cli
