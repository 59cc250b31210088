#include "loader/progress.hpp"

namespace od::rt {
namespace {

// A program that takes one batch from every loop must not get the restored one for ever.
constexpr int kSpareLooks = 4;

od_loader_state epoch_after(od_loader_state state) {
  state.position = 0;
  ++state.epoch;
  return state;
}

}  // namespace

// A loop that two others have overtaken is taken to be abandoned.
const Progress::Loop* Progress::followed() const {
  const Loop* latest = nullptr;
  for (const Loop& loop : open_) {
    if (loop.overtaken < 2 && loop.last_batch > (latest != nullptr ? latest->last_batch : 0))
      latest = &loop;
  }
  return latest;
}

od_loader_state Progress::state() const {
  const Loop* loop = followed();
  return loop != nullptr ? loop->now : unfinished_.value_or(next_);
}

void Progress::set_epoch(uint32_t epoch) {
  if (epoch != next_.epoch) {
    next_.epoch = epoch;
    next_.position = 0;
    spare_looks_ = 0;
  }
  is_next_chosen_ = true;
  unfinished_.reset();
  for (Loop& loop : open_) {
    if (loop.now.epoch != epoch) loop.last_batch = 0;
  }
}

void Progress::set_state(const od_loader_state& state) {
  next_ = state;
  is_next_chosen_ = true;
  spare_looks_ = kSpareLooks + 1;
  unfinished_.reset();
  for (Loop& loop : open_) {
    loop.is_superseded = true;
    loop.last_batch = 0;
  }
}

Progress::Ticket Progress::begin() { return open_.insert(open_.end(), {next_, next_}); }

// Unless the caller or another loop has moved on from it.
void Progress::take_epoch(const Loop& loop) {
  if (next_.epoch != loop.start.epoch) return;
  next_ = epoch_after(loop.start);
  is_next_chosen_ = false;
  spare_looks_ = 0;
}

void Progress::overtake_others(const Loop& loop) {
  for (Loop& other : open_) other.overtaken += &other != &loop ? 1 : 0;
}

void Progress::note_batch(Ticket loop, int64_t position) noexcept {
  if (loop->is_superseded) return;
  loop->now.position = position;
  loop->last_batch = ++clock_;
  loop->overtaken = 0;
  if (++loop->batches == 2) overtake_others(*loop);
  if (loop->batches <= 1 && spare_looks_ > 0) --spare_looks_;
  if (loop->batches > 1 || spare_looks_ == 0) take_epoch(*loop);
}

void Progress::leave(Ticket loop, Exit exit) noexcept {
  const bool has_ended = exit == Exit::kEnded;
  const bool is_look = exit == Exit::kLeft && loop->batches == 1 && spare_looks_ > 0;
  if (!loop->is_superseded && !is_look && (has_ended || &*loop == followed())) {
    if (has_ended && loop->batches < 2) overtake_others(*loop);
    take_epoch(*loop);
    // Loops that ran inside this one use up no epoch, as they would not after a restart.
    if (!is_next_chosen_ && (has_ended || loop->overtaken == 0)) next_ = epoch_after(loop->start);
    unfinished_ = has_ended ? std::nullopt : std::optional(loop->now);
  }
  open_.erase(loop);
}

}  // namespace od::rt
