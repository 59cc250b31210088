#include "batches.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <opdock/loader.hpp>
#include <thread>

namespace od::tensorflow {

struct SharedLoader {
  SharedLoader(od_loader* borrowed, std::string home)
      : loader(Loader::share(borrowed)), device(std::move(home)) {}

  Loader loader;
  const std::string device;
  std::mutex beginning;        // held until a pass has given a batch, since only then does it count
  std::atomic<int> passes{0};  // that are open
};

namespace {

struct Table {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<SharedLoader>> by_token;
};

// Never destroyed: TensorFlow's threads outlive main.
Table& table() {
  static auto* const all = new Table;
  return *all;
}

}  // namespace

// The token stands for the loader until the result is released and its datasets have ended. Returns
// null if there is no memory.
extern "C" OD_EXPORT void* opdock_tensorflow_share(const char* token, od_loader* loader,
                                                   const char* device) try {
  auto shared = std::make_shared<SharedLoader>(loader, device);
  const std::scoped_lock lock(table().mutex);
  std::erase_if(table().by_token, [](const auto& entry) { return entry.second.expired(); });
  table().by_token[token] = shared;
  return new std::shared_ptr(std::move(shared));
} catch (const std::exception&) {
  return nullptr;
}

extern "C" OD_EXPORT void opdock_tensorflow_release(void* shared) {
  delete static_cast<std::shared_ptr<SharedLoader>*>(shared);
}

extern "C" OD_EXPORT bool opdock_tensorflow_is_used(const char* token) {
  const std::scoped_lock lock(table().mutex);
  return std::ranges::any_of(table().by_token, [token](const auto& entry) {
    return entry.first == token && !entry.second.expired();
  });
}

od_status code_of(const std::exception& error) {
  od_clear_error();
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->code() : OD_ERROR_FAILED;
}

std::shared_ptr<SharedLoader> find_loader(const std::string& token) {
  const std::scoped_lock lock(table().mutex);
  const auto found = table().by_token.find(token);
  if (auto shared = found != table().by_token.end() ? found->second.lock() : nullptr) return shared;
  fail(OD_ERROR_NOT_FOUND,
       "opdock: the dataset's loader has ended, or is another process's; make the dataset where it "
       "is read, as distribute_datasets_from_function does");
}

int64_t length_of(const SharedLoader& shared) { return shared.loader.length(); }

void Batches::read_on(const std::string& device, void* stream, bool must_match) {
  if (must_match && device != shared_->device) {
    fail(OD_ERROR_VALUE, "opdock: the loader is on ", shared_->device,
         ", but TensorFlow reads the dataset on ", device,
         ". Make the dataset under tf.device of the loader's device; steps such as map and repeat "
         "run on the CPU. Or allow a copy with fail_on_device_mismatch=False");
  }
  stream_ = {sizeof(od_stream), find_device(device), stream, 0};
}

bool Batches::wait(const std::function<bool()>& is_cancelled) {
  constexpr double kBetweenChecks = 0.05;
  for (int32_t is_ready = 0; !is_cancelled();) {
    check(od_pass_wait(pass_.get(), kBetweenChecks, &is_ready));
    if (is_ready != 0) return true;
  }
  return false;
}

std::optional<Batch> Batches::next(const std::function<bool()>& is_cancelled) {
  if (has_ended_) return Batch{};
  std::unique_lock beginning(shared_->beginning, std::defer_lock);
  if (!pass_) beginning.lock();
  const bool is_restored = state_.has_value();
  if (!is_restored) state_ = shared_->loader.next_state();
  od_loader_state& state = *state_;
  if (!pass_) {
    if (is_restored) shared_->loader.set_state(state);
    pass_.reset(detail::receive<od_pass>(od_loader_begin, shared_->loader.get()));
    // The position is this iterator's alone, however few batches it takes. So is the epoch of one
    // that overlaps another, whose end would otherwise give that epoch out again.
    const bool overlaps = shared_->passes++ > 0;
    if (is_restored || overlaps) shared_->loader.set_epoch(state.epoch + 1);
  }
  if (!wait(is_cancelled)) return std::nullopt;
  const std::shared_ptr<od_batch> batch =
      LoadedBatch(detail::receive<od_batch>(od_pass_next, pass_.get()));
  if (!batch) {
    pass_.reset();
    --shared_->passes;
    has_ended_ = true;
    state.position = 0;
    ++state.epoch;
    return Batch{};
  }
  state.position = batch->position;
  Batch result;
  for (const od_skip* skip : Items(batch->skipped)) {
    result.skipped.push_back(text(skip->path != nullptr ? skip->path : text("sample ", skip->index),
                                  ": ", skip->message));
  }
  for (int32_t at = 0; at < batch->num_fields; ++at) {
    const od_tensor* dense = batch->fields[at]->dense;
    if (dense == nullptr) {
      fail(OD_ERROR_VALUE, "opdock: the samples in array ", at,
           " of a batch differ in shape, which a tf.Tensor cannot hold; resize or pad them in the "
           "graph");
    }
    const View view(dense);
    result.fields.push_back(
        {name_of(view.dtype()), {view.shape().begin(), view.shape().end()}, {batch, dense}});
  }
  return result;
}

void Batches::copy(const Field& field, void* memory) const {
  od_tensor target{field.tensor->version, nullptr, nullptr, 0, field.tensor->dl_tensor};
  target.dl_tensor.data = memory;
  target.dl_tensor.device = stream_.device;
  target.dl_tensor.strides = nullptr;
  target.dl_tensor.byte_offset = 0;
  check(
      od_tensor_copy(&target, field.tensor.get(), same(stream_.device, kCpu) ? nullptr : &stream_));
}

Batches::Saved Batches::save() const {
  const od_loader_state state = state_ ? *state_ : shared_->loader.next_state();
  return {{{"seed", static_cast<int64_t>(state.seed)},
           {"position", state.position},
           {"source_size", state.source_size},
           {"epoch", state.epoch},
           {"num_shards", state.num_shards},
           {"flags", static_cast<int64_t>(state.flags)},
           {"has_ended", has_ended_ ? 1 : 0}}};
}

void Batches::restore(const Saved& saved) {
  const od_loader_state state{sizeof(od_loader_state),
                              static_cast<uint64_t>(saved[0].second),
                              saved[1].second,
                              saved[2].second,
                              static_cast<uint32_t>(saved[3].second),
                              static_cast<int32_t>(saved[4].second),
                              static_cast<uint64_t>(saved[5].second)};
  shared_->loader.set_state(state);
  stop();
  state_ = state;
  has_ended_ = saved[6].second != 0;
}

// TensorFlow ends an iterator with the GIL held, which the pass's threads may be waiting for.
void Batches::stop() noexcept {
  if (!pass_) return;
  --shared_->passes;
  try {
    std::thread([ended = std::move(pass_)] {}).detach();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has then ended here
  }
}

}  // namespace od::tensorflow
