// Many archives as one source.
#include <fcntl.h>

#include "loader/indexed_source.hpp"
#include "loader/tar/archive.hpp"
#include "loader/tar/patterns.hpp"
#include "platform.hpp"
#include "support/files.hpp"
#include "support/names.hpp"
#include "support/thread_pool.hpp"

namespace od::rt {
namespace tar {
namespace {

std::vector<std::string> extensions_in(std::string_view field) {
  std::vector<std::string> extensions;
  for (size_t at = 0, end = 0; at <= field.size(); at = end + 1) {
    end = std::min(field.find(';', at), field.size());
    const std::string_view one = field.substr(at, end - at);
    extensions.push_back(lower(std::string(one.substr(one.starts_with('.') ? 1 : 0))));
    if (extensions.back().empty() || std::ssize(extensions) > Archive::Part::kMissing)
      fail(OD_ERROR_VALUE, "a field is '", field, "'; expected extensions such as 'jpg;png'");
  }
  return extensions;
}

// By the end of the extension, as in "caption.txt".
int32_t kind_of(std::string_view extension) {
  const std::string_view last = extension.substr(extension.rfind('.') + 1);
  if (last == "cls") return Field::kInteger;
  if (last == "json") return OD_FIELD_JSON;
  return last == "txt" || last == "text" ? OD_FIELD_TEXT : OD_FIELD_ARRAY;
}

Archive index_archive(const std::string& path, const Fields& fields) try {
  const File file(path, O_RDONLY | O_NONBLOCK);
  const std::optional<int64_t> size = file.size();
  if (!size) fail(OD_ERROR_IO, "it is not a regular file");
  // Reading ahead would fetch all the data.
  platform::will_read_at_random(file.descriptor());
  const auto read = [&file](int64_t offset, std::span<char> to) {
    if (file.read(to, offset) < to.size()) fail(OD_ERROR_IO, "it shrank while it was being read");
  };
  return {list_members(*size, read), fields};
} catch (...) {
  throw Failure::current().about(path);
}

class Archives final : public IndexedSource {
 public:
  Archives(std::vector<std::string> paths, Fields fields)
      : paths_(std::move(paths)), fields_(std::move(fields)), archives_(paths_.size()) {
    parallel_for(std::ssize(paths_), 1, [this](int64_t at, int64_t end) {
      for (; at < end; ++at) archives_[at] = index_archive(paths_[at], fields_);
    });
    for (const Archive& archive : archives_) starts_.push_back(starts_.back() + archive.size());
    for (size_t field = 0; field < fields_.size(); ++field) check_somewhere(field);
  }

  [[nodiscard]] int64_t size() const override { return starts_.back(); }

  [[nodiscard]] std::vector<Sample> fetch(std::span<const int64_t> indices,
                                          const ShardOrder& /*order*/) override {
    std::vector<Sample> samples(indices.size());
    std::ranges::transform(indices, samples.begin(), [this](int64_t at) { return sample_at(at); });
    return samples;
  }

 private:
  [[nodiscard]] bool is_key(size_t field) const { return fields_[field][0] == kKeyField; }

  void check_somewhere(size_t field) const {
    std::set<std::string> present;
    for (const Archive& archive : archives_) {
      for (int64_t sample = 0; sample < archive.size(); ++sample) {
        if (is_key(field) || archive.part(sample, field).extension != Archive::Part::kMissing)
          return;
      }
      present.insert(archive.extensions().begin(), archive.extensions().end());
    }
    fail(OD_ERROR_NOT_FOUND, paths_[0], paths_.size() > 1 ? " and the other archives" : "",
         ": no member ends in ", listed(fields_[field]), "; ",
         present.empty() ? "there are no samples" : text("they end in ", listed(present)));
  }

  static std::string listed(const auto& extensions) {
    std::string all;
    for (const std::string& one : extensions) all += text(all.empty() ? "." : " or .", one);
    return all;
  }

  [[nodiscard]] Sample sample_at(int64_t index) const {
    const size_t which = std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
    const Archive& archive = archives_[which];
    const int64_t own = index - starts_[which];
    const auto bad = [&](const std::string& member, std::string message) {
      return Sample{.index = index,
                    .problem = Cause{OD_ERROR_DATA, index, std::move(message)},
                    .bad_file = Field{.path = paths_[which], .member = member}.name()};
    };
    if (const auto* problem = archive.problem(own)) return bad(problem->member, problem->message);
    Sample sample{index};
    sample.fields.reserve(fields_.size());
    for (size_t field = 0; field < fields_.size(); ++field) {
      const Archive::Part& part = archive.part(own, field);
      if (is_key(field)) {
        sample.fields.push_back(Field::of_text(archive.key(own)));
        continue;
      }
      if (part.extension == Archive::Part::kMissing)
        return bad(archive.key(own),
                   text("it has no member that ends in ", listed(fields_[field])));
      const std::string& extension = fields_[field][part.extension];
      sample.fields.push_back({.kind = kind_of(extension),
                               .path = paths_[which],
                               .member = archive.key(own) + ("." + extension),
                               .offset = part.offset,
                               .bytes = part.bytes});
    }
    return sample;
  }

  const std::vector<std::string> paths_;
  const Fields fields_;
  std::vector<Archive> archives_;
  std::vector<int64_t> starts_{0};
};

}  // namespace
}  // namespace tar

Ref<IndexedSource> open_archives(Items<char> patterns, Items<char> fields) {
  std::vector<std::string> paths;
  for (const char* pattern : patterns)
    std::ranges::move(tar::find_paths(pattern), std::back_inserter(paths));
  tar::Fields wanted;
  for (const char* field : fields) wanted.push_back(tar::extensions_in(field));
  if (paths.empty() || wanted.empty())
    fail(OD_ERROR_VALUE, "a tar source needs ", paths.empty() ? "an archive" : "a field");
  return make_ref<tar::Archives>(std::move(paths), std::move(wanted));
}

}  // namespace od::rt
