#include "loader/file_source.hpp"

namespace od::rt {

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

std::vector<Sample> FileSource::fetch(std::span<const int64_t> indices,
                                      const ShardOrder& /*order*/) {
  std::vector<Sample> samples;
  samples.reserve(indices.size());
  for (const int64_t index : indices) {
    std::vector<Field>& fields = samples.emplace_back(Sample{index}).fields;
    fields.resize(has_labels_ ? 2 : 1);
    fields[0].path = path(index);
    if (has_labels_) fields[1] = {.kind = Field::kInteger, .integer = labels_[index]};
  }
  return samples;
}

}  // namespace od::rt
