// A loader's settings, and how far its consumer has come. Its passes do the work.
#pragma once

#include <mutex>

#include "loader/batch.hpp"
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
  // Without defaults left open.
  [[nodiscard]] const od_loader_options& options() const { return options_; }
  [[nodiscard]] bool has(uint64_t flag) const { return (options_.flags & flag) != 0; }
  [[nodiscard]] int64_t length() const;

  [[nodiscard]] bool is_inherited() const;
  void check_process() const;

  void set_epoch(uint32_t epoch);
  od_loader_state state();
  od_loader_state next_state();
  void set_state(const od_loader_state& state);
  std::unique_ptr<Stats> stats();

  struct Start {
    uint64_t ticket;  // tells the pass from later ones
    Selection selection;
    int64_t position;
  };
  Start begin();

  // The consumer's time before it got a batch, or the end.
  struct Wait {
    double waited, consuming;
    bool is_first;
  };
  void note_batch(uint64_t ticket, const Batch& batch, const StageTimes& stages, Wait wait);
  void note_end(uint64_t ticket, Wait wait);

 private:
  const Ref<Source> source_;
  const Ref<Graph> graph_;
  od_loader_options options_;
  Device* const device_;
  const uint64_t generation_;

  std::mutex mutex_;
  od_loader_state next_;                    // where the next pass starts
  std::optional<od_loader_state> current_;  // where the latest is, until it ends or is superseded
  bool has_advanced_ = false;               // a pass that has handed out nothing does not count
  uint64_t ticket_ = 0;
  Totals totals_;
};

}  // namespace od::rt
