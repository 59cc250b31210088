#include "graph/part.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace od::rt {

Samples::Samples(std::vector<TensorPtr> tensors) : list(tensors.size()), owned(std::move(tensors)) {
  std::ranges::transform(owned, list.begin(),
                         [](const TensorPtr& tensor) { return tensor->get(); });
}

void Samples::spread(std::span<const int64_t> places, int64_t count) {
  list.resize(count);
  if (!owned.empty()) owned.resize(count);
  for (size_t at = places.size(); at-- > 0;) {
    std::swap(list[at], list[places[at]]);
    if (!owned.empty()) std::swap(owned[at], owned[places[at]]);
  }
}

Part Part::subset(int64_t begin, int64_t end) const {
  Part part{{members.begin() + begin, members.begin() + end}, std::vector<Samples>(slots.size())};
  for (size_t at = 0; at < slots.size(); ++at) {
    const Samples& all = slots[at];
    Samples& some = part.slots[at];
    some.is_shared = all.is_shared;
    if (all.is_shared) some.list = all.list;
    if (!all.is_shared && !all.list.empty())
      some.list.assign(all.list.begin() + begin, all.list.begin() + end);
  }
  return part;
}

void Part::adopt(Part other) {
  std::vector<int64_t> places = std::move(other.members);
  for (int64_t& place : places) place = std::ranges::lower_bound(members, place) - members.begin();
  for (size_t at = 0; at < slots.size(); ++at) {
    Samples& ours = slots[at];
    Samples& theirs = other.slots[at];
    if (theirs.list.empty() || theirs.is_shared) continue;
    ours.list.resize(members.size());
    if (!theirs.owned.empty()) ours.owned.resize(members.size());
    for (size_t sample = 0; sample < places.size(); ++sample) {
      const int64_t place = places[sample];
      const bool is_new =
          std::exchange(ours.list[place], theirs.list[sample]) != theirs.list[sample];
      if (is_new && !ours.owned.empty())
        ours.owned[place] = theirs.owned.empty() ? nullptr : std::move(theirs.owned[sample]);
    }
    std::ranges::move(theirs.kept, std::back_inserter(ours.kept));
  }
}

void Part::free(std::span<const int> ended) {
  for (const int slot : ended) slots[slot] = {};
}

// In doubles, since the sizes of shapes that no memory could hold may overflow.
std::vector<int64_t> even_cuts(std::span<const int64_t> sizes, int64_t limit) {
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0),
               most = static_cast<double>(limit);
  const double even = total > most ? total / std::ceil(total / most) : INFINITY;
  std::vector<int64_t> cuts;
  double taken = 0;
  for (int64_t at = 0; at < std::ssize(sizes); ++at) {
    const auto size = static_cast<double>(sizes[at]);
    if (taken > 0 && (taken >= even || taken + size > most)) {
      cuts.push_back(at);
      taken = 0;
    }
    taken += size;
  }
  cuts.push_back(std::ssize(sizes));
  return cuts;
}

}  // namespace od::rt
