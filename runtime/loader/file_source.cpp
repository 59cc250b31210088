#include "loader/file_source.hpp"

namespace od::rt {
namespace {

Sample sample_at(const FileSource& files, const ShardOrder& order, int64_t position) {
  const int64_t index = order.index_at(position, files.size());
  return {index, files.path(index), files.label(index)};
}

class FileFeed final : public Feed {
 public:
  FileFeed(const FileSource& files, const FeedOptions& options)
      : files_(files), options_(options), position_(options.first) {}

  DrawnBatch next() override {
    const ShardOrder& order = options_.order;
    const int64_t count = order.count_in(files_.size());
    DrawnBatch batch;
    batch.substitute = [&files = files_, order, count, first = position_](
                           int64_t slot, int64_t attempt) -> std::optional<Sample> {
      if (attempt >= count) return std::nullopt;
      return sample_at(files, order, order.substitute_for(first + slot, attempt, files.size()));
    };
    for (batch.end = options_.batch_end(position_, files_.size()); position_ < batch.end;
         ++position_) {
      if (position_ < count) batch.samples.push_back(sample_at(files_, order, position_));
    }
    return batch;
  }

 private:
  const FileSource& files_;
  const FeedOptions options_;
  int64_t position_;
};

}  // namespace

void FileSource::reserve(size_t count, size_t path_bytes) {
  paths_.reserve(path_bytes + count);
  starts_.reserve(count);
  labels_.reserve(has_labels_ ? count : 0);
}

void FileSource::add(std::string_view path, int64_t label) {
  if (path.empty()) fail(OD_ERROR_VALUE, "path ", size(), " is empty");
  starts_.push_back(paths_.size());
  paths_.append(path).append(1, '\0');
  if (has_labels_) labels_.push_back(label);
}

void FileSource::set_classes(std::vector<std::string> names) {
  classes_ = std::move(names);
  class_list_.assign(classes_.size() + 1, nullptr);
  std::ranges::transform(classes_, class_list_.begin(),
                         [](const std::string& name) { return name.c_str(); });
}

std::unique_ptr<Feed> FileSource::open(const FeedOptions& options) {
  return std::make_unique<FileFeed>(*this, options);
}

}  // namespace od::rt
