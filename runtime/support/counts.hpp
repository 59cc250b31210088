// What kernels have counted, such as the files that each decoder took.
#pragma once

#include <opdock/options.h>

#include <map>
#include <string>
#include <vector>

namespace od::rt {

class Counts {
 public:
  void add(std::string_view what, int64_t amount) { amounts_[std::string(what)] += amount; }
  void add(const Counts& other) {
    for (const auto& [what, amount] : other.amounts_) amounts_[what] += amount;
  }

  // For C. It lasts until these are changed, copied over or ended.
  const od_count* const* list() {
    entries_.clear();
    for (const auto& [what, amount] : amounts_)
      entries_.push_back({sizeof(od_count), what.c_str(), amount});
    list_.assign(entries_.size() + 1, nullptr);
    for (size_t at = 0; at < entries_.size(); ++at) list_[at] = &entries_[at];
    return list_.data();
  }

 private:
  std::map<std::string, int64_t> amounts_;
  std::vector<od_count> entries_;
  std::vector<const od_count*> list_;
};

}  // namespace od::rt
