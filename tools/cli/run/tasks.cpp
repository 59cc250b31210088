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

constexpr std::array<const char*, 13> kExtensions{".jpg",  ".jpeg", ".jpe", ".jfif", ".png",
                                                  ".webp", ".gif",  ".bmp", ".tif",  ".tiff",
                                                  ".avif", ".npy",  nullptr};

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path) / ""); }

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path way = path.lexically_relative(folder);
  return !way.empty() && *way.begin() != "..";
}

void note_unreadable(void* tasks, const char* message) {
  report("error", message);
  static_cast<Tasks*>(tasks)->is_complete = false;
}

// For each input that is a folder, as much of the end of its path as keeps it apart from the
// others.
std::vector<fs::path> names_below_output(const std::vector<std::string>& inputs) {
  struct Folder {
    size_t input;
    fs::path rest, name;
  };
  std::vector<Folder> folders;
  for (size_t at = 0; at < inputs.size() && inputs.size() > 1; ++at) {
    if (std::error_code missing; fs::is_directory(inputs[at], missing)) {
      const fs::path whole = fs::canonical(inputs[at]);
      folders.push_back({at, whole.parent_path(), whole.filename()});
    }
  }
  for (bool has_grown = true; has_grown;) {
    std::unordered_map<std::string, std::unordered_set<std::string>> claims;  // by first part
    const auto rivals_of = [&](const Folder& folder) -> auto& {
      return claims[folder.name.empty() ? "" : lower(*folder.name.begin())];
    };
    const auto top_of = [](const Folder& folder) {
      return folder.rest / (folder.name.empty() ? fs::path() : *folder.name.begin());
    };
    for (const Folder& folder : folders) rivals_of(folder).insert(top_of(folder));
    has_grown = false;
    for (Folder& folder : folders) {
      if (rivals_of(folder).size() == 1 || !folder.rest.has_filename()) continue;
      folder.name = folder.rest.filename() / folder.name;
      folder.rest = folder.rest.parent_path();
      has_grown = true;
    }
  }
  std::vector<fs::path> names(inputs.size());
  for (const Folder& folder : folders) names[folder.input] = folder.name;
  return names;
}

// Nothing tells an earlier run's results from the user's originals, so neither may be in the way.
void add_folder(Tasks& tasks, const std::string& folder, const fs::path& below,
                const fs::path& output) {
  const fs::path top = resolved(folder);
  const fs::path target = resolved(output / below);
  const fs::path way_to_target = target.lexically_relative(top);
  if (way_to_target == ".")
    misuse(folder, " is both an input and the output folder; give -o another");
  const od_folder_options options{
      sizeof(od_folder_options), kExtensions.data(), nullptr, note_unreadable, &tasks,
      OD_FOLDER_UNLABELLED};
  const Source files = Source::folder(folder, options);
  for (int64_t at = 0; at < files.size(); ++at) {
    const fs::path path = files.file(at).path;
    const fs::path name = path.lexically_relative(folder);
    if (lies_in(target, top) && lies_in(name, way_to_target)) {
      misuse("the output folder holds inputs, such as ", path.native(),
             "; give -o another, or empty it");
    }
    tasks.list.push_back({path, below / name});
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

Tasks list_tasks(const std::vector<std::string>& inputs, const fs::path& output) {
  Tasks tasks;
  const std::vector<fs::path> names = names_below_output(inputs);
  for (size_t at = 0; at < inputs.size(); ++at) {
    const std::string& input = inputs[at];
    std::error_code missing;
    if (fs::is_directory(input, missing)) {
      try {
        add_folder(tasks, input, names[at], output);
      } catch (const Error& error) {
        if (error.code() == OD_ERROR_MEMORY || inputs.size() == 1) throw;
        error.code() == OD_ERROR_NOT_FOUND ? report("warning", error.what())
                                           : note_unreadable(&tasks, error.what());
      }
    } else if (input == "-" || input.ends_with('/') || input.empty()) {
      if (input != "-") fail_io("read", input, missing ? missing.value() : ENOTDIR);
      misuse("standard input has no name for an output folder; give -o a file");
    } else {
      tasks.list.push_back({input, fs::path(input).filename()});
    }
  }
  make_stems(tasks.list);
  return tasks;
}

}  // namespace od::cli
