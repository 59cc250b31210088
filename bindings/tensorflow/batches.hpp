// What the dataset op does with a loader, apart from TensorFlow's types.
//
// This header is C++17, as TensorFlow is: Abseil's functions have other symbols under C++20.
#pragma once

#include <opdock/loader.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace od::tensorflow {

// The status of what a function of this file has thrown.
od_status code_of(const std::exception& error);

// A loader that graphs name by a token, since TensorFlow copies a dataset through its graph.
struct SharedLoader;
std::shared_ptr<SharedLoader> find_loader(const std::string& token);
// Negative if it is not known.
int64_t length_of(const SharedLoader& shared);

// One array of a batch, which it keeps.
struct Field {
  std::string dtype;
  std::vector<int64_t> shape;
  std::shared_ptr<const od_tensor> tensor;
};

struct Batch {
  std::vector<Field> fields;         // none at the end
  std::vector<std::string> skipped;  // why each sample that was replaced is bad
};

// One iterator's epoch, which begins when its first batch is asked for. One thread at a time.
class Batches {
 public:
  explicit Batches(std::shared_ptr<SharedLoader> shared) : shared_(std::move(shared)) {}
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  ~Batches() { stop(); }

  // Says where copies go, and the stream in whose order. Throws if `must_match`, and the loader is
  // on another device.
  void read_on(const std::string& device, void* stream, bool must_match);

  // Gives nothing if it is cancelled while it waits. Throws where the samples' shapes differ.
  std::optional<Batch> next(const std::function<bool()>& is_cancelled);
  // The memory is compact.
  void copy(const Field& field, void* memory) const;

  // Checkpoints hold these, so later releases must read them.
  using Saved = std::array<std::pair<const char*, int64_t>, 7>;
  [[nodiscard]] Saved save() const;
  void restore(const Saved& saved);

 private:
  bool wait(const std::function<bool()>& is_cancelled);
  void stop() noexcept;

  const std::shared_ptr<SharedLoader> shared_;
  od_stream stream_{};
  std::unique_ptr<od_pass, decltype(&od_pass_release)> pass_{nullptr, od_pass_release};
  std::optional<od_loader_state> state_;  // once the epoch is settled; at its end, the next one's
  bool has_ended_ = false;
};

}  // namespace od::tensorflow
