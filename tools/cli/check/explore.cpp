#include "check/explore.hpp"

#include "cases/elements.hpp"

namespace od::cli {
namespace {

constexpr size_t kMostGuessedBases = 6;
constexpr int kRandomCases = 8;
// Around the widths of vectors, warps and blocks.
constexpr std::array<int64_t, 13> kAwkward{0, 1, 2, 3, 5, 7, 13, 17, 31, 33, 67, 131, 257};
// Large enough for a kernel to use several threads or many blocks, and then several rounds of them.
constexpr std::array<int64_t, 2> kLargeSizes{20'000, 300'000};
// A sum of that many terms shows an accumulator that is too narrow.
constexpr int64_t kLongAxis = 4099;
constexpr int64_t kLargestUsual = 30'000;
// A case that is this slow is not followed by a larger one, which might look like a hang.
constexpr double kSlowSeconds = 0.1;

bool is_prime(int64_t number) {
  for (int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

class Exploration {
 public:
  Exploration(Worker& worker, const OpEntry& op, const DeviceEntry& device, uint64_t seed)
      : worker_(worker), op_(op), judge_(worker, op, device, seed), random_(seed) {}

  DeviceResult run() && {
    bool needs_values = false;
    for (const auto& [inputs, attrs] : worker_.examples(op_.name)) {
      try {
        const Case example = Case::parse(inputs, attrs);
        needs_values = needs_values || example.has_values();
        try_example(example);
      } catch (const Error& error) {
        complaints_.push_back({Kind::kDescriptor, text("an example is wrong: ", error.what())});
      }
    }
    // Where the author has had to give values, made-up ones would mean nothing.
    if (!needs_values) try_guesses();
    for (const auto& [novelty, refusal] : refused_) {
      if (!novelties_.contains(novelty)) judge_.note_gap(refusal.first, refusal.second);
    }
    DeviceResult result = std::move(judge_).finish();
    for (const Finding& complaint : complaints_) {
      result.findings.push_back(complaint);
      result.status = Status::kFailed;
    }
    return result;
  }

 private:
  static std::string family_of(const Case& spec) {
    const SampleSpec& sample = spec.samples.front();
    return text(sample.size(), " ", sample.empty() ? 0 : sample.front().dims.size());
  }

  void try_example(const Case& example) {
    const Verdict verdict = try_base(Trial(example));
    families_.insert(family_of(example));
    if (verdict.kind == Kind::kRefused || is_error(verdict.kind)) {
      complaints_.push_back({Kind::kDescriptor, "an example is refused: " + verdict.message,
                             example.inputs(), example.attrs, true});
    }
  }

  // One base for each rank and number of inputs. Where there is none, an error is a gap.
  void try_guesses() {
    size_t found = 0;
    std::map<std::string, Case> failed;
    for (const Case& guess : worker_.guesses(op_.name)) {
      if (found == kMostGuessedBases || judge_.is_over()) break;
      const std::string family = family_of(guess);
      if (families_.contains(family)) continue;
      const Kind kind = try_base(Trial(guess)).kind;
      if (is_error(kind)) failed.emplace(family, guess);
      if (!has_run(kind)) continue;
      families_.insert(family);
      ++found;
    }
    for (const auto& [family, guess] : failed) {
      if (!families_.contains(family)) judge_.try_case(Trial(guess), OnError::kGap);
    }
  }

  Verdict try_base(Trial base) {
    Verdict verdict = visit(base, OnError::kRefusal, Effort::kFull);
    if (!has_run(verdict.kind)) return verdict;
    find_free_groups(base);
    try_awkward(base);
    try_untied(base);
    try_large(base);
    try_long_axes(base);
    try_batches(base, Effort::kFull);
    try_variants(base);
    return verdict;
  }

  // Without an effort, only the first case to reach a kernel has its running tested.
  Verdict visit(const Trial& trial, OnError on_error, std::optional<Effort> effort = {}) {
    Verdict verdict = judge_.try_case(trial, on_error);
    if (verdict.kind != Kind::kPassed) return verdict;
    if (reached_.insert(verdict.kernel).second) effort = Effort::kFull;
    judge_.try_layouts(trial);
    if (effort) {
      try_thoroughly(trial, *effort);
    } else if (worker_.has_reference()) {
      judge_.try_values(trial, {Test::kValues});
    }
    return verdict;
  }

  void try_thoroughly(const Trial& trial, Effort effort) {
    judge_.try_running(trial, effort);
    judge_.try_values(trial,
                      {Test::kValues, Test::kTies, Test::kZeros, Test::kExtremes, Test::kGradient});
  }

  // Each free group in turn, with the others short.
  void try_long_axes(const Trial& base) {
    for (size_t group = 0; group < base.is_free.size(); ++group) {
      Trial trial = base;
      trial.samples = {free_groups_at(base, [] { return 2; })};
      trial.samples[0][group] = kLongAxis;
      if (!base.is_free[group] || trial.spec().size() > kLargeSizes.back()) continue;
      if (judge_.try_case(trial, OnError::kRefusal).kind == Kind::kPassed &&
          worker_.has_reference())
        judge_.try_values(trial, {Test::kValues});
    }
  }

  // A kernel may insist on an extent, as on three channels, without a shape rule that says so.
  void find_free_groups(Trial& base) {
    for (size_t group = 0; group < base.is_free.size(); ++group) {
      Trial rounder = base;
      const auto outcome_at = [&](int64_t extent) {
        rounder.samples[0][group] = extent;
        return judge_.try_case(rounder, OnError::kRefusal).kind;
      };
      const int64_t given = base.samples[0][group];
      Kind kind = outcome_at(given == 32 ? 64 : 32);
      // A window or a box may need as much room as the base has.
      if (given > 32 && (kind == Kind::kRefused || (is_error(kind) && base.spec().has_values()))) {
        kind = outcome_at(given / 32 * 32 + 32);
      }
      base.is_free[group] = has_run(kind);
    }
  }

  Reshapable::Extents free_groups_at(const Trial& base, const auto& extent) {
    Reshapable::Extents extents = base.samples[0];
    for (size_t group = 0; group < extents.size(); ++group) {
      if (base.is_free[group]) extents[group] = extent();
    }
    return extents;
  }

  Reshapable::Extents random_extents(const Trial& base) {
    for (int64_t most = std::ssize(kAwkward) - 1;; --most) {
      Trial trial = base;
      trial.samples = {free_groups_at(base, [&] { return kAwkward.at(draw(random_, 1, most)); })};
      if (most == 1 || trial.spec().size() <= kLargestUsual) return trial.samples[0];
    }
  }

  void try_awkward(const Trial& base) {
    Trial trial = base;
    for (const int64_t extent : {1, 2, 3, 7}) {
      trial.samples = {free_groups_at(base, [=] { return extent; })};
      if (trial.samples != base.samples) visit(trial, OnError::kShapes);
    }
    // Each group in turn, with the others small.
    for (size_t group = 0; group < base.is_free.size(); ++group) {
      for (const int64_t extent : kAwkward) {
        trial.samples = {free_groups_at(base, [&] { return draw(random_, 2, 5); })};
        trial.samples[0][group] = extent;
        if (!base.is_free[group]) {
          if (extent <= 7) visit(trial, OnError::kRefusal);
        } else if (!has_run(visit(trial, OnError::kShapes).kind) && extent > 0) {
          // The others may be too small for a window or a box.
          trial.samples = base.samples;
          trial.samples[0][group] += extent;
          if (trial.spec().size() <= kLargeSizes.back()) visit(trial, OnError::kRefusal);
        } else if (extent == 13 || extent == 131) {
          judge_.try_values(trial, {Test::kGradient});
        }
      }
    }
    for (int round = 0; round < kRandomCases && std::ranges::count(base.is_free, true) > 1;
         ++round) {
      trial.samples = {random_extents(base)};
      visit(trial, OnError::kShapes);
    }
  }

  // Axes of one extent may be so by chance, as in a square image, or because they must be. In the
  // first case a kernel may mix them up, and in the second nothing may have checked.
  void try_untied(const Trial& base) {
    for (const Reshapable& apart : base.base.splits()) {
      Trial trial(apart, base.attrs);
      const int64_t tied = apart.extents().back();
      for (const int64_t extent : std::set<int64_t>{1, tied / 2 + 1, tied + 3}) {
        trial.samples[0].back() = extent;
        if (extent != tied) visit(trial, OnError::kRefusal);
      }
    }
  }

  // Prime extents, the last free one the longest.
  void try_large(const Trial& base) {
    if (std::ranges::count(base.is_free, true) == 0) return;
    for (const int64_t size : kLargeSizes) {
      Trial trial = base;
      for (int64_t scale = 2; trial.spec().size() < size && scale < 4 * size;
           scale += scale / 4 + 1) {
        int64_t extent = scale;
        trial.samples = {free_groups_at(base, [&] {
          for (extent *= 2; !is_prime(extent);) ++extent;
          return extent;
        })};
      }
      if (judge_.try_case(trial, OnError::kShapes).kind != Kind::kPassed) return;
      if (judge_.last_seconds() > kSlowSeconds * (size == kLargeSizes.front() ? 1 : 5)) return;
      if (worker_.has_reference()) judge_.try_values(trial, {Test::kValues});
      // Once is enough for the tests of traits: on a large case they take most of the time.
      if (!large_sizes_.insert(size).second) continue;
      judge_.try_layouts(trial);
      judge_.try_running(trial, Effort::kFull);
    }
  }

  // Ragged, with an empty sample, and of one shape.
  void try_batches(const Trial& base, std::optional<Effort> effort) {
    const auto runs_alone = [&](const Reshapable::Extents& extents) {
      Trial one = base;
      one.samples = {extents};
      return judge_.try_case(one, OnError::kShapes).kind == Kind::kPassed;
    };
    if (base.base.with(base.samples[0]).empty()) return;
    Trial ragged = base;
    ragged.samples = {random_extents(base), random_extents(base),
                      free_groups_at(base, [] { return 0; }), random_extents(base)};
    std::erase_if(ragged.samples, std::not_fn(runs_alone));
    // An operator with a window or a box may refuse most shapes, but hardly those near the base's.
    for (int64_t more = 0; more < 2 && ragged.samples.size() < 2; ++more) {
      Reshapable::Extents near = base.samples[0];
      for (size_t group = 0; group < near.size(); ++group)
        near[group] += base.is_free[group] ? more : 0;
      if (runs_alone(near)) ragged.samples.push_back(near);
    }
    if (ragged.samples.empty()) return;
    Trial uniform = ragged;
    uniform.samples.assign(3, ragged.samples.front());
    if (ragged.samples.size() > 1 &&
        visit(ragged, OnError::kRefusal, effort).kind == Kind::kPassed) {
      effort.reset();
    }
    visit(uniform, OnError::kRefusal, effort);
  }

  // Each variant once over all the bases, and then at other shapes. Running is tested on the first
  // variant with each dtype, value or set of inputs.
  void try_variants(const Trial& base) {
    for (const auto& [spec, change, novelty] : worker_.variants(op_.name, base.spec())) {
      std::string key = spec.attrs;
      for (const InputSpec& input : spec.samples.front())
        key += " " + (input.is_given() ? od::name_of(input.dtype) : "-");
      if (judge_.is_over() || variants_.contains(key)) continue;
      Trial trial = base.varied(spec);
      const OnError on_error = change == Change::kOther ? OnError::kGap : OnError::kSearch;
      const Verdict verdict = judge_.try_case(trial, on_error);
      if (verdict.kind == Kind::kRefused && (change == Change::kDtype || change == Change::kChoice))
        refused_.try_emplace(novelty, spec, verdict.message);
      if (verdict.kind != Kind::kPassed) continue;
      variants_.insert(key);
      if (novelties_.insert(novelty).second) try_thoroughly(trial, Effort::kBrief);
      if (worker_.has_reference()) try_long_axes(trial);
      if (variants_.size() % 4 == 1) try_batches(trial, {});
      Trial reshaped = trial;
      reshaped.samples = {random_extents(trial)};
      if (!has_run(visit(reshaped, OnError::kShapes).kind)) judge_.try_layouts(trial);
    }
  }

  Worker& worker_;
  const OpEntry& op_;
  Judge judge_;
  Random random_;
  std::set<std::string> families_, variants_, novelties_, reached_;
  // By novelty, a declared dtype or choice that was refused, and why. Another base may yet run it.
  std::map<std::string, std::pair<Case, std::string>> refused_;
  std::set<int64_t> large_sizes_;
  std::vector<Finding> complaints_;
};

}  // namespace

DeviceResult explore(Worker& worker, const OpEntry& op, const DeviceEntry& device, uint64_t seed) {
  return Exploration(worker, op, device, seed).run();
}

}  // namespace od::cli
