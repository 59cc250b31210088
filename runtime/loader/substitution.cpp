#include "loader/substitution.hpp"

namespace od::rt {

bool is_skippable(const Cause& cause) {
  return !cause.payload && !cause.is_of_batch &&
         (cause.code == OD_ERROR_DATA || cause.code == OD_ERROR_VALUE ||
          cause.code == OD_ERROR_IO || cause.code == OD_ERROR_NOT_FOUND);
}

bool Substitution::is_wanted(std::span<const Sample> samples) {
  bool has_bad = false;
  for (const Sample& sample : samples) {
    if (!sample.problem) continue;
    if (!is_skippable(*sample.problem)) return false;
    has_bad = true;
  }
  return has_bad;
}

std::vector<Sample*> Substitution::replace_bad(DrawnBatch& draw) {
  std::vector<Replacement> wanted;
  for (int64_t slot = 0; slot < std::ssize(draw.samples); ++slot) {
    if (!draw.samples[slot].problem) continue;
    skipped_.try_emplace(slot, draw.samples[slot]);
    wanted.push_back({slot, attempts_[slot]++});
  }
  if (wanted.empty()) return {};
  // A graph that fails on every sample must not go through the whole shard for each.
  const int64_t allowed = std::max<int64_t>(2048, 16 * std::ssize(draw.samples)) - replacements_;
  std::vector<Sample> others;
  try {
    others = draw.substitutes(std::span(wanted).first(std::min(std::ssize(wanted), allowed)));
  } catch (Failure& failure) {
    throw Blamed(std::move(failure.causes()));
  }
  replacements_ += std::ssize(others);
  if (others.size() < wanted.size()) {
    const Sample& first = skipped_.at(wanted[others.size()].slot);
    Cause cause = first.blame(first.problem.value_or(Cause()));
    cause.message += "; and no good sample was found to replace it";
    throw Blamed({std::move(cause)});
  }
  std::vector<Sample*> placed(others.size());
  for (size_t at = 0; at < others.size(); ++at)
    placed[at] = &(draw.samples[wanted[at].slot] = std::move(others[at]));
  return placed;
}

}  // namespace od::rt
