#include "loader/indexed_source.hpp"

namespace od::rt {
namespace {

// The samples of one pass, by their position in its shard. Copies outlast the feed.
struct Positions {
  [[nodiscard]] std::vector<Sample> fetch(std::vector<int64_t> positions) const {
    for (int64_t& position : positions) position = order.index_at(position, size);
    if (!sampled) return source->fetch(positions, order);
    std::vector<int64_t> indices = positions;
    for (int64_t& index : indices) index = View(sampled->get()).data<int64_t>()[index];
    std::vector<Sample> samples = source->fetch(indices, order);
    for (size_t at = 0; at < samples.size(); ++at) samples[at].place = positions[at];
    return samples;
  }

  IndexedSource* source;
  ShardOrder order;
  int64_t size;
  std::shared_ptr<const Tensor> sampled = {};
};

std::shared_ptr<const Tensor> ask_sampler(IndexedSource& sampler, const Positions& all) {
  const Sample given = sampler.fetch(std::array<int64_t, 1>{}, all.order).front();
  if (given.problem) throw Failure({*given.problem}).about("the sampler failed");
  const View indices(
      given.fields.size() == 1 && given.fields[0].tensor ? given.fields[0].tensor->get() : nullptr);
  if (!indices || !same(indices.dtype(), dtype_of<int64_t>()) ||
      indices.device().device_type != kDLCPU) {
    fail(OD_ERROR_TYPE, "the sampler must give one field of int64 indices, on the host");
  }
  if (indices.size() != all.size)
    fail(OD_ERROR_VALUE, "the sampler gave ", indices.size(), " indices; expected ", all.size);
  for (const int64_t index : std::span(indices.data<int64_t>(), all.size)) {
    if (index >= 0 && index < all.source->size()) continue;
    fail(OD_ERROR_VALUE, "the sampler gave index ", index, ", but the source has ",
         all.source->size(), " samples");
  }
  return given.fields[0].tensor;
}

class IndexedFeed final : public Feed {
 public:
  IndexedFeed(IndexedSource& source, IndexedSource* sampler, const FeedOptions& options)
      : all_{&source, options.order, (sampler != nullptr ? *sampler : source).size()},
        sampler_(sampler),
        options_(options),
        position_(options.first) {}

  DrawnBatch next() override {
    if (sampler_ != nullptr && !all_.sampled) all_.sampled = ask_sampler(*sampler_, all_);
    const int64_t count = all_.order.count_in(all_.size);
    DrawnBatch batch;
    batch.substitutes = [all = all_, count,
                         first = position_](std::span<const Replacement> wanted) {
      std::vector<int64_t> others;
      for (const auto& [slot, attempt] : wanted) {
        if (attempt >= count) break;
        others.push_back(all.order.substitute_for(first + slot, attempt, all.size));
      }
      return others.empty() ? std::vector<Sample>() : all.fetch(std::move(others));
    };
    std::vector<int64_t> positions;
    for (batch.end = options_.batch_end(position_, all_.size); position_ < batch.end; ++position_) {
      if (position_ < count) positions.push_back(position_);
    }
    if (!positions.empty()) batch.samples = all_.fetch(std::move(positions));
    return batch;
  }

 private:
  Positions all_;
  IndexedSource* sampler_;
  const FeedOptions options_;
  int64_t position_;
};

class SampledSource final : public Source {
 public:
  SampledSource(IndexedSource& whole, Ref<IndexedSource> sampler)
      : Source(whole.base()), whole_(&whole), sampler_(std::move(sampler)) {}

  [[nodiscard]] int64_t size() const override { return sampler_->size(); }
  [[nodiscard]] std::unique_ptr<Feed> open(const FeedOptions& options) override {
    return std::make_unique<IndexedFeed>(*whole_, sampler_.get(), options);
  }

 private:
  Ref<IndexedSource> whole_, sampler_;
};

}  // namespace

std::unique_ptr<Feed> IndexedSource::open(const FeedOptions& options) {
  return std::make_unique<IndexedFeed>(*this, nullptr, options);
}

Ref<Source> make_sampled(Source& base, Ref<IndexedSource> sampler) {
  auto* const whole = dynamic_cast<IndexedSource*>(&base);
  if (whole == nullptr)
    fail(OD_ERROR_VALUE, "a sampler needs a source that has a length, and no sampler of its own");
  return make_ref<SampledSource>(*whole, std::move(sampler));
}

}  // namespace od::rt
