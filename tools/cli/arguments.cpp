#include "arguments.hpp"

#include <opdock/opdock.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>
#include <memory>

#include "bench/command.hpp"
#include "check/command.hpp"
#include "console.hpp"
#include "failure.hpp"
#include "inspect/commands.hpp"
#include "inspect/manifest.hpp"
#include "new/command.hpp"
#include "run/command.hpp"

namespace od::cli {
namespace {

constexpr const char* kRunExamples = R"(Examples:
  opdock run "image.gray | image.sobel border=replicate" in.jpg -o out.png
  opdock run core.add a.npy b.npy -o sum.npy --device cuda
  opdock run graph.json photos/ -o out/)";

constexpr const char* kTraceDoc = "Write the calls, kernels and copies for Perfetto to show";

void add_plugin_option(CLI::App& app, Invocation& invocation) {
  app.add_option("--plugin", "Load this plugin too; may be repeated")
      ->type_name("FILE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each([&invocation](const std::string& file) { invocation.plugins.push_back(file); });
}

// A subcommand, and the arguments that its options fill in.
template <class Arguments>
struct Subcommand {
  CLI::App& app;
  Arguments& arguments;
};

struct Summary {
  const char* name;
  const char* doc;
  Loads loads;
};

template <class Arguments>
Subcommand<Arguments> add_command(CLI::App& app, Invocation& invocation, Summary summary,
                                  void (*command)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& added = *app.add_subcommand(summary.name, summary.doc);
  add_plugin_option(added, invocation);
  added.callback([&invocation, summary, command, arguments] {
    invocation.loads = summary.loads;
    if constexpr (requires { arguments->also_loaded; }) arguments->also_loaded = invocation.plugins;
    invocation.command = [command, arguments] { command(*arguments); };
  });
  return {added, *arguments};
}

void add_inspections(CLI::App& app, Invocation& invocation) {
  const auto add = [&](Summary summary, void (*command)(const InspectArguments&)) {
    const auto added = add_command(app, invocation, summary, command);
    added.app.add_flag("--json", added.arguments.json, "Print JSON");
    return added;
  };
  add({"devices", "List the devices, and say why a backend has none", Loads::kGiven}, show_devices);
  add({"list", "List the plugins and their operators", Loads::kAll}, show_list);
  const auto info = add({"info", "Describe an operator or a plugin", Loads::kAll}, show_info);
  info.app
      .add_option("OP_OR_PLUGIN", info.arguments.subject,
                  "An operator's name, or a plugin's name or file")
      ->required();
  info.app.add_flag("--no-load", info.arguments.refuses_to_load,
                    "With --json, fail on a file that has no manifest, rather than load it");
  const auto manifest = add_command(
      app, invocation, {"manifest", "Write a plugin's description into its file", Loads::kAll},
      add_manifest);
  manifest.app.add_option("PLUGIN", manifest.arguments.file, "Its file")->required();
  manifest.app.add_option("-o,--output", manifest.arguments.output, "Write a copy instead")
      ->type_name("FILE");
}

// CLI11 would take "-1" for an unsigned number, and "010" for an octal one.
template <class Number>
Number parse_number(const char* option, const std::string& word, Number least) {
  Number number{};
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < least) {
    misuse(option, " is '", word, "'; expected a whole number from ", least, " to ",
           std::numeric_limits<Number>::max());
  }
  return number;
}

int32_t parse_fallback(const std::string& word) {
  if (word == "allow") return OD_FALLBACK_ALLOW;
  if (word == "warn") return OD_FALLBACK_WARN;
  if (word == "error") return OD_FALLBACK_ERROR;
  misuse("--fallback is '", word, "'; expected allow, warn or error");
}

std::string parse_format(const std::string& word) {
  if (word == "png" || word == "jpg" || word == "jpeg" || word == "webp" || word == "npy")
    return word;
  misuse("--format is '", word, "'; expected png, jpg, webp or npy");
}

// Adds options that take one word each time.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  CLI::Option* operator()(const char* name, const char* value, const char* doc,
                          const std::function<void(const std::string&)>& take) const {
    return app_.add_option(name)->description(doc)->type_name(value)->each(take);
  }
  void operator()(const char* name, const char* value, const char* doc,
                  std::optional<std::string>& to) const {
    (*this)(name, value, doc, [&to](const std::string& word) { to = word; });
  }
  void operator()(const char* name, const char* value, const char* doc,
                  std::vector<std::string>& to) const {
    (*this)(name, value, doc, [&to](const std::string& word) {
      to.push_back(word);
    })->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

 private:
  CLI::App& app_;
};

void add_run(CLI::App& app, Invocation& invocation) {
  const auto added = add_command(
      app, invocation, {"run", "Run a chain of operators, or a saved graph, on files", Loads::kAll},
      run_program);
  CLI::App& run = added.app;
  RunArguments& to = added.arguments;
  const Options option(run);
  run.footer(kRunExamples);
  run.add_option("CHAIN_OR_GRAPH", to.program,
                 "Operators with their attributes, joined by '|'; or a graph's file")
      ->required();
  run.add_option("INPUTS", to.inputs, "Images or .npy files, or folders of them")
      ->type_name("FILE");
  option("-o,--output", "FILE", "A .png, .jpg, .webp or .npy file for each output; or a folder/",
         to.outputs);
  option("--format", "png|jpg|webp|npy",
         "Of the files in an output folder (default: one that holds the result)",
         [&to](const std::string& word) { to.format = parse_format(word); });
  run.add_option("--device", to.device, "Where to run: cpu (the default), cuda:0, vulkan:0")
      ->type_name("DEVICE");
  option("--fallback", "allow|warn|error", "When only a CPU kernel takes a step (default: warn)",
         [&to](const std::string& word) { to.fallback = parse_fallback(word); });
  run.add_flag("--explain", to.explain, "Print each step's kernel, and every copy");
  option("--threads", "N", "Threads for CPU kernels (default: all cores)",
         [&to](const std::string& word) { to.threads = parse_number("--threads", word, 1); });
  option("--seed", "N", "Make random operators repeat their values",
         [&to](const std::string& word) { to.seed = parse_number<uint64_t>("--seed", word, 0); });
  option("--preview", "N", "Draw N results for one input as a contact sheet",
         [&to](const std::string& word) { to.preview = parse_number("--preview", word, 1); });
  run.add_option("--decode", to.decode, "codec.decode's attributes for input images")
      ->type_name("ATTRS");
  run.add_option("--encode", to.encode, "codec.encode's attributes for output images")
      ->type_name("ATTRS");
  option("--trace", "FILE", kTraceDoc, to.trace);
}

Test parse_test(const std::string& word) {
  std::string names;
  for (const TestWords& test : kTestWords) {
    if (test.id == word) return static_cast<Test>(&test - kTestWords.data());
    names += text(names.empty() ? "" : ", ", test.id);
  }
  misuse("--test is '", word, "'; expected one of ", names);
}

double parse_timeout(const std::string& word) {
  double seconds = 0;
  const char* end = word.data() + word.size();
  const bool is_number = std::from_chars(word.data(), end, seconds).ptr == end;
  const bool is_in_range = seconds > 0 && seconds <= 1e6;
  if (!is_number || !is_in_range) {
    misuse("--timeout is '", word, "'; expected a number of seconds above 0");
  }
  return seconds;
}

void add_check(CLI::App& app, Invocation& invocation) {
  const auto added = add_command(
      app, invocation,
      {"check", "Look for faults in plugins, from their descriptors alone", Loads::kNothing},
      run_check);
  CheckArguments& to = added.arguments;
  const Options option(added.app);
  added.app
      .add_option("PLUGINS", to.files, "Files, or installed plugins (default: every loaded plugin)")
      ->type_name("FILE");
  option("--reference", "FILE", "Compare with its NumPy function of each operator's short name",
         to.reference);
  option("--op", "NAME", "Check only this operator; may be repeated", to.ops);
  option("--device", "DEVICE", "Check only there; may be repeated (default: one of each kind)",
         to.devices);
  option("--seed", "N", "Chooses the shapes and the data (default: 0)",
         [&to](const std::string& word) { to.seed = parse_number<uint64_t>("--seed", word, 0); });
  option("--timeout", "SECONDS", "After which a call is a hang (default: 10)",
         [&to](const std::string& word) { to.timeout = parse_timeout(word); });
  added.app.add_flag("--json", to.json, "Print JSON");
  option("--junit", "FILE", "Write JUnit XML too", to.junit);
  added.app.add_flag("--allow-unchecked", to.allows_unchecked,
                     "Succeed though no case of an operator could run");
  option("--inputs", "INPUTS", "Replay one case, such as 'uint8[4,5,3] int32[2]=0,1'", to.inputs);
  added.app.add_option("--attrs", to.attrs, "Its attributes")->type_name("ATTRS");
  option("--test", "TEST", "Its test (default: plain)",
         [&to](const std::string& word) { to.test = parse_test(word); });
}

void add_bench(CLI::App& app, Invocation& invocation) {
  const auto added = add_command(
      app, invocation,
      {"bench", "Time an operator on each device, beside a plain copy", Loads::kAll}, run_bench);
  BenchArguments& to = added.arguments;
  const Options option(added.app);
  added.app.add_option("OP", to.step, "An operator, with its attributes")->required();
  option("--shape", "SHAPE",
         "Such as 64x1080x1920x3; one for each input, or for all (default: its example's)",
         to.shapes);
  option("--dtype", "DTYPE", "Likewise", to.dtypes);
  option("--inputs", "INPUTS", "In place of both, such as 'uint8[480,640,3] int32[4]=0,0,8,8'",
         to.inputs);
  option("--batch", "N", "Time a batch of N such samples",
         [&to](const std::string& word) { to.batch = parse_number("--batch", word, 1); });
  option("--device", "DEVICE", "Time only there; may be repeated", to.devices);
  option("--threads", "N", "Threads for CPU kernels (default: all cores)",
         [&to](const std::string& word) { to.threads = parse_number("--threads", word, 1); });
  added.app.add_flag("--json", to.json, "Print JSON");
  option("--trace", "FILE", kTraceDoc, to.trace);
}

void add_new(CLI::App& app, Invocation& invocation) {
  const auto added =
      add_command(app, invocation, {"new", "Write a plugin's project", Loads::kAll}, make_project);
  added.app.add_option("NAME", added.arguments.folder, "The folder, which names the plugin")
      ->required();
  added.app.add_option("--lang", added.arguments.language, "Default: cpp")->type_name("c|cpp");
  added.app.add_flag("--cuda", added.arguments.cuda,
                     "Require CUDA, which C++ has if nvcc is found");
  added.app.add_flag("--vulkan", added.arguments.vulkan,
                     "Require Vulkan, which C++ has if glslang is found");
  added.app.add_flag("--wheel", added.arguments.wheel,
                     "Make it a Python package, which pip builds");
}

void add_config(CLI::App& app, Invocation& invocation) {
  const auto added = add_command(
      app, invocation,
      {"config", "Print the flags and folders of this installation", Loads::kGiven}, show_config);
  added.app.add_flag("--cflags", added.arguments.cflags, "Compiler flags, for plugins and hosts");
  added.app.add_flag("--libs", added.arguments.libs, "Linker flags, for hosts");
  added.app.add_flag("--lib-dir", added.arguments.lib_dir, "The folder of libopdock.so.1");
  added.app.add_flag("--include-dir", added.arguments.include_dir, "The folder of the headers");
  added.app.add_flag("--plugin-dir", added.arguments.plugin_dir,
                     "The folder whose plugins are always loaded");
  added.app.add_flag("--cmake-dir", added.arguments.cmake_dir,
                     "The folder for opdock_DIR, in CMake");
  added.app.add_flag("--pkg-config-dir", added.arguments.pkg_config_dir,
                     "The folder for PKG_CONFIG_PATH");
}

[[noreturn]] void refuse(const CLI::App& app, const std::string& problem) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (!chosen.empty()) misuse(problem, "; see 'opdock ", chosen.front()->get_name(), " --help'");
  std::string names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names += text(names.empty() ? "" : ", ", command->get_name());
  }
  misuse(problem, "; the commands are ", names, "; see 'opdock --help'");
}

}  // namespace

Invocation parse_arguments(int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app("Runs operators from plugins on any device.", "opdock");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", text("opdock ", od_version()), "Print the version and exit");
  add_plugin_option(app, invocation);
  add_inspections(app, invocation);
  add_run(app, invocation);
  add_check(app, invocation);
  add_bench(app, invocation);
  add_new(app, invocation);
  add_config(app, invocation);
  const auto printing = [](const std::string& page) {
    return Invocation{Loads::kNothing, {}, [page] { print(page); }};
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return printing(text(version.what(), "\n"));
  } catch (const CLI::CallForHelp&) {
    return printing(app.help());
  } catch (const CLI::ParseError& error) {
    refuse(app, error.what());
  }
  if (!invocation.command) refuse(app, "a command is missing");
  return invocation;
}

}  // namespace od::cli
