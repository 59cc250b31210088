// The samples of one archive, as WebDataset lays them out.
#pragma once

#include <map>
#include <set>

#include "loader/tar/members.hpp"

namespace od::rt::tar {

constexpr std::string_view kKeyField = "__key__";

// For each field, its extensions in lower case, the most wanted first.
using Fields = std::vector<std::vector<std::string>>;

class Archive {
 public:
  Archive() = default;
  Archive(const Listing& listing, const Fields& fields);

  // Where a sample has one of its fields.
  struct Part {
    static constexpr int64_t kMissing = 127;
    int64_t offset = 0;
    int64_t bytes : 56 = 0;
    int64_t extension : 8 = kMissing;  // among the field's
  };

  [[nodiscard]] int64_t size() const { return std::ssize(key_starts_); }
  [[nodiscard]] const char* key(int64_t sample) const { return &keys_[key_starts_[sample]]; }
  [[nodiscard]] const Part& part(int64_t sample, size_t field) const {
    return parts_[sample * width_ + field];
  }

  struct Problem {
    std::string member, message;
  };
  // Null if its members are whole.
  [[nodiscard]] const Problem* problem(int64_t sample) const {
    const auto found = problems_.find(sample);
    return found != problems_.end() ? &found->second : nullptr;
  }

  // Some of those that its members have.
  [[nodiscard]] const std::set<std::string>& extensions() const { return extensions_; }

 private:
  int64_t add_sample(std::string_view key);

  size_t width_ = 0;
  std::string keys_;  // each ends with a zero byte
  std::vector<size_t> key_starts_;
  std::vector<Part> parts_;
  std::map<int64_t, Problem> problems_;
  std::set<std::string> extensions_;
};

}  // namespace od::rt::tar
