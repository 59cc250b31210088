#include "check/worker.hpp"

#include <list>

#include "check/reference.hpp"
#include "check/tests.hpp"

namespace od::cli {
namespace {

// ---- In the child. A request's first part names it, and an answer's is a status. ----

std::list<Plugin>& loaded_plugins() {
  static std::list<Plugin> plugins;
  return plugins;
}

Message list_cases(const std::vector<Case>& cases) {
  Message parts;
  for (const Case& each : cases) parts.insert(parts.end(), {each.inputs(), each.attrs});
  return parts;
}

Message list_variants(const std::vector<Variant>& variants) {
  Message parts;
  for (const auto& [spec, change, novelty] : variants) {
    parts.insert(parts.end(), {spec.inputs(), spec.attrs, text(static_cast<int>(change)), novelty});
  }
  return parts;
}

Message list_operators() {
  Message parts;
  for (const Operator& op : operators()) {
    if (is_reference_plugin(op.plugin().name)) continue;
    std::string types;
    for (const od_kernel_desc* kernel : Items(op.desc().kernels))
      types += text(kernel->device_type, " ");
    std::string shapeless;
    for (const od_arg_desc* output : Items(op.desc().outputs)) {
      if (output->like == nullptr && output->shape == nullptr && op.desc().shapes == nullptr &&
          shapeless.empty())
        shapeless = output->name;
    }
    parts.insert(parts.end(), {op.desc().name, op.plugin().name, types, shapeless,
                               text(op.desc().backward != nullptr)});
  }
  return parts;
}

// With the reason why each is not used unless it is named, if any.
Message list_devices() {
  Message parts;
  for (const od_device_info* info : devices()) {
    const std::string name = info->name;
    std::string reason = info->unavailable != nullptr ? info->unavailable : "";
    if (DLDevice first{};
        reason.empty() && od_device_find(name.substr(0, name.find(':')).c_str(), &first) != OD_OK) {
      reason = od_error_message();
    }
    parts.insert(parts.end(), {name, text(static_cast<int>(info->device.device_type)), reason});
  }
  return parts;
}

Message answer_about(const Operator& op, const Message& request) {
  const std::string& verb = request[0];
  if (verb == "guesses") return list_cases(guesses_for(op.desc()));
  if (verb == "examples") {
    Message parts;
    for (const od_example_desc* each : Items(op.desc().examples))
      parts.insert(parts.end(), {each->inputs, each->attrs});
    return parts;
  }
  const Case spec = Case::parse(request[2], request[3]);
  if (verb == "variants") return list_variants(variants_of(op.desc(), spec));
  const Verdict verdict =
      run_test(static_cast<Test>(std::stoi(request[4])), op, od::find_device(request[5]), spec,
               std::stoull(request[6]), static_cast<Effort>(std::stoi(request[7])));
  return {text(static_cast<int>(verdict.kind)), verdict.message, verdict.kernel,
          text(verdict.spoils_process), verdict.data_error};
}

Message answer(const Message& request) {
  const std::string& verb = request[0];
  std::list<Plugin>& loaded = loaded_plugins();
  if (verb == "load") {
    check(od_init());
    for (const std::string& file : std::span(request).subspan(1)) loaded.emplace_back(file);
    return {};
  }
  if (verb == "reference") {
    load_reference(request[1]);
    return {};
  }
  if (verb == "unload") {
    while (!loaded.empty()) loaded.pop_back();
    return {};
  }
  if (verb == "last") return {loaded.back().info().name};
  if (verb == "operators") return list_operators();
  if (verb == "devices") return list_devices();
  if (verb == "start") {
    const DLDevice device = od::find_device(request[1]);
    Stream(device).synchronize();
    return {name_of(device)};
  }
  return answer_about(Operator(request[1]), request);
}

Message serve(const Message& request) {
  try {
    Message parts = answer(request);
    parts.insert(parts.begin(), text(int{OD_OK}));
    return parts;
  } catch (const Error& error) {
    return {text(error.code()), error.what()};
  }
}

// ---- In the parent ----

// Throws the error that an answer holds.
Message contents_of(Message answer) {
  if (const od_status status = std::stoi(answer.at(0)); status != OD_OK)
    throw Error(status, answer.at(1));
  answer.erase(answer.begin());
  return answer;
}

std::vector<Case> read_cases(const Message& parts) {
  std::vector<Case> cases;
  for (size_t at = 0; at + 1 < parts.size(); at += 2)
    cases.push_back(Case::parse(parts[at], parts[at + 1]));
  return cases;
}

}  // namespace

Child& Worker::start() {
  Child& child = child_.emplace(serve);
  started_device_.clear();
  Message load{"load"};
  load.insert(load.end(), files_.begin(), files_.end());
  contents_of(child.ask(load, kStartFactor * seconds_));
  if (has_reference()) contents_of(child.ask({"reference", reference_}, kStartFactor * seconds_));
  return child;
}

Message Worker::ask(const Message& request, double seconds) {
  try {
    return contents_of((child_ ? *child_ : start()).ask(request, seconds));
  } catch (...) {
    child_.reset();
    throw;
  }
}

std::vector<OpEntry> Worker::operators() {
  const Message parts = ask({"operators"});
  std::vector<OpEntry> all;
  for (size_t at = 0; at + 4 < parts.size(); at += 5) {
    OpEntry& entry = all.emplace_back(
        OpEntry{parts[at], parts[at + 1], {}, parts[at + 3], parts[at + 4] == "true"});
    for (const std::string_view type : split(parts[at + 2], " "))
      entry.device_types.push_back(std::stoi(std::string(type)));
  }
  return all;
}

std::string Worker::last_plugin() { return ask({"last"}).at(0); }

std::vector<DeviceEntry> Worker::devices() {
  const Message parts = ask({"devices"});
  std::vector<DeviceEntry> all;
  for (size_t at = 0; at + 2 < parts.size(); at += 3)
    all.push_back({parts[at], std::stoi(parts[at + 1]), parts[at + 2]});
  return all;
}

void Worker::find_operator(const std::string& op) { examples(op); }

std::string Worker::find_device(const std::string& name) { return ask({"start", name}).at(0); }

std::vector<std::array<std::string, 2>> Worker::examples(const std::string& op) {
  const Message parts = ask({"examples", op});
  std::vector<std::array<std::string, 2>> all;
  for (size_t at = 0; at + 1 < parts.size(); at += 2) all.push_back({parts[at], parts[at + 1]});
  return all;
}

std::vector<Case> Worker::guesses(const std::string& op) {
  return read_cases(ask({"guesses", op}));
}

std::vector<Variant> Worker::variants(const std::string& op, const Case& base) {
  const Message parts = ask({"variants", op, base.inputs(), base.attrs});
  std::vector<Variant> all;
  for (size_t at = 0; at + 3 < parts.size(); at += 4) {
    all.push_back({Case::parse(parts[at], parts[at + 1]),
                   static_cast<Change>(std::stoi(parts[at + 2])), parts[at + 3]});
  }
  return all;
}

Verdict Worker::test(Test test, const std::string& op, const std::string& device, const Case& spec,
                     uint64_t seed, Effort effort, double seconds) {
  if (!child_ || started_device_ != device) started_device_ = find_device(device);
  Verdict verdict;
  try {
    const Message parts = ask({"test", op, spec.inputs(), spec.attrs, text(static_cast<int>(test)),
                               device, text(seed), text(static_cast<int>(effort))},
                              seconds > 0 ? std::min(seconds, seconds_) : seconds_);
    verdict = {static_cast<Kind>(std::stoi(parts.at(0))), parts.at(1), parts.at(2),
               parts.at(3) == "true", parts.at(4)};
  } catch (const Verdict& lost) {
    verdict = lost;
  }
  // A stray write may have reached beyond the guards.
  const bool has_strayed = verdict.kind == Kind::kWritesOutside && device == "cpu";
  if (verdict.spoils_process || has_strayed) child_.reset();
  return verdict;
}

void Worker::finish() {
  if (child_) ask({"unload"});
  child_.reset();
}

}  // namespace od::cli
