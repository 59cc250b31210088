// Samples from a host's function. The shards of one source each read them all, and keep their own.
#include <deque>
#include <mutex>

#include "loader/given_sample.hpp"
#include "loader/source.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

class CallbackSource final : public Source {
 public:
  explicit CallbackSource(const od_source_desc& given) : desc(given) {}
  ~CallbackSource() override {
    if (desc.destroy != nullptr) desc.destroy(desc.data);
  }

  [[nodiscard]] int64_t size() const override { return kUnknownSize; }
  [[nodiscard]] std::unique_ptr<Feed> open(const FeedOptions& options) override;

  const od_source_desc desc;
  std::mutex mutex;  // for its functions, and what they lend
};

class CallbackFeed final : public Feed {
 public:
  CallbackFeed(CallbackSource& source, const FeedOptions& options)
      : source_(source), options_(options), position_(options.first) {}
  ~CallbackFeed() override {
    if (!has_begun_ || source_.desc.end == nullptr) return;
    const std::scoped_lock lock(source_.mutex);
    source_.desc.end(source_.desc.data, cursor_);
  }

  // A stream cannot be searched, so the candidates for a bad sample's place are those near it.
  DrawnBatch next() override {
    constexpr int64_t kFewestNear = 32;
    const ShardOrder& order = options_.order;
    const int64_t size = options_.batch_size;
    const int64_t reach = options_.skips ? std::max(2 * size, kFewestNear) : size;
    // Where a batch ends depends on whether the round after it is complete.
    const int64_t ahead = order.pads || order.takers() == 1 ? 0 : 1;
    const int64_t near_end = std::max(position_ + size, reach);
    keep(position_ + size - reach, std::max(near_end, position_ + size + ahead));
    if (rounds_ < options_.first) {
      fail(OD_ERROR_VALUE, "the source ended after ", index_,
           " samples, before the position of the state");
    }
    DrawnBatch batch;
    batch.end = options_.batch_end(position_, index_);
    const int64_t offset = position_ - first_kept_;
    for (; position_ < batch.end; ++position_) {
      if (position_ < order.count_in(index_))
        batch.samples.push_back(kept_[position_ - first_kept_]);
    }
    if (!options_.skips) return batch;
    const auto last = kept_.begin() + std::min(near_end - first_kept_, std::ssize(kept_));
    batch.substitutes = [near = std::vector(kept_.begin(), last),
                         offset](std::span<const Replacement> wanted) {
      std::vector<Sample> others;
      for (const auto& [slot, attempt] : wanted) {
        if (attempt + 1 >= std::ssize(near)) break;
        others.push_back(near[(offset + slot + 1 + attempt) % near.size()]);
      }
      return others;
    };
    return batch;
  }

 private:
  // Leaves the shard's samples at those positions in `kept_`, as far as there are any.
  void keep(int64_t begin, int64_t end) {
    for (; first_kept_ < begin; ++first_kept_) {
      if (!kept_.empty()) kept_.pop_front();
    }
    while (rounds_ < end && !has_ended_) {
      const int64_t before = index_;
      if (std::optional<Sample> sample = read_round(rounds_ >= begin))
        kept_.push_back(std::move(*sample));
      if (index_ > before) ++rounds_;
    }
  }

  // Reads a sample for each shard. Padding repeats the first of these.
  std::optional<Sample> read_round(bool is_wanted) {
    const ShardOrder& order = options_.order;
    std::optional<Sample> chosen;
    for (int32_t turn = 0; turn < order.takers() && !has_ended_; ++turn) {
      const std::scoped_lock lock(source_.mutex);
      if (options_.cancelled) fail(OD_ERROR_FAILED, "the pass was cancelled");
      const od_sample given = ask();
      has_ended_ = given.path == nullptr && given.num_fields == 0;
      if (has_ended_) break;
      if (is_wanted && (turn == order.turn() || (turn == 0 && order.pads)))
        chosen = copy_of(given, index_);
      ++index_;
    }
    return chosen;
  }

  od_sample ask() {
    auto sample = sized<od_sample>();
    sample.index = index_;
    sample.epoch = options_.order.epoch;
    sample.cursor = cursor_;
    has_begun_ = true;
    const od_status status = source_.desc.next(source_.desc.data, &sample);
    cursor_ = sample.cursor;
    if (status == OD_OK) return sample;
    throw Failure({failure_in(sample, status, index_)});
  }

  CallbackSource& source_;
  const FeedOptions options_;
  void* cursor_ = nullptr;
  int64_t position_;                // of the next batch, in the shard
  int64_t index_ = 0, rounds_ = 0;  // what has been read, in samples and in rounds
  bool has_begun_ = false, has_ended_ = false;
  std::deque<Sample> kept_;  // the shard's samples from position `first_kept_` on
  int64_t first_kept_ = 0;
};

std::unique_ptr<Feed> CallbackSource::open(const FeedOptions& options) {
  return std::make_unique<CallbackFeed>(*this, options);
}

}  // namespace

Ref<Source> make_callback_source(const od_source_desc& desc) {
  const od_source_desc whole = read_known(desc, "od_source_desc");
  try {
    need(read_sized(desc, "od_source_desc").next, "od_source_desc.next");
    return make_ref<CallbackSource>(whole);
  } catch (...) {
    if (whole.destroy != nullptr) whole.destroy(whole.data);
    throw;
  }
}

}  // namespace od::rt
