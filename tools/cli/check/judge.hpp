// Puts one operator's cases to the tests on one device, and keeps the smallest case of each fault.
#pragma once

#include <map>
#include <set>

#include "check/reshape.hpp"
#include "check/results.hpp"
#include "check/worker.hpp"

namespace od::cli {

// What it means when the kernel reports an error on a case.
enum class OnError : uint8_t {
  kRefusal,  // nothing: the case may well be invalid
  kGap,      // the report lists it as not run
  kShapes,   // a fault, since the case runs in another shape
  kSearch    // a fault if a dtype or a choice is the cause, and otherwise a gap
};

class Judge {
 public:
  Judge(Worker& worker, const OpEntry& op, const DeviceEntry& device, uint64_t seed)
      : worker_(worker), op_(op), device_(device), seed_(seed), result_{device.name} {}

  // Runs the plain test, or for a batch that of batches. A fault is recorded.
  Verdict try_case(const Trial& trial, OnError on_error);
  // For a case that has passed: the tests of layouts, which are quick, and those of how it is run.
  void try_layouts(const Trial& trial);
  void try_running(const Trial& trial, Effort effort);
  // Likewise, some of the tests from Test::kValues on.
  void try_values(const Trial& trial, std::initializer_list<Test> tests);
  // One test, and no smaller case is looked for.
  void replay(Test test, const Case& spec);
  // Lists the case as not run.
  void note_gap(const Case& spec, const std::string& message);

  // Nothing is to be learnt from more cases, or each would cost a new process.
  [[nodiscard]] bool is_over() const { return is_over_; }
  [[nodiscard]] double last_seconds() const { return last_seconds_; }
  [[nodiscard]] DeviceResult finish() &&;

 private:
  struct Outcome {
    Verdict verdict;
    Kind symptom;  // what the test saw, which for a trait's test is not the fault's name
  };

  Outcome attempt(Test test, const Case& spec, OnError on_error, Effort effort = Effort::kFull,
                  double seconds = 0);
  Verdict run(Test test, const Trial& trial, OnError on_error, Effort effort = Effort::kFull);
  [[nodiscard]] std::optional<Verdict> beside_cpu(const Case& spec, const Verdict& verdict);
  void record(Test test, const Trial& trial, const Outcome& outcome, OnError on_error);
  void shrink(Test test, Trial& trial, Verdict& verdict, OnError on_error);
  [[nodiscard]] bool has_found(Kind kind) const;

  Worker& worker_;
  const OpEntry& op_;
  const DeviceEntry& device_;
  uint64_t seed_;
  DeviceResult result_;
  std::set<Test> failed_tests_;
  std::map<Kind, Kind> symptoms_;  // of the faults that the tests of traits found
  std::set<Kind> plain_faults_;
  std::set<std::string> gap_reasons_;
  std::string refusal_, reference_failure_;
  bool has_judged_values_ = false;
  bool is_over_ = false;
  double last_seconds_ = 0;
};

}  // namespace od::cli
