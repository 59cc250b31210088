#include "run/folder.hpp"

#include <deque>
#include <future>
#include <set>

#include "console.hpp"
#include "failure.hpp"

namespace od::cli {
namespace {

namespace fs = std::filesystem;

using Identities = std::set<std::pair<dev_t, ino_t>>;

void note_identity(Identities& known, const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) known.emplace(status.st_dev, status.st_ino);
}

bool is_among(const Identities& known, const fs::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && known.contains({status.st_dev, status.st_ino});
}

// Threads make the files' content. The main thread alone writes, as TemporaryFile requires.
class FolderRun {
 public:
  FolderRun(const RunArguments& arguments, const std::vector<Task>& tasks, const Program& program,
            Reader& reader, Encoder& encoder)
      : arguments_(arguments),
        tasks_(tasks),
        program_(program),
        reader_(reader),
        encoder_(encoder),
        folder_(arguments.outputs[0]) {
    for (const Task& task : tasks) {
      note_identity(inputs_, task.input);
      // A link and its target may lie in two folders.
      std::error_code missing;
      note_identity(input_folders_, fs::absolute(task.input, missing).parent_path());
      if (fs::is_symlink(task.input, missing))
        note_identity(input_folders_, fs::canonical(task.input, missing).parent_path());
    }
  }

  bool run() {
    make_folder(folder_);
    const size_t window = arguments_.explain ? 1 : od_num_threads() + 1;
    std::deque<std::future<std::vector<OutputFile>>> running;
    size_t failures = 0;
    Progress progress;
    for (size_t done = 0; done < tasks_.size(); running.pop_front()) {
      while (running.size() < std::min(window, tasks_.size() - done)) {
        running.push_back(
            std::async(std::launch::async, &FolderRun::make, this, done + running.size()));
      }
      try {
        write(tasks_[done], running.front().get());
      } catch (const Error& error) {
        const std::string& input = tasks_[done].input;
        const bool names_input =
            std::string_view(error.what()).find(input + ": ") != std::string::npos;
        report("error", text(names_input ? "" : input + ": ", error.what()).c_str());
        ++failures;
      }
      ++done;
      progress.show(text(done, " of ", count_of(tasks_.size(), "file"),
                         failures > 0 ? text(", ", failures, " failed") : ""));
    }
    progress.finish();
    return failures == 0;
  }

 private:
  static void make_folder(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) fail_io("make the folder", folder, error.value());
  }

  std::vector<OutputFile> make(size_t index) {
    const Task& task = tasks_[index];
    // Reading a FIFO would wait for its writer.
    if (std::error_code missing; fs::is_other(task.input, missing)) {
      fail(OD_ERROR_IO, "cannot read ", task.input, ": it is not a regular file");
    }
    std::vector<Tensor> results = reader_.run({task.input}, index);
    std::vector<OutputFile> files;
    for (const Slot& slot : program_.outputs) {
      Tensor& result = results[slot.index];
      std::string name = folder_ / task.stem;
      if (results.size() > 1) name += text(".", program_.graph.desc().outputs[slot.index]->name);
      name += arguments_.format ? "." + *arguments_.format : Encoder::suffix_for(slot, result);
      files.push_back(encoder_.encode(slot, name, std::move(result)));
      files.back().destination.name = name;
    }
    return files;
  }

  // Among the inputs, nothing tells an earlier run's results from the user's other originals.
  const char* obstacle_at(const Destination& found) {
    if (found.existing && is_among(inputs_, found.name)) return " is an input";
    if (found.kind != Destination::Kind::kFile) return nullptr;
    if (written_.contains(found.path)) return " is another result";
    if (found.existing && (is_among(input_folders_, found.path.parent_path()) ||
                           is_among(input_folders_, fs::path(found.name).parent_path()))) {
      return " exists in a folder of inputs; give -o another folder, or remove that file";
    }
    written_.insert(found.path);
    return nullptr;
  }

  // A link in the folder may lead anywhere.
  void write(const Task& task, std::vector<OutputFile> files) {
    for (OutputFile& file : files) {
      Destination& found = file.destination;
      make_folder(fs::path(found.name).parent_path());
      found = Destination::find(std::string(found.name));
      if (const char* obstacle = obstacle_at(found)) {
        fail(OD_ERROR_IO, task.input, ": its result is not written, since ", found.name, obstacle);
      }
    }
    write_together(files);
  }

  const RunArguments& arguments_;
  const std::vector<Task>& tasks_;
  const Program& program_;
  Reader& reader_;
  Encoder& encoder_;
  const fs::path folder_;
  Identities inputs_, input_folders_;
  std::set<std::string> written_;
};

}  // namespace

void check_folder_run(const RunArguments& arguments, const Program& program, Encoder& encoder) {
  if (std::ranges::any_of(program.outputs, &Slot::is_per_batch)) {
    misuse("an output is one for a whole batch, so it needs files as inputs and a file for -o");
  }
  if (arguments.format) {
    encoder.check(std::vector(program.outputs.size(), "*." + *arguments.format));
  } else if (!arguments.encode.empty()) {
    misuse("with an output folder, --encode needs --format");
  }
}

bool run_tasks(const RunArguments& arguments, const std::vector<Task>& tasks,
               const Program& program, Reader& reader, Encoder& encoder) {
  return FolderRun(arguments, tasks, program, reader, encoder).run();
}

}  // namespace od::cli
