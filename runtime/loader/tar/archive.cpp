#include "loader/tar/archive.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "support/names.hpp"

namespace od::rt::tar {
namespace {

struct Name {
  std::string_view key;
  std::string extension;  // empty if the file belongs to no sample
};

// Hidden files, such as macOS adds, and notes on the whole archive belong to none.
Name split(std::string_view path) {
  constexpr std::array<std::string_view, 3> kNotes{"readme", "license", "licence"};
  const size_t start = path.rfind('/') + 1, dot = path.find('.', start);
  if (dot == std::string_view::npos || dot == start) return {};
  const std::string stem = lower(std::string(path.substr(start, dot - start)));
  const bool is_note = std::ranges::count(kNotes, stem) != 0 || path.starts_with("__MACOSX/") ||
                       (stem.starts_with("__") && stem.ends_with("__"));
  return is_note ? Name{} : Name{path.substr(0, dot), lower(std::string(path.substr(dot + 1)))};
}

}  // namespace

int64_t Archive::add_sample(std::string_view key) {
  key_starts_.push_back(keys_.size());
  keys_.append(key).append(1, '\0');
  parts_.resize(parts_.size() + width_);
  return size() - 1;
}

// A sample's members need not be neighbours. A key that comes again starts another sample.
Archive::Archive(const Listing& listing, const Fields& fields) : width_(fields.size()) {
  constexpr size_t kMostExtensions = 32;
  struct Latest {
    int64_t sample;
    std::set<std::string> extensions;
  };
  std::unordered_map<std::string_view, Latest> latest;
  for (const Member& member : listing.members) {
    const auto [key, extension] = split(member.name);
    if (extension.empty()) continue;
    if (extensions_.size() < kMostExtensions) extensions_.insert(extension);
    const auto [found, is_new] = latest.try_emplace(key);
    Latest& own = found->second;
    if (is_new || !own.extensions.insert(extension).second) own = {add_sample(key), {extension}};
    for (size_t field = 0; field < width_; ++field) {
      const int64_t rank = std::ranges::find(fields[field], extension) - fields[field].begin();
      Part& part = parts_[own.sample * width_ + field];
      if (rank == std::ssize(fields[field]) || rank >= part.extension) continue;
      part = {member.offset, member.bytes, rank};
      if (member.problem != nullptr) problems_[own.sample] = {member.name, member.problem};
    }
  }
  if (!listing.damage.empty()) problems_[add_sample("")] = {"", listing.damage};
  keys_.shrink_to_fit();
  key_starts_.shrink_to_fit();
  parts_.shrink_to_fit();
}

}  // namespace od::rt::tar
