// The two ends of a switch, on one part of a batch.
#pragma once

#include "graph/part.hpp"
#include "graph/schedule.hpp"

namespace od::rt {

// Where in the part that branch's samples are.
std::vector<int64_t> places_in(const Part& part, Branch branch);

// Each takes the places of the samples that have come to the switch. Failures name a sample by its
// index among those.
void split(Part& part, std::span<const int64_t> places, const Schedule::Step& step, int branches);
// It copies no elements.
void merge(Part& part, std::span<const int64_t> places, const Schedule::Step& step);

}  // namespace od::rt
