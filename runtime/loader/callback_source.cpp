// Samples from a host's function. Every shard reads them all, and keeps its own.
#include <deque>
#include <mutex>

#include "loader/source.hpp"
#include "support/sized.hpp"
#include "tensor/transfer.hpp"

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
  Draw next() override {
    constexpr int64_t kFewestNear = 32;
    const int64_t size = options_.batch_size;
    const int64_t reach = options_.skips ? std::max(2 * size, kFewestNear) : size;
    keep(position_ + size - reach, std::max(position_ + size, reach));
    if (turns_ < options_.first) {
      fail(OD_ERROR_VALUE, "the source ended after ", index_,
           " samples, before the position of the state");
    }
    const int64_t offset = position_ - (turns_ - std::ssize(kept_));
    const int64_t count = std::min(size, turns_ - position_);
    position_ += count;
    Draw draw{{kept_.begin() + offset, kept_.begin() + offset + count}, {}};
    draw.substitute = [near = options_.skips ? kept_ : std::deque<Sample>(), offset](
                          int64_t slot, int64_t attempt) -> std::optional<Sample> {
      if (attempt + 1 >= std::ssize(near)) return std::nullopt;
      return near[(offset + slot + 1 + attempt) % near.size()];
    };
    return draw;
  }

 private:
  // Leaves the shard's samples at those positions in `kept_`, as far as there are any.
  void keep(int64_t begin, int64_t end) {
    while (!kept_.empty() && turns_ - std::ssize(kept_) < begin) kept_.pop_front();
    while (turns_ < end && !has_ended_) {
      const int64_t before = index_;
      if (std::optional<Sample> sample = take_turn(turns_ >= begin))
        kept_.push_back(std::move(*sample));
      if (index_ > before) ++turns_;
    }
  }

  // Reads a sample for each shard. One that is left without repeats the first of these.
  std::optional<Sample> take_turn(bool is_wanted) {
    std::optional<Sample> chosen;
    for (int32_t shard = 0; shard < options_.selection.num_shards && !has_ended_; ++shard) {
      const std::scoped_lock lock(source_.mutex);
      if (options_.cancelled) fail(OD_ERROR_FAILED, "the pass was cancelled");
      const od_sample given = ask();
      has_ended_ = given.path == nullptr && given.num_fields == 0;
      if (has_ended_) break;
      if (is_wanted && (shard == 0 || shard == options_.selection.shard)) chosen = copy_of(given);
      ++index_;
    }
    return chosen;
  }

  od_sample ask() {
    auto sample = sized<od_sample>();
    sample.index = index_;
    sample.epoch = options_.selection.epoch;
    sample.cursor = cursor_;
    has_begun_ = true;
    const od_status status = source_.desc.next(source_.desc.data, &sample);
    cursor_ = sample.cursor;
    if (status == OD_OK) return sample;
    Cause cause{status, index_, {}};
    if (sample.payload != nullptr) {
      cause.payload.reset(sample.payload, [destroy = sample.destroy_payload](void* payload) {
        if (destroy != nullptr) destroy(payload);
      });
    }
    cause.payload_type = sample.payload_type != nullptr ? sample.payload_type : "";
    cause.message = text("the source failed at sample ", index_, ": ",
                         sample.message != nullptr ? sample.message : "it gave no reason");
    throw Failure({std::move(cause)});
  }

  [[nodiscard]] Sample copy_of(const od_sample& given) const {
    if (given.num_fields < 0)
      fail(OD_ERROR_VALUE, "sample ", index_, " has ", given.num_fields, " fields");
    Sample sample{index_, given.path != nullptr ? given.path : ""};
    if (given.path != nullptr && sample.path.empty())
      fail(OD_ERROR_VALUE, "sample ", index_, " has an empty path");
    Arena arena;
    Queues queues(nullptr, arena);
    for (int32_t at = 0; at < given.num_fields; ++at) {
      const Operand field = to_operand((&need(given.fields, "od_sample.fields"))[at],
                                       text("field ", at, " of sample ", index_), arena);
      Device& device = find_device(field.facts.device);
      sample.fields.push_back(copy_to(queues, device, field));
      if (!device.is_host()) queues.on(device).fence()->wait_on_host();
    }
    return sample;
  }

  CallbackSource& source_;
  const FeedOptions options_;
  void* cursor_ = nullptr;
  int64_t position_;               // of the next batch, in the shard
  int64_t index_ = 0, turns_ = 0;  // what has been read, of the source and of the shard
  bool has_begun_ = false, has_ended_ = false;
  std::deque<Sample> kept_;  // the last of those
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
