// Puts good samples in the places of a batch's bad ones, and remembers those.
#pragma once

#include <map>

#include "loader/source.hpp"

namespace od::rt {

// Its causes name their files already.
struct Blamed : Failure {
  using Failure::Failure;
};

// Whether the sample itself is at fault. A callback's exception is its author's to see.
bool is_skippable(const Cause& cause);

class Substitution {
 public:
  // Whether some samples are bad, and none is so in a way that ends the pass.
  static bool is_wanted(std::span<const Sample> samples);

  // Replaces each bad sample with its next candidate, and returns those, which are not yet read.
  // The source is asked once, since a dataset may keep its caller waiting. Throws Blamed.
  std::vector<Sample*> replace_bad(DrawnBatch& draw);

  // By their places in the batch.
  [[nodiscard]] const std::map<int64_t, Sample>& skipped() const { return skipped_; }

 private:
  std::map<int64_t, Sample> skipped_;
  std::map<int64_t, int64_t> attempts_;
  int64_t replacements_ = 0;
};

}  // namespace od::rt
