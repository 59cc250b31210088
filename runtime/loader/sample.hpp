// One sample on its way from a source into a batch.
#pragma once

#include <optional>
#include <vector>

#include "loader/file_memory.hpp"
#include "support/failure.hpp"

namespace od::rt {

// Copies share the tensors.
struct Sample {
  int64_t index;          // in the source
  std::string path = {};  // empty unless it has a file
  std::optional<int64_t> label = {};
  std::vector<std::shared_ptr<const Tensor>> fields = {};
  std::optional<Cause> problem = {};
  int64_t file_bytes = 0;
  bool has_all_fields = false;

  // Puts the file before the fields and the label after them, or sets `problem`. A relative path
  // starts from `base`. A file that finds no room is only fetched into the system's cache, and its
  // field is null until the next `read`.
  void read(const std::string& base, FileMemory& memory);
  [[nodiscard]] bool lacks_file() const { return !path.empty() && !problem && !fields[0]; }

  // The cause, with the file or the index in its message.
  [[nodiscard]] Cause blame(Cause cause) const;
};

}  // namespace od::rt
