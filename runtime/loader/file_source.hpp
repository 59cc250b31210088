// A list of files, with or without labels.
#pragma once

#include "loader/indexed_source.hpp"

namespace od::rt {

// It is filled before it is shared.
class FileSource final : public IndexedSource {
 public:
  explicit FileSource(bool has_labels) : has_labels_(has_labels) {}

  void reserve(size_t count, size_t path_bytes);
  void add(std::string_view path, int64_t label);
  void set_classes(std::vector<std::string> names);

  [[nodiscard]] int64_t size() const override { return std::ssize(starts_); }
  [[nodiscard]] bool has_labels() const { return has_labels_; }
  [[nodiscard]] const char* path(int64_t index) const { return &paths_[starts_[index]]; }
  [[nodiscard]] std::optional<int64_t> label(int64_t index) const {
    return has_labels_ ? std::optional(labels_[index]) : std::nullopt;
  }
  [[nodiscard]] const char* const* classes() const { return class_list_.data(); }

  [[nodiscard]] std::vector<Sample> fetch(std::span<const int64_t> indices,
                                          const ShardOrder& order) override;

 private:
  const bool has_labels_;
  std::string paths_;  // each ends with a zero byte
  std::vector<size_t> starts_;
  std::vector<int64_t> labels_;
  std::vector<std::string> classes_;
  std::vector<const char*> class_list_{nullptr};
};

// od_source_folder_with.
Ref<FileSource> list_folder(const std::string& root, const od_folder_options& options);

}  // namespace od::rt
