// Owning handles over loader.h, whose contracts hold. Failures throw od::Error.
//
//   od::Loader loader(od::Source::folder("train"), &graph, od::LoaderOptions(256));
//   for (od::Pass pass = loader.begin(); const od::LoadedBatch batch = pass.next();) use(*batch);
#pragma once

#include "graph.hpp"

namespace od {
inline namespace v1 {

class Source {
 public:
  explicit Source(od_source* owned) : source_(owned) {}

  static Source folder(const std::string& root, const char* const* extensions = nullptr,
                       uint32_t flags = 0) {
    return Source(detail::receive<od_source>(od_source_folder, root.c_str(), extensions, flags));
  }
  static Source folder(const std::string& root, const od_folder_options& options) {
    return Source(detail::receive<od_source>(od_source_folder_with, root.c_str(), &options));
  }
  // There is a label for each path, or none.
  static Source files(std::span<const std::string> paths, std::span<const int64_t> labels = {}) {
    if (!labels.empty() && labels.size() != paths.size()) {
      fail(OD_ERROR_VALUE, "there are ", paths.size(), " paths, but ", labels.size(), " labels");
    }
    std::vector<const char*> list;
    list.reserve(paths.size());
    for (const std::string& path : paths) list.push_back(path.c_str());
    return Source(detail::receive<od_source>(
        od_source_files, list.data(), labels.empty() ? nullptr : labels.data(), std::ssize(list)));
  }
  // Both lists end with null.
  static Source tar(const char* const* patterns, const char* const* fields) {
    return Source(detail::receive<od_source>(od_source_tar, patterns, fields));
  }
  static Source dataset(const od_dataset_desc& desc) {
    return Source(detail::receive<od_source>(od_source_dataset, &desc));
  }
  [[nodiscard]] Source sampled(const od_dataset_desc& sampler) const {
    return Source(detail::receive<od_source>(od_source_sampled, get(), &sampler));
  }
  static Source callback(const od_source_desc& desc) {
    return Source(detail::receive<od_source>(od_source_callback, &desc));
  }

  [[nodiscard]] od_source* get() const { return source_.get(); }
  [[nodiscard]] int64_t size() const { return od_source_size(get()); }
  [[nodiscard]] Items<char> classes() const { return Items(od_source_classes(get())); }

  struct File {
    const char* path;
    int64_t label;
  };
  [[nodiscard]] File file(int64_t index) const {
    File found{};
    check(od_source_file(get(), index, &found.path, &found.label));
    return found;
  }

 private:
  detail::Handle<od_source, od_source_release> source_;
};

using LoadedBatch = detail::Handle<od_batch, od_batch_release>;
using LoaderStats = detail::Handle<od_loader_stats, od_loader_stats_release>;

class Pass {
 public:
  explicit Pass(od_pass* owned) : pass_(owned) {}

  [[nodiscard]] od_pass* get() const { return pass_.get(); }
  // Null at the end.
  [[nodiscard]] LoadedBatch next() {
    return LoadedBatch(detail::receive<od_batch>(od_pass_next, get()));
  }

 private:
  detail::Handle<od_pass, od_pass_release> pass_;
};

struct LoaderOptions : od_loader_options {
  explicit LoaderOptions(int64_t samples) : od_loader_options(sized<od_loader_options>()) {
    batch_size = samples;
  }
};

class Loader {
 public:
  Loader(const Source& source, const Graph* graph, const LoaderOptions& options)
      : loader_(detail::receive<od_loader>(od_loader_create, source.get(),
                                           graph != nullptr ? graph->get() : nullptr, &options)) {}
  explicit Loader(od_loader* owned) : loader_(owned) {}

  static Loader share(od_loader* borrowed) {
    od_loader_retain(borrowed);
    return Loader(borrowed);
  }

  [[nodiscard]] od_loader* get() const { return loader_.get(); }
  [[nodiscard]] int64_t length() const { return od_loader_length(get()); }
  [[nodiscard]] Pass begin() { return Pass(detail::receive<od_pass>(od_loader_begin, get())); }
  void set_epoch(uint32_t epoch) { check(od_loader_set_epoch(get(), epoch)); }

  [[nodiscard]] od_loader_state state() const {
    auto current = sized<od_loader_state>();
    check(od_loader_get_state(get(), &current));
    return current;
  }
  [[nodiscard]] od_loader_state next_state() const {
    auto next = sized<od_loader_state>();
    check(od_loader_get_next_state(get(), &next));
    return next;
  }
  void set_state(const od_loader_state& saved) { check(od_loader_set_state(get(), &saved)); }

  [[nodiscard]] LoaderStats stats() const {
    return LoaderStats(detail::receive<od_loader_stats>(od_loader_get_stats, get()));
  }

 private:
  detail::Handle<od_loader, od_loader_release> loader_;
};

}  // namespace v1
}  // namespace od
