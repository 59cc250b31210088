// The cheapest way to part a network's vertices in two.
#pragma once

#include <vector>

namespace od::rt {

class MinCut {
 public:
  static constexpr int kSource = 0, kSink = 1;

  int add_vertex();
  // It costs 1 to have `from` with the source and `to` with the sink.
  void charge(int from, int to) { link(from, to, 1); }
  // It costs 1 to have these on both sides.
  void join(const std::vector<int>& members);

  // For each vertex, whether it is with the source. As few are as the cost allows.
  std::vector<bool> solve() &&;

 private:
  struct Arc {
    int to, room;
  };

  void link(int from, int to, int capacity);

  std::vector<Arc> arcs_;  // in pairs, of an arc and its reverse
  std::vector<std::vector<int>> leaving_{2};
};

}  // namespace od::rt
