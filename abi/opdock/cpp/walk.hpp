// Reduces N strided tensors of one shape to the fewest loops that visit their elements in step.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "view.hpp"

namespace od {
inline namespace v1 {

// Tensor 0, the destination, sets the order: its steps are positive, and rise with the axis. So
// axis 0 is the innermost loop. There is always at least one axis.
template <size_t N>
struct Walk {
  using Offsets = std::array<int64_t, N>;
  struct Axis {
    int64_t extent;
    Offsets step;  // in bytes
  };

  std::array<Axis, OD_MAX_RANK + 1> axes;
  int rank = 0;
  Offsets start{};  // bytes from each tensor's first element to where the walk begins

  Walk() = default;

  // The others are broadcast to the shape of the first, as NumPy does.
  explicit Walk(const std::array<View, N>& tensors) {
    for (int back = 1; back <= tensors[0].rank(); ++back) {
      Axis axis{tensors[0].shape(-back), {}};
      for (size_t t = 0; t < N; ++t) {
        const bool moves = back <= tensors[t].rank() && tensors[t].shape(-back) > 1;
        axis.step[t] = moves ? tensors[t].stride(-back) * tensors[t].item_size() : 0;
      }
      add(axis);
    }
    Offsets items{};
    for (size_t t = 0; t < N; ++t) items[t] = tensors[t].item_size();
    finish(items);
  }

  // To build one by hand: add each axis, in any order, then finish with the element sizes.
  void add(Axis axis) {
    if (axis.extent == 1) return;
    if (axis.step[0] < 0) {
      for (size_t t = 0; t < N; ++t) {
        start[t] += (axis.extent - 1) * axis.step[t];
        axis.step[t] = -axis.step[t];
      }
    }
    int at = rank++;
    for (; at > 0 && axes[at - 1].step[0] > axis.step[0]; --at) axes[at] = axes[at - 1];
    axes[at] = axis;
  }

  void finish(const Offsets& items) {
    if (rank == 0) axes[rank++] = {1, items};
    int last = 0;
    for (int at = 1; at < rank; ++at) {
      bool joins = true;
      for (size_t t = 0; t < N; ++t) {
        joins = joins && axes[at].step[t] == axes[last].step[t] * axes[last].extent;
      }
      if (joins) {
        axes[last].extent *= axes[at].extent;
      } else {
        axes[++last] = axes[at];
      }
    }
    rank = last + 1;
  }

  // Removes an axis for the caller to loop over. What remains may have no axis, and one position.
  Axis take(int at) {
    const Axis taken = axes[at];
    std::copy(axes.begin() + at + 1, axes.begin() + rank, axes.begin() + at);
    --rank;
    return taken;
  }

  [[nodiscard]] int64_t positions() const {
    int64_t count = 1;
    for (int at = 0; at < rank; ++at) count *= axes[at].extent;
    return count;
  }

  // Calls visit(offsets) for the positions from `begin` to `end`.
  template <class Visit>
  void each(int64_t begin, int64_t end, const Visit& visit) const {
    if (begin >= end) return;
    std::array<int64_t, OD_MAX_RANK + 1> index;
    Offsets offsets = start;
    int64_t rest = begin;
    for (int at = 0; at < rank; ++at) {
      index[at] = rest % axes[at].extent;
      rest /= axes[at].extent;
      for (size_t t = 0; t < N; ++t) offsets[t] += index[at] * axes[at].step[t];
    }
    for (int64_t position = begin; position < end; ++position) {
      visit(offsets);
      for (int at = 0; at < rank; ++at) {
        const int64_t move = ++index[at] < axes[at].extent ? 1 : 1 - axes[at].extent;
        for (size_t t = 0; t < N; ++t) offsets[t] += move * axes[at].step[t];
        if (move == 1) break;
        index[at] = 0;
      }
    }
  }

  // Calls visit(offsets, count) for the runs along `inner`, a taken axis, that hold the elements
  // from `begin` to `end`.
  template <class Visit>
  void each_run(const Axis& inner, int64_t begin, int64_t end, const Visit& visit) const {
    if (begin >= end) return;
    int64_t skip = begin % inner.extent;
    each(begin / inner.extent, (end - 1) / inner.extent + 1, [&](Offsets offsets) {
      const int64_t count = std::min(inner.extent - skip, end - begin);
      for (size_t t = 0; t < N; ++t) offsets[t] += skip * inner.step[t];
      visit(offsets, count);
      begin += count;
      skip = 0;
    });
  }
};

// For a copy of `item` bytes at each position of the walk {to, from}: returns the widest power of
// two, up to 16 bytes, in which it can move, and makes the walk count in that.
inline int64_t widen_copy(Walk<2>& walk, int64_t item, const void* to, const void* from) {
  const auto address = [&walk](const void* pointer, int tensor) {
    return reinterpret_cast<intptr_t>(pointer) + walk.start[tensor];
  };
  if (walk.axes[0].step == Walk<2>::Offsets{item, item}) item *= walk.take(0).extent;
  int64_t bits = 16 | item | address(to, 0) | address(from, 1);
  for (int at = 0; at < walk.rank; ++at) bits |= walk.axes[at].step[0] | walk.axes[at].step[1];
  const int64_t unit = bits & -bits;
  walk.add({item / unit, {unit, unit}});
  walk.finish({unit, unit});
  return unit;
}

}  // namespace v1
}  // namespace od
