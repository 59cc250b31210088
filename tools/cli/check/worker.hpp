// The plugins under test, in a child process that is started again whenever it is lost.
#pragma once

#include <optional>

#include "cases/derive.hpp"
#include "check/child.hpp"

namespace od::cli {

struct OpEntry {
  std::string name, plugin;
  std::vector<int32_t> device_types;  // of its kernels
  std::string shapeless_output;       // the first that has neither `like` nor a shape rule, if any
  bool has_backward = false;
};

struct DeviceEntry {
  std::string name;
  int32_t type;
  std::string unavailable;  // why it cannot be used, or empty
};

// Loading that fails throws an od::Error, and a crash or a hang outside a test throws a Verdict.
class Worker {
 public:
  Worker(std::vector<std::string> files, double seconds, std::string reference = {})
      : files_(std::move(files)), reference_(std::move(reference)), seconds_(seconds) {}

  [[nodiscard]] bool has_reference() const { return !reference_.empty(); }

  // Of every loaded plugin.
  std::vector<OpEntry> operators();
  // The name of the last file's plugin.
  std::string last_plugin();
  std::vector<DeviceEntry> devices();
  // These two throw as od_op_find and od_device_find do. The second gives the full name.
  void find_operator(const std::string& op);
  std::string find_device(const std::string& name);

  // Each as its inputs and its attributes, since an example may not parse.
  std::vector<std::array<std::string, 2>> examples(const std::string& op);
  std::vector<Case> guesses(const std::string& op);
  std::vector<Variant> variants(const std::string& op, const Case& base);

  // A limit of 0 is the usual one.
  Verdict test(Test test, const std::string& op, const std::string& device, const Case& spec,
               uint64_t seed, Effort effort = Effort::kFull, double seconds = 0);
  // The next request gets a new process.
  void restart() { child_.reset(); }
  // Unloads the files, and ends the process.
  void finish();

 private:
  Child& start();
  Message ask(const Message& request, double seconds);
  Message ask(const Message& request) { return ask(request, kStartFactor * seconds_); }

  // Loading may start Python or a driver, which takes longer than a case should.
  static constexpr double kStartFactor = 6;

  std::vector<std::string> files_;
  std::string reference_;
  double seconds_;
  std::optional<Child> child_;
  std::string started_device_;
};

}  // namespace od::cli
