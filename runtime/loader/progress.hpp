// Which epoch a loader's next pass is, and which pass its state resumes.
#pragma once

#include <opdock/loader.h>

#include <cstdint>
#include <list>
#include <optional>

namespace od::rt {

// For one thread at a time. Passes may overlap: a training loop may look at a batch or evaluate
// with its own loader, and a notebook may keep an iterator that it never uses again.
class Progress {
 public:
  struct Loop {
    od_loader_state start, now;
    int64_t batches = 0;
    uint64_t last_batch = 0;     // when it gave one; 0 while the state does not follow it
    int overtaken = 0;           // by how many other loops since then
    bool is_superseded = false;  // by a state that was set after it began
  };
  using Ticket = std::list<Loop>::iterator;
  enum class Exit : uint8_t { kEnded, kFailed, kLeft };

  explicit Progress(const od_loader_state& start) : next_(start) {}

  [[nodiscard]] od_loader_state state() const;
  [[nodiscard]] const od_loader_state& next_state() const { return next_; }
  void set_epoch(uint32_t epoch);
  void set_state(const od_loader_state& state);

  // The ticket lasts until `leave`.
  Ticket begin();
  void note_batch(Ticket loop, int64_t position) noexcept;
  void leave(Ticket loop, Exit exit) noexcept;

 private:
  [[nodiscard]] const Loop* followed() const;
  void take_epoch(const Loop& loop);
  void overtake_others(const Loop& loop);

  std::list<Loop> open_;
  od_loader_state next_;
  std::optional<od_loader_state> unfinished_;  // where the latest loop was left
  bool is_next_chosen_ = false;                // by the caller, rather than by counting
  int spare_looks_ = 0;                        // above 0 while `next_` is a restored state
  uint64_t clock_ = 0;
};

}  // namespace od::rt
