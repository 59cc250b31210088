// What a pass hands out.
#pragma once

#include <opdock/loader.h>

#include <deque>

#include "loader/sample.hpp"

namespace od::rt {

class Batch : public od_batch {
 public:
  explicit Batch(uint32_t of_epoch);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() = default;

  void set_indices(std::vector<uint64_t> of_samples);
  void add_skip(const Sample& sample, const Cause& cause);
  // Samples of one shape become one tensor, by a copy unless they lie back to back.
  void add_field(Queues& queues, std::vector<TensorPtr> samples, bool is_per_batch);

 private:
  struct Field : od_field {
    std::vector<TensorPtr> tensors;
    std::vector<const od_tensor*> list;
  };
  struct Skip : od_skip {
    std::string own_path, own_message;
  };

  std::vector<uint64_t> indices_;
  std::deque<Field> fields_;
  std::deque<Skip> skips_;
  std::vector<const od_field*> field_list_{nullptr};
  std::vector<const od_skip*> skip_list_{nullptr};
};

}  // namespace od::rt
