#include "arguments.hpp"

#include <opdock/opdock.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>
#include <memory>

#include "console.hpp"
#include "failure.hpp"
#include "inspect/commands.hpp"
#include "run/command.hpp"

namespace od::cli {
namespace {

constexpr const char* kRunExamples = R"(Examples:
  opdock run "image.gray | image.sobel border=replicate" in.jpg -o out.png
  opdock run core.add a.npy b.npy -o sum.npy --device cuda)";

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
  bool uses_operators;
};

template <class Arguments>
Subcommand<Arguments> add_command(CLI::App& app, Invocation& invocation, Summary summary,
                                  void (*command)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& added = *app.add_subcommand(summary.name, summary.doc);
  add_plugin_option(added, invocation);
  added.callback([&invocation, summary, command, arguments] {
    invocation.uses_operators = summary.uses_operators;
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
  add({"devices", "List the devices, and say why a backend has none", false}, show_devices);
  add({"list", "List the plugins and their operators", true}, show_list);
  const auto info = add({"info", "Describe an operator or a plugin", true}, show_info);
  info.app
      .add_option("OP_OR_PLUGIN", info.arguments.subject,
                  "An operator's name, or a plugin's name or file")
      ->required();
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

void add_run(CLI::App& app, Invocation& invocation) {
  const auto added =
      add_command(app, invocation, {"run", "Run a chain of operators on files", true}, run_chain);
  CLI::App& run = added.app;
  RunArguments& to = added.arguments;
  const auto option = [&run](const char* name, const char* value, const char* doc,
                             const std::function<void(const std::string&)>& take) {
    return run.add_option(name)->description(doc)->type_name(value)->each(take);
  };
  run.footer(kRunExamples);
  run.add_option("CHAIN", to.chain, "Operators with their attributes, joined by '|'")->required();
  run.add_option("INPUTS", to.inputs, "JPEG, PNG or .npy files")->type_name("FILE");
  option("-o,--output", "FILE", "A .png, .jpg, .jpeg or .npy file; one for each output",
         [&to](const std::string& file) { to.outputs.push_back(file); })
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  run.add_option("--device", to.device, "Where to run: cpu (the default), cuda, cuda:1")
      ->type_name("DEVICE");
  option("--fallback", "allow|warn|error", "When only a CPU kernel takes a step (default: warn)",
         [&to](const std::string& word) { to.fallback = parse_fallback(word); });
  run.add_flag("--explain", to.explain, "Print each step's kernel, and every copy");
  option("--threads", "N", "Threads for CPU kernels (default: all cores)",
         [&to](const std::string& word) { to.threads = parse_number("--threads", word, 1); });
  option("--seed", "N", "Make random operators repeat their values",
         [&to](const std::string& word) { to.seed = parse_number<uint64_t>("--seed", word, 0); });
  run.add_option("--decode", to.decode, "codec.decode's attributes for input images")
      ->type_name("ATTRS");
  run.add_option("--encode", to.encode, "codec.encode's attributes for output images")
      ->type_name("ATTRS");
}

void add_config(CLI::App& app, Invocation& invocation) {
  const auto added = add_command(
      app, invocation, {"config", "Print the flags and folders of this installation", false},
      show_config);
  added.app.add_flag("--cflags", added.arguments.cflags, "Compiler flags, for plugins and hosts");
  added.app.add_flag("--libs", added.arguments.libs, "Linker flags, for hosts");
  added.app.add_flag("--plugin-dir", added.arguments.plugin_dir,
                     "The folder whose plugins are always loaded");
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
  add_config(app, invocation);
  const auto printing = [](const std::string& page) {
    return Invocation{false, {}, [page] { print(page); }};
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
