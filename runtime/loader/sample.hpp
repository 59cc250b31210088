// One sample on its way from a source into a batch.
#pragma once

#include <opdock/loader.h>

#include <optional>
#include <vector>

#include "loader/file_memory.hpp"
#include "support/failure.hpp"

namespace od::rt {

// A tensor, or what it will be made from.
struct Field {
  static constexpr int32_t kInteger = -1;  // a kind that reading turns into an array

  int32_t kind = OD_FIELD_ARRAY;
  std::shared_ptr<const Tensor> tensor = {};
  int64_t integer = 0;
  std::string path = {};          // of the file, if it is in one
  std::string member = {};        // its name, if that is an archive
  int64_t offset = 0, bytes = 0;  // in the file; of a whole one, known once it has been opened

  static Field of_text(std::string_view text);
  [[nodiscard]] std::string name() const;
};

// Copies share the tensors.
struct Sample {
  int64_t index;  // in the source
  std::vector<Field> fields = {};
  std::optional<Cause> problem = {};
  std::optional<int64_t> place = {};  // in a sampler's order
  std::string bad_file = {};          // the one that `problem` is about, if that is known

  // Makes the fields' tensors, or sets `problem`. A relative path starts from `base`. A file that
  // finds no room is only fetched into the system's cache, and has no tensor until the next `read`.
  void read(const std::string& base, FileMemory& memory);
  [[nodiscard]] bool lacks_file() const;
  [[nodiscard]] int64_t file_bytes() const;

  // Of its files; empty if it has none.
  [[nodiscard]] std::string name() const;
  // The cause, with that name or the index in its message.
  [[nodiscard]] Cause blame(Cause cause) const;
};

}  // namespace od::rt
