#include "check/command.hpp"

#include "check/explore.hpp"
#include "check/reports.hpp"
#include "console.hpp"
#include "files/output_files.hpp"
#include "inspect/installed.hpp"
#include "inspect/vocabulary.hpp"
#include "quoting.hpp"

namespace od::cli {
namespace {

bool contains(const auto& range, const auto& item) { return std::ranges::count(range, item) != 0; }

class Check {
 public:
  explicit Check(const CheckArguments& arguments) : arguments_(arguments) {
    if (arguments.inputs && arguments.ops.size() != 1) misuse("--inputs needs one --op");
    if (!arguments.inputs && (!arguments.attrs.empty() || arguments.test != Test::kPlain)) {
      misuse("--attrs and --test need --inputs");
    }
    if (arguments.inputs) {
      replayed_ =
          from_command_line([&] { return Case::parse(*arguments.inputs, arguments.attrs); });
    }
  }

  std::vector<OpResult> run() && {
    choose_devices();
    Words files = arguments_.files.empty() ? Words{""} : arguments_.files;
    std::ranges::transform(files, files.begin(), file_of_plugin);
    std::vector<std::vector<OpEntry>> chosen;
    for (const std::string& file : files) chosen.push_back(operators_of(file));
    for (const std::string& op : arguments_.ops) {
      if (!contains(found_, op) && results_.empty()) refuse_operator(op, files.back());
    }
    for (size_t at = 0; at < files.size(); ++at) {
      for (const OpEntry& op : chosen[at]) add(files[at], check_operator(files[at], op));
    }
    return std::move(results_);
  }

 private:
  [[nodiscard]] Worker worker_for(const std::string& file) const {
    Words files = arguments_.also_loaded;
    if (!file.empty()) files.push_back(file);
    return {files, arguments_.timeout, arguments_.reference.value_or("")};
  }

  // By default the first of each kind.
  void choose_devices() {
    Worker worker({}, std::max(arguments_.timeout, kUsualTimeout));
    Words names;
    for (const std::string& name : arguments_.devices) {
      names.push_back(from_command_line([&] { return worker.find_device(name); }));
    }
    for (DeviceEntry& device : worker.devices()) {
      if (!names.empty()) device.unavailable.clear();
      const bool is_first = std::ranges::count(devices_, device.type, &DeviceEntry::type) == 0;
      if (names.empty() ? is_first : contains(names, device.name)) devices_.push_back(device);
    }
  }

  [[noreturn]] void refuse_operator(const std::string& op, const std::string& file) const {
    from_command_line([&] { worker_for(file).find_operator(op); });
    misuse("operator '", op, "' is in none of the plugins to check");
  }

  // A file that cannot be loaded is a result too, unless it cannot be read at all.
  std::vector<OpEntry> operators_of(const std::string& file) {
    Verdict failure;
    try {
      Worker worker = worker_for(file);
      std::vector<OpEntry> ops = worker.operators();
      if (!file.empty()) {
        const std::string plugin = worker.last_plugin();
        std::erase_if(ops, [&](const OpEntry& op) { return op.plugin != plugin; });
        if (ops.empty())
          add(file, {file, plugin, {{"", Status::kUnchecked, 0, 0, "it has no operators"}}});
      }
      worker.finish();
      std::erase_if(ops, [&](const OpEntry& op) {
        return !arguments_.ops.empty() && !contains(arguments_.ops, op.name);
      });
      for (const OpEntry& op : ops) found_.push_back(op.name);
      return ops;
    } catch (const Verdict& verdict) {
      failure = {verdict.kind, "as it is loaded or unloaded, " + verdict.message};
    } catch (const Error& error) {
      if (file.empty() || error.code() == OD_ERROR_NOT_FOUND || error.code() == OD_ERROR_IO) throw;
      failure = {Kind::kDescriptor, error.what()};
    }
    const std::string name = file.empty() ? join(arguments_.also_loaded) : file;
    add(file, {name, name, {{"", Status::kFailed, 0, 0, "", {{failure.kind, failure.message}}}}});
    return {};
  }

  OpResult check_operator(const std::string& file, const OpEntry& op) {
    OpResult result{op.name, op.plugin};
    Worker worker = worker_for(file);
    try {
      for (const DeviceEntry& device : devices_) {
        if (!contains(op.device_types, device.type)) continue;
        result.devices.push_back(
            device.unavailable.empty()
                ? check_on(worker, op, device)
                : DeviceResult{device.name, Status::kAbsent, 0, 0, device.unavailable});
      }
      worker.finish();
    } catch (const Verdict& verdict) {
      result.devices.push_back(
          {"",
           Status::kFailed,
           0,
           0,
           "",
           {{verdict.kind, "between or after the cases, " + verdict.message}}});
    }
    if (result.devices.empty()) {
      // With --device, an operator that is not meant for it is not a gap in the check.
      if (!arguments_.devices.empty() && arguments_.ops.empty()) return {};
      result.devices.push_back({"", Status::kAbsent, 0, 0, "it has no kernel for these devices"});
    }
    return result;
  }

  DeviceResult check_on(Worker& worker, const OpEntry& op, const DeviceEntry& device) const {
    if (!replayed_) return explore(worker, op, device, arguments_.seed);
    Judge judge(worker, op, device, arguments_.seed);
    judge.replay(arguments_.test, *replayed_);
    return std::move(judge).finish();
  }

  [[nodiscard]] std::string replay_of(const std::string& file, const OpResult& op,
                                      const DeviceResult& on, const Finding& finding) const {
    Words words{"opdock", "check"};
    const auto add_option = [&](const char* name, std::string_view value) {
      // A value of its own that starts with a dash would be taken for an option.
      words.push_back(text(name, value.starts_with('-') ? "=" : " ", for_shell(value)));
    };
    if (!file.empty()) words.push_back(for_shell(file.starts_with('-') ? "./" + file : file));
    for (const std::string& other : arguments_.also_loaded) add_option("--plugin", other);
    if (contains(found_, op.name)) add_option("--op", op.name);
    if (arguments_.reference) add_option("--reference", *arguments_.reference);
    if (!on.device.empty()) add_option("--device", on.device);
    add_option("--seed", text(arguments_.seed));
    if (arguments_.timeout != kUsualTimeout) add_option("--timeout", text(arguments_.timeout));
    if (finding.has_case && !finding.needs_history && finding.kind != Kind::kDescriptor) {
      add_option("--test", words_of(finding.test).id);
      add_option("--inputs", finding.inputs.empty() ? " " : finding.inputs);
      if (!finding.attrs.empty()) add_option("--attrs", finding.attrs);
    }
    return join(words, " ");
  }

  void add(const std::string& file, OpResult result) {
    if (result.devices.empty()) return;
    for (DeviceResult& on : result.devices) {
      for (Finding& finding : on.findings) finding.replay = replay_of(file, result, on, finding);
    }
    if (!arguments_.json) print(as_text(result));
    results_.push_back(std::move(result));
  }

  const CheckArguments& arguments_;
  std::optional<Case> replayed_;
  std::vector<DeviceEntry> devices_;
  Words found_;  // the operators to check
  std::vector<OpResult> results_;
};

}  // namespace

void run_check(const CheckArguments& arguments) {
  // No case is large enough for a device to split its dispatch, where a shader needs first_group.
  ::setenv("OPDOCK_VULKAN_SPLIT", "1", 0);
  std::optional<Destination> junit;
  if (arguments.junit) junit = Destination::find(*arguments.junit);
  std::vector<OpResult> results;
  try {
    results = Check(arguments).run();
  } catch (const Verdict& verdict) {
    fail(OD_ERROR_FAILED, "the default plugins or the devices could not start: ", verdict.message);
  }
  if (results.empty())
    fail(OD_ERROR_FAILED, "no operator has a kernel for ", join(arguments.devices));
  print(arguments.json ? as_json(results, arguments.seed) : summary_of(results));
  if (junit) write_text(*junit, as_junit(results));
  const auto is_bad = [&](const OpResult& result) {
    return result.status() > (arguments.allows_unchecked ? Status::kUnchecked : Status::kPassed);
  };
  if (std::ranges::any_of(results, is_bad)) throw ReportedFailure();
}

}  // namespace od::cli
