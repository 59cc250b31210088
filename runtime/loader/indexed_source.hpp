// Sources with a length and a way to get any sample. Their order, shards and substitutes are here.
#pragma once

#include "loader/source.hpp"

namespace od::rt {

class IndexedSource : public Source {
 public:
  // Unread. Any thread.
  [[nodiscard]] virtual std::vector<Sample> fetch(std::span<const int64_t> indices,
                                                  const ShardOrder& order) = 0;
  [[nodiscard]] std::unique_ptr<Feed> open(const FeedOptions& options) final;
};

// Takes `desc.data`, on failure too.
Ref<IndexedSource> make_dataset(const od_dataset_desc& desc);
// od_source_sampled.
Ref<Source> make_sampled(Source& base, Ref<IndexedSource> sampler);

// od_source_tar.
Ref<IndexedSource> open_archives(Items<char> patterns, Items<char> fields);

}  // namespace od::rt
