// Where a loader's samples come from.
#pragma once

#include <opdock/loader.h>

#include <filesystem>
#include <functional>

#include "loader/order.hpp"
#include "loader/sample.hpp"

struct od_source {};

namespace od::rt {

// One attempt at replacing a bad sample.
struct Replacement {
  int64_t slot, attempt;
};

// The samples of one batch, before they are read.
struct DrawnBatch {
  std::vector<Sample> samples;
  int64_t end = 0;  // the position after them
  // An unread sample of the shard for each, up to the first for which all have been tried.
  std::function<std::vector<Sample>(std::span<const Replacement>)> substitutes;
};

// One pass over a shard. For one thread at a time.
class Feed {
 public:
  virtual ~Feed() = default;

  // Without samples at the end.
  virtual DrawnBatch next() = 0;
};

struct FeedOptions {
  ShardOrder order;
  int64_t batch_size;
  int64_t first;  // the position in the shard
  bool drops_last;
  bool skips;  // without it, no batch is asked for a substitute
  const std::atomic<bool>& cancelled;

  [[nodiscard]] int64_t batch_end(int64_t position, int64_t size) const {
    return order.batch_end(position, size, batch_size, drops_last);
  }
};

class Source : public od_source, public RefCounted {
 public:
  static constexpr int64_t kUnknownSize = -1;

  // The working directory when it was made.
  [[nodiscard]] const std::string& base() const { return base_; }

  [[nodiscard]] virtual int64_t size() const = 0;
  // The source must outlast the feed and its draws.
  [[nodiscard]] virtual std::unique_ptr<Feed> open(const FeedOptions& options) = 0;

 protected:
  explicit Source(std::string base) : base_(std::move(base)) {}
  Source() {
    std::error_code removed;
    base_ = std::filesystem::current_path(removed);
    if (removed == std::errc::not_enough_memory) throw std::bad_alloc();
  }

 private:
  std::string base_;
};

// Takes `desc.data`, on failure too.
Ref<Source> make_callback_source(const od_source_desc& desc);

}  // namespace od::rt
