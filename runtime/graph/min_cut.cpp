#include "graph/min_cut.hpp"

#include <cstddef>

#include <climits>

namespace od::rt {

int MinCut::add_vertex() {
  leaving_.emplace_back();
  return static_cast<int>(leaving_.size() - 1);
}

void MinCut::link(int from, int to, int capacity) {
  leaving_[from].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back({to, capacity});
  leaving_[to].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back({from, 0});
}

// Every way from one member to another leads over a single arc.
void MinCut::join(const std::vector<int>& members) {
  const int entrance = add_vertex();
  const int exit = add_vertex();
  charge(entrance, exit);
  for (const int member : members) {
    link(member, entrance, INT_MAX / 2);
    link(exit, member, INT_MAX / 2);
  }
}

// Sends one unit at a time along a shortest path. What the source reaches in the end is its side.
std::vector<bool> MinCut::solve() && {
  std::vector<int> came_by(leaving_.size());
  while (true) {
    std::vector<bool> is_reached(leaving_.size());
    is_reached[kSource] = true;
    std::vector<int> found{kSource};
    for (size_t next = 0; next < found.size() && !is_reached[kSink]; ++next) {
      for (const int arc : leaving_[found[next]]) {
        const auto [to, room] = arcs_[arc];
        if (room == 0 || is_reached[to]) continue;
        is_reached[to] = true;
        came_by[to] = arc;
        found.push_back(to);
      }
    }
    if (!is_reached[kSink]) return is_reached;
    for (int at = kSink; at != kSource; at = arcs_[came_by[at] ^ 1].to) {
      --arcs_[came_by[at]].room;
      ++arcs_[came_by[at] ^ 1].room;
    }
  }
}

}  // namespace od::rt
