// Samples that a host's function gives by their indices.
#include <mutex>

#include "loader/given_sample.hpp"
#include "loader/indexed_source.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

class Request : public od_request {
 public:
  Request(std::span<const int64_t> wanted, const ShardOrder& order)
      : od_request{sizeof(od_request), wanted.data(), std::ssize(wanted), order.seed, &next_, copy},
        epoch_(order.epoch) {
    taken_.reserve(wanted.size());
    move_on();
  }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() = default;

  std::vector<Sample> finish(od_status status) && {
    Cause cause = status != OD_OK ? failure_in(next_, status, next_.index) : Cause();
    if (failure_) std::rethrow_exception(failure_);
    if (status != OD_OK) throw Failure({std::move(cause)});
    if (std::ssize(taken_) < count)
      fail(OD_ERROR_VALUE, "the source did not give sample ", next_.index);
    return std::move(taken_);
  }

 private:
  static od_status copy(od_request* request) noexcept {
    auto& self = *static_cast<Request*>(request);
    try {
      self.add();
      return OD_OK;
    } catch (...) {
      self.failure_ = std::current_exception();
      return OD_ERROR_FAILED;
    }
  }

  void add() {
    if (std::ssize(taken_) == count)
      fail(OD_ERROR_VALUE, "the source gave more samples than were wanted");
    const int64_t index = indices[taken_.size()];
    if (next_.message != nullptr) {
      taken_.push_back({.index = index, .problem = Cause{OD_ERROR_DATA, index, next_.message}});
    } else if (taken_.emplace_back(copy_of(next_, index)).fields.empty()) {
      fail(OD_ERROR_VALUE, "sample ", index, " has no fields");
    }
    move_on();
  }

  void move_on() {
    next_ = sized<od_sample>();
    next_.index = indices[std::min(std::ssize(taken_), count - 1)];
    next_.epoch = epoch_;
  }

  uint32_t epoch_;
  od_sample next_{};
  std::vector<Sample> taken_;
  std::exception_ptr failure_;
};

class Dataset final : public IndexedSource {
 public:
  explicit Dataset(const od_dataset_desc& desc) : desc_(desc) {}
  ~Dataset() override {
    if (desc_.destroy != nullptr) desc_.destroy(desc_.data);
  }

  [[nodiscard]] int64_t size() const override { return desc_.count; }

  [[nodiscard]] std::vector<Sample> fetch(std::span<const int64_t> indices,
                                          const ShardOrder& order) override {
    Request request(indices, order);
    // The reader of the next batches must not overtake a runner that waits for substitutes.
    std::unique_lock next_in_line(line_);
    const std::scoped_lock lock(mutex_);
    next_in_line.unlock();
    const od_status status = desc_.get(desc_.data, &request);
    return std::move(request).finish(status);
  }

 private:
  const od_dataset_desc desc_;
  std::mutex line_, mutex_;
};

}  // namespace

Ref<IndexedSource> make_dataset(const od_dataset_desc& desc) {
  const od_dataset_desc whole = read_known(desc, "od_dataset_desc");
  try {
    need(read_sized(desc, "od_dataset_desc").get, "od_dataset_desc.get");
    if (whole.count < 0) fail(OD_ERROR_VALUE, "the number of samples is negative");
    return make_ref<Dataset>(whole);
  } catch (...) {
    if (whole.destroy != nullptr) whole.destroy(whole.data);
    throw;
  }
}

}  // namespace od::rt
