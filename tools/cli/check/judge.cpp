#include "check/judge.hpp"

#include <chrono>

#include "check/cause.hpp"

namespace od::cli {
namespace {

using Clock = std::chrono::steady_clock;

// The search for a smaller case ends after this long, and takes a case for a hang after a second.
constexpr auto kShrinkingTime = std::chrono::seconds(8);
constexpr double kShrinkingHangSeconds = 1;
constexpr size_t kMostGaps = 12;
constexpr std::string_view kAskForValues =
    "; if the data is the cause, give an example with values";

// Each is smaller than the trial; the smallest come first.
std::vector<Trial> smaller_than(const Trial& trial) {
  std::vector<Trial> all;
  for (size_t sample = trial.samples.size(); sample-- > 0 && trial.samples.size() > 2;) {
    auto& samples = all.emplace_back(trial).samples;
    samples.erase(samples.begin() + static_cast<int64_t>(sample));
  }
  for (size_t sample = 0; sample < trial.samples.size(); ++sample) {
    for (size_t group = 0; group < trial.samples[sample].size(); ++group) {
      const int64_t extent = trial.samples[sample][group];
      std::set<int64_t> extents{1, 2, 3, 4, 5, 7};
      for (int64_t step = extent / 2; step > 0; step /= 2) extents.insert(extent - step);
      for (const int64_t other : extents) {
        if (other < extent) all.emplace_back(trial).samples[sample][group] = other;
      }
    }
  }
  return all;
}

// Whether the two differ only where any extent should do.
bool differs_freely(const Trial& one, const Trial& other) {
  for (size_t sample = 0; sample < std::min(one.samples.size(), other.samples.size()); ++sample) {
    for (size_t group = 0; group < one.samples[sample].size(); ++group) {
      const bool is_free = group < one.is_free.size() && one.is_free[group];
      if (one.samples[sample][group] != other.samples[sample][group] && !is_free) return false;
    }
  }
  return true;
}

Finding finding_of(Test test, const Case& spec, const Verdict& verdict) {
  return {verdict.kind, verdict.message, spec.inputs(), spec.attrs, true, test};
}

}  // namespace

// An error on a device is a mismatch where the CPU's kernel takes the same data.
std::optional<Verdict> Judge::beside_cpu(const Case& spec, const Verdict& verdict) {
  const bool has_failed = verdict.kind == Kind::kError;
  if (device_.type == kDLCPU || (!has_failed && verdict.data_error.empty())) return {};
  const Verdict on_cpu = worker_.test(Test::kPlain, op_.name, "cpu", spec, seed_);
  if (on_cpu.kind != Kind::kPassed || (!has_failed && !on_cpu.data_error.empty())) return {};
  return Verdict{Kind::kMismatch, text(has_failed ? verdict.message : verdict.data_error,
                                       "; the CPU's kernel gives a result")};
}

Judge::Outcome Judge::attempt(Test test, const Case& spec, OnError on_error, Effort effort,
                              double seconds) {
  const auto start = Clock::now();
  Verdict verdict = worker_.test(test, op_.name, device_.name, spec, seed_, effort, seconds);
  last_seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
  result_.seconds += last_seconds_;
  const Kind symptom = verdict.kind;
  if (symptom == Kind::kCrash && !op_.shapeless_output.empty()) {
    verdict.message += text("; output '", op_.shapeless_output, "' has neither `like` nor a shape ",
                            "rule, so it is NULL until the kernel makes it");
  }
  if (test >= Test::kValues) {
    if (is_fault(symptom) && test != Test::kValues && test != Test::kGradient)
      verdict.message = text("with ", words_of(test).id, ", ", verdict.message);
  } else if (test != Test::kPlain) {
    const bool is_its_own =
        symptom == Kind::kException || (test == Test::kLeak && is_fault(symptom));
    if (symptom >= Kind::kError && !is_its_own) verdict.kind = words_of(test).fault;
  } else if (const std::optional<Verdict> mismatch = beside_cpu(spec, verdict)) {
    verdict = *mismatch;
  } else if (symptom == Kind::kError && on_error == OnError::kShapes && !spec.has_values()) {
    verdict.kind = Kind::kShapes;
  } else if (symptom == Kind::kError && on_error == OnError::kSearch) {
    const Kind cause = cause_of_error(worker_, op_.name, device_.name, spec, seed_);
    if (cause != Kind::kShapes) verdict.kind = cause;
  }
  return {verdict, symptom};
}

Verdict Judge::run(Test test, const Trial& trial, OnError on_error, Effort effort) {
  if (is_over_ || failed_tests_.contains(test)) return {Kind::kSkipped};
  const Outcome outcome = attempt(test, trial.spec(), on_error, effort);
  if (has_run(outcome.verdict.kind)) ++result_.checks;
  if (is_fault(outcome.verdict.kind)) record(test, trial, outcome, on_error);
  return outcome.verdict;
}

Verdict Judge::try_case(const Trial& trial, OnError on_error) {
  // The search takes many calls, and would only find more of a fault that is known.
  if (on_error == OnError::kSearch && (has_found(Kind::kDtype) || has_found(Kind::kChoice))) {
    on_error = OnError::kGap;
  }
  const Case spec = trial.spec();
  Verdict verdict = run(trial.samples.size() > 1 ? Test::kBatch : Test::kPlain, trial, on_error);
  if (has_run(verdict.kind)) {
    ++result_.cases;
  } else if (is_error(verdict.kind)) {
    refusal_ = text(verdict.message, spec.has_values() ? "" : kAskForValues);
    // Given values need not suit another shape.
    const bool is_refusal =
        on_error == OnError::kRefusal || (on_error == OnError::kShapes && spec.has_values());
    if (!is_refusal) note_gap(spec, verdict.message);
  } else if (refusal_.empty()) {
    refusal_ = verdict.message;
  }
  if (!verdict.data_error.empty()) {
    note_gap(spec, text(verdict.data_error, "; it ran on milder data than random, and an example ",
                        "with values would say what it takes"));
  }
  return verdict;
}

void Judge::try_layouts(const Trial& trial) {
  for (const Test test : {Test::kStrides, Test::kAlignment, Test::kInPlace, Test::kVariable})
    run(test, trial, OnError::kRefusal);
}

void Judge::try_running(const Trial& trial, Effort effort) {
  for (const Test test : {Test::kStream, Test::kCapture, Test::kThreads, Test::kLeak})
    run(test, trial, OnError::kRefusal, effort);
}

void Judge::try_values(const Trial& trial, std::initializer_list<Test> tests) {
  for (const Test test : tests) {
    if (trial.samples.size() > 1 || (test == Test::kGradient && !op_.has_backward)) continue;
    const Verdict verdict = run(test, trial, OnError::kRefusal);
    if (!verdict.data_error.empty()) {
      note_gap(trial.spec(), reference_failure_ = verdict.data_error);
    } else if (test != Test::kGradient && has_run(verdict.kind)) {
      has_judged_values_ = true;
    }
  }
}

void Judge::replay(Test test, const Case& spec) {
  Verdict verdict = attempt(test, spec, OnError::kRefusal).verdict;
  if (verdict.kind == Kind::kError) {
    verdict.kind = cause_of_error(worker_, op_.name, device_.name, spec, seed_);
  }
  refusal_ = verdict.message;
  if (!has_run(verdict.kind)) return;
  result_.cases = result_.checks = 1;
  if (!verdict.data_error.empty())
    note_gap(spec, verdict.data_error + (test < Test::kValues ? "; it ran on milder data" : ""));
  if (is_fault(verdict.kind)) result_.findings.push_back(finding_of(test, spec, verdict));
}

bool Judge::has_found(Kind kind) const {
  return std::ranges::count(result_.findings, kind, &Finding::kind) != 0;
}

void Judge::record(Test test, const Trial& trial, const Outcome& outcome, OnError on_error) {
  const Kind kind = outcome.verdict.kind;
  if (test != Test::kPlain) failed_tests_.insert(test);
  is_over_ =
      is_over_ || kind == Kind::kHang || (test == Test::kPlain && outcome.verdict.spoils_process);
  if (test == Test::kPlain) plain_faults_.insert(kind);
  if (has_found(kind)) return;
  if (test != Test::kPlain && outcome.symptom != kind) symptoms_[kind] = outcome.symptom;

  Trial smallest = trial;
  Verdict verdict = outcome.verdict;
  shrink(test, smallest, verdict, on_error);
  Finding& finding = result_.findings.emplace_back(finding_of(test, smallest.spec(), verdict));
  // A replay starts in a new process. A hang would cost its time limit again, and a race may miss.
  if (outcome.symptom == Kind::kHang || test == Test::kThreads) return;
  const auto shows_afresh = [&](const Trial& candidate) {
    worker_.restart();
    return attempt(test, candidate.spec(), on_error).verdict.kind == kind;
  };
  if (shows_afresh(smallest)) return;
  finding = finding_of(test, trial.spec(), outcome.verdict);
  finding.needs_history = !shows_afresh(trial);
}

void Judge::shrink(Test test, Trial& trial, Verdict& verdict, OnError on_error) {
  const auto end = Clock::now() + kShrinkingTime;
  const bool hangs = verdict.message.find("did not return within") != std::string::npos;
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = false;
    for (const Trial& smaller : smaller_than(trial)) {
      if (Clock::now() > end) break;
      const Case spec = smaller.spec();
      // A trait's test says nothing about a case that fails anyway.
      const auto passes_alone = [&](const SampleSpec& sample) {
        const Case one{{sample}, spec.attrs};
        return attempt(Test::kPlain, one, OnError::kRefusal).verdict.kind == Kind::kPassed;
      };
      if (test != Test::kPlain && !std::ranges::all_of(spec.samples, passes_alone)) continue;
      Verdict found =
          attempt(test, spec, differs_freely(smaller, trial) ? on_error : OnError::kRefusal,
                  Effort::kFull, hangs ? kShrinkingHangSeconds : 0)
              .verdict;
      if (found.kind != verdict.kind) continue;
      trial = smaller;
      verdict = std::move(found);
      has_shrunk = true;
      break;
    }
  }
}

// One case for each reason. Messages that differ only in their numbers give the same reason.
void Judge::note_gap(const Case& spec, const std::string& message) {
  std::string reason = message;
  std::erase_if(reason, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  if (spec.samples.size() > 1 || result_.gaps.size() == kMostGaps) return;
  if (gap_reasons_.insert(reason).second)
    result_.gaps.push_back({message, spec.inputs(), spec.attrs});
}

DeviceResult Judge::finish() && {
  // An overrun may reach beyond the guards, and the process may die of it.
  const bool has_overrun = plain_faults_.contains(Kind::kWritesOutside);
  // A fault that depends on the data can slip past the plain test, and show in a trait's.
  std::erase_if(result_.findings, [&](const Finding& finding) {
    const auto symptom = symptoms_.find(finding.kind);
    if (symptom == symptoms_.end()) return has_overrun && finding.kind == Kind::kCrash;
    return plain_faults_.contains(symptom->second) ||
           (has_overrun && symptom->second == Kind::kCrash);
  });
  std::erase_if(result_.gaps, [&](const Gap& gap) {
    return result_.cases == 0 ||
           std::ranges::count(result_.findings, gap.message, &Finding::message) != 0;
  });
  result_.status = !result_.findings.empty() ? Status::kFailed
                   : result_.cases > 0       ? Status::kPassed
                                             : Status::kUnchecked;
  if (result_.status == Status::kUnchecked) result_.note = "no case could run: " + refusal_;
  if (result_.status == Status::kPassed && !has_judged_values_ && !reference_failure_.empty()) {
    result_.status = Status::kUnchecked;
    result_.note = reference_failure_;
    result_.gaps.clear();
  }
  return std::move(result_);
}

}  // namespace od::cli
