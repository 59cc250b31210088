// A loader's settings, and how far its consumer has come. Its passes do the work.
#pragma once

#include <mutex>

#include "loader/batch.hpp"
#include "loader/progress.hpp"
#include "loader/source.hpp"
#include "loader/stats.hpp"

struct od_loader {};

namespace od::rt {

class Loader final : public od_loader, public RefCounted {
 public:
  Loader(Source& source, Graph* graph, const od_loader_options& options);

  [[nodiscard]] Source& source() const { return *source_; }
  [[nodiscard]] const Graph* graph() const { return graph_.get(); }
  [[nodiscard]] Device* device() const { return device_; }
  // The one for which files are read into pinned memory, if any.
  [[nodiscard]] Device* upload_device() const {
    return graph_ && device_ != nullptr && !device_->is_host() ? device_ : nullptr;
  }
  // Without defaults left open.
  [[nodiscard]] const od_loader_options& options() const { return options_; }
  [[nodiscard]] bool has(uint64_t flag) const { return (options_.flags & flag) != 0; }
  [[nodiscard]] int64_t length() const;

  [[nodiscard]] bool is_inherited() const;
  void check_process() const;

  void set_epoch(uint32_t epoch);
  od_loader_state state() const;
  od_loader_state next_state() const;
  void set_state(const od_loader_state& state);
  std::unique_ptr<Stats> stats();

  struct Start {
    Progress::Ticket ticket;  // lasts until `leave`
    ShardOrder order;
    int64_t position;
  };
  Start begin();

  // The consumer's time before it got a batch, or the end.
  struct Wait {
    double waited, consuming;
    bool is_first;
  };
  void note_batch(Progress::Ticket ticket, const Batch& batch, const StageTimes& stages, Wait wait);
  void leave(Progress::Ticket ticket, Progress::Exit exit, double consuming) noexcept;

 private:
  [[nodiscard]] ShardOrder order_of(const od_loader_state& state) const;

  const Ref<Source> source_;
  const Ref<Graph> graph_;
  od_loader_options options_;
  Device* const device_;
  const uint64_t generation_;

  mutable std::mutex mutex_;
  Progress progress_;
  Totals totals_;
};

}  // namespace od::rt
