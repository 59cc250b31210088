#include "run/command.hpp"

#include <cctype>
#include <set>

#include "failure.hpp"
#include "files/names.hpp"
#include "run/chain.hpp"
#include "run/folder.hpp"
#include "run/originals.hpp"
#include "trace.hpp"

namespace od::cli {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& name) {
  std::error_code missing;
  return name != "-" && (name.ends_with('/') || fs::is_directory(name, missing));
}

// Without quotes around a chain, its attributes arrive as files.
void refuse_stray_attributes(const RunArguments& arguments) {
  const auto is_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  for (const std::string& input : arguments.inputs) {
    const auto end = std::ranges::find_if_not(input, is_letter);
    std::error_code missing;
    if (end == input.begin() || end == input.end() || *end != '=' ||
        input.find('/') != std::string::npos || fs::exists(fs::symlink_status(input, missing)))
      continue;
    misuse("there is no file ", input, "; if it is an attribute, put the chain in quotes: \"",
           arguments.program, " ", input, "\"");
  }
}

bool runs_into_folder(const RunArguments& arguments) {
  const std::vector<std::string>& outputs = arguments.outputs;
  const bool names_file = outputs.size() == 1 && tells_format(outputs[0]);
  const auto folder = std::ranges::find_if(arguments.inputs, is_folder);
  const bool has_folder = folder != arguments.inputs.end();
  if (names_file && has_folder)
    misuse(*folder, " is a folder, so -o must be one too; ", outputs[0], " names a file");
  if (names_file || (!has_folder && (outputs.size() != 1 || !is_folder(outputs[0])))) {
    if (arguments.format)
      misuse("--format applies only to an output folder; a file's name sets its format");
    return false;
  }
  if (outputs.size() != 1 || outputs[0] == "-" || outputs[0].empty())
    misuse("a folder of inputs needs one -o, which is a folder");
  if (arguments.inputs.empty()) misuse("the command names no files or folders to run on");
  return true;
}

std::optional<Destination> find_trace(const RunArguments& arguments,
                                      std::vector<std::string> files) {
  if (!arguments.trace) return std::nullopt;
  Destination trace = Destination::find(*arguments.trace);
  files.insert(files.end(), arguments.outputs.begin(), arguments.outputs.end());
  files.push_back(arguments.program);
  for (const std::string& file : files) {
    std::error_code ignored;
    if (fs::weakly_canonical(fs::absolute(file, ignored), ignored) == trace.path && !ignored) {
      misuse("--trace names ", file, ", which the command reads or writes");
    }
  }
  return trace;
}

void run_files(const RunArguments& arguments, const Program& program, Reader& reader,
               Encoder& encoder) {
  encoder.check(arguments.outputs);
  const std::optional<Destination> trace = find_trace(arguments, arguments.inputs);
  std::vector<Destination> destinations;
  std::set<fs::path> paths;
  for (const std::string& name : arguments.outputs) {
    const Destination& found = destinations.emplace_back(Destination::find(name));
    if (found.kind == Destination::Kind::kFile && !paths.insert(found.path).second) {
      misuse(name, ": two outputs would be written to this file");
    }
    if (found.kind == Destination::Kind::kStandardOutput &&
        (arguments.explain || (trace && trace->kind == found.kind))) {
      misuse(arguments.explain ? "--explain" : "--trace",
             " prints to standard output too, and would damage the result; give -o a file");
    }
  }
  traced(trace, [&] {
    std::vector<Tensor> results = reader.run(arguments.inputs);
    std::vector<OutputFile> files;
    for (size_t at = 0; at < results.size(); ++at) {
      files.push_back(
          encoder.encode(program.outputs[at], arguments.outputs[at], std::move(results[at])));
      files.back().destination = destinations[at];
    }
    protect_originals(arguments.inputs, program, reader, files);
    write_together(files);
  });
}

void run_folder(const RunArguments& arguments, const Program& program, Reader& reader,
                Encoder& encoder) {
  check_folder_run(arguments, program, encoder);
  const Tasks listed = list_tasks(arguments.inputs, arguments.outputs[0]);
  const std::vector<Task>& tasks = listed.list;
  std::vector<std::string> inputs(arguments.trace ? tasks.size() : 0);
  for (size_t at = 0; at < inputs.size(); ++at) inputs[at] = tasks[at].input;
  bool has_succeeded = false;
  traced(find_trace(arguments, inputs),
         [&] { has_succeeded = run_tasks(arguments, tasks, program, reader, encoder); });
  if (!has_succeeded || !listed.is_complete) throw ReportedFailure();
}

}  // namespace

void run_program(const RunArguments& arguments) {
  from_command_line([&] { check(od_set_num_threads(arguments.threads)); });
  const DLDevice device = from_command_line([&] { return find_device(arguments.device); });
  if (!names_graph(arguments.program)) refuse_stray_attributes(arguments);
  const bool into_folder = runs_into_folder(arguments);
  Counts files = into_folder ? Counts{1, std::nullopt, true}
                             : Counts{arguments.inputs.size(), arguments.outputs.size()};
  if (arguments.preview > 0) {
    if (into_folder || arguments.outputs.size() != 1) misuse("--preview takes one file after -o");
    files.outputs.reset();
  }
  Program program = names_graph(arguments.program) ? load_program(arguments.program, device, files)
                                                   : plan_chain(arguments.program, device, files);
  if (arguments.preview > 0) {
    if (program.batch_size != 1) misuse("--preview takes the files of one sample");
    program.outputs = {{0, 0, false, false}};
    program.is_preview = true;
  }
  const Runner runner(arguments);
  const auto is_shallow = [](const std::string& name) {
    return std::ranges::count(std::array{".jpg", ".jpeg", ".webp"}, lower_suffix(name)) != 0;
  };
  Reader reader(runner, program, arguments.decode,
                std::ranges::none_of(arguments.outputs, is_shallow) &&
                    !is_shallow("." + arguments.format.value_or("")));
  Encoder encoder(runner, program, arguments.encode);
  (into_folder ? run_folder : run_files)(arguments, program, reader, encoder);
}

}  // namespace od::cli
