// The C++20 header for hosts: owning handles over opdock.h, whose contracts hold. Failures throw
// od::Error. A constructor that is given a C handle takes it over.
//
//   const od::Prepared sobel("image.sobel", "border=replicate");
//   const od::Tensor edges = sobel(image);
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cpp/view.hpp"
#include "opdock.h"

namespace od {
inline namespace v1 {

constexpr DLDevice kCpu{kDLCPU, 0};

inline void check(od_status status) {
  if (status == OD_OK) return;
  const od_error* error = od_last_error();
  throw Error(status, od_error_message(), error != nullptr ? error->sample : int64_t{OD_NO_SAMPLE});
}

namespace detail {

template <auto Release>
struct Releaser {
  template <class T>
  void operator()(T* handle) const {
    Release(handle);
  }
};
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

// Calls a C function whose last parameter receives a handle.
template <class T, class Function, class... Args>
T* receive(Function function, Args... args) {
  T* handle = nullptr;
  check(function(args..., &handle));
  return handle;
}

// Collects what an od_each_* function visits, without throwing through it.
template <class Item, auto Keep = std::identity(), class Visited>
std::vector<Item> collect(od_status (*each)(void (*)(void*, Visited), void*)) {
  struct Found {
    std::vector<Item> items;
    bool complete = true;
  } found;
  const auto visit = [](void* data, Visited visited) noexcept {
    try {
      static_cast<Found*>(data)->items.emplace_back(Keep(visited));
    } catch (...) {
      static_cast<Found*>(data)->complete = false;
    }
  };
  check(each(visit, &found));
  if (!found.complete) throw std::bad_alloc();
  return std::move(found.items);
}

}  // namespace detail

inline DLDevice find_device(const std::string& name) {
  DLDevice device{};
  check(od_device_find(name.c_str(), &device));
  return device;
}

inline std::string name_of(DLDevice device) {
  return detail::receive<const od_device_info>(od_device_describe, &device)->name;
}

// Every device, and each backend that has none.
inline std::vector<const od_device_info*> devices() {
  return detail::collect<const od_device_info*>(od_each_device);
}

class Stream {
 public:
  explicit Stream(DLDevice device) { check(od_stream_create(&device, &stream_)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { od_stream_destroy(&stream_); }

  [[nodiscard]] const od_stream* get() const { return &stream_; }
  void synchronize() const { check(od_stream_synchronize(&stream_)); }

 private:
  od_stream stream_ = sized<od_stream>();
};

// When a stream reached the point at which this was made.
class Timestamp {
 public:
  explicit Timestamp(const od_stream* stream)
      : timestamp_(detail::receive<od_timestamp>(od_timestamp_record, stream)) {}

  // Waits for both.
  [[nodiscard]] double seconds_since(const Timestamp& begin) const {
    double seconds = 0;
    check(od_timestamp_seconds(begin.timestamp_.get(), timestamp_.get(), &seconds));
    return seconds;
  }

 private:
  detail::Handle<od_timestamp, od_timestamp_release> timestamp_;
};

// The work that `body` queues on a stream, recorded as a graph and not run.
class Capture {
 public:
  template <class Body>
  Capture(const od_stream* stream, const Body& body) {
    check(od_capture_begin(stream));
    try {
      body();
    } catch (...) {
      od_capture* unfinished = nullptr;
      (void)od_capture_end(stream, &unfinished);
      od_capture_release(unfinished);
      throw;
    }
    capture_.reset(detail::receive<od_capture>(od_capture_end, stream));
  }

  void launch(const od_stream* stream) const { check(od_capture_launch(capture_.get(), stream)); }

 private:
  detail::Handle<od_capture, od_capture_release> capture_;
};

// Owns one of opdock's tensors. Copies share the memory.
class Tensor : public View {
 public:
  Tensor() = default;
  explicit Tensor(od_tensor* owned) : View(owned) {}
  Tensor(const Tensor& other)
      : View(other ? detail::receive<od_tensor>(od_tensor_share, other.get()) : nullptr) {}
  Tensor(Tensor&& other) noexcept : View(other.release()) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap<View>(*this, other);
    return *this;
  }
  ~Tensor() { od_tensor_release(release()); }

  static Tensor empty(const Shape& shape, DLDevice device = kCpu,
                      const od_stream* stream = nullptr) {
    return Tensor(detail::receive<od_tensor>(od_tensor_empty, &shape, &device, stream));
  }
  static Tensor import(od_tensor* foreign, const od_stream* producer = nullptr) {
    return Tensor(detail::receive<od_tensor>(od_tensor_import, foreign, producer));
  }
  static Tensor import(DLManagedTensor* foreign, const od_stream* producer = nullptr) {
    return Tensor(detail::receive<od_tensor>(od_tensor_import_legacy, foreign, producer));
  }
  static Tensor copy_of(View from, DLDevice device = kCpu, const od_stream* stream = nullptr) {
    return Tensor(detail::receive<od_tensor>(od_tensor_to, from.get(), &device, stream));
  }

  [[nodiscard]] Tensor to(DLDevice device, const od_stream* stream = nullptr) const {
    return copy_of(*this, device, stream);
  }
  // The consumer calls the result's deleter.
  [[nodiscard]] od_tensor* export_to(const od_stream* consumer = nullptr) const {
    return detail::receive<od_tensor>(od_tensor_export, get(), consumer);
  }
  [[nodiscard]] od_tensor* release() {
    return const_cast<od_tensor*>(std::exchange<View>(*this, View()).get());
  }
};

// Keeps a plugin loaded.
class Plugin {
 public:
  explicit Plugin(const std::string& path)
      : plugin_(detail::receive<od_plugin>(od_plugin_load, path.c_str())) {}

  [[nodiscard]] od_plugin* get() const { return plugin_.get(); }
  [[nodiscard]] const od_plugin_info& info() const { return *od_plugin_describe(get()); }
  void unload() { plugin_.reset(); }

 private:
  detail::Handle<od_plugin, od_plugin_unload> plugin_;
};

class Operator {
 public:
  explicit Operator(const std::string& name)
      : op_(detail::receive<od_op>(od_op_find, name.c_str())) {}
  explicit Operator(od_op* owned) : op_(owned) {}

  static Operator share(od_op* borrowed) {
    od_op_retain(borrowed);
    return Operator(borrowed);
  }

  [[nodiscard]] od_op* get() const { return op_.get(); }
  [[nodiscard]] const od_op_desc& desc() const { return *od_op_describe(get()); }
  [[nodiscard]] int32_t input_index(const char* name) const {
    return od_op_input_index(get(), name);
  }
  [[nodiscard]] const od_plugin_info& plugin() const { return *od_op_plugin(get()); }

 private:
  detail::Handle<od_op, od_op_release> op_;
};

inline std::vector<Operator> operators() {
  return detail::collect<Operator, Operator::share>(od_each_op);
}

using Explanation = detail::Handle<od_explanation, od_explanation_release>;

struct RunOptions : od_run_options {
  RunOptions() : od_run_options(sized<od_run_options>()) {}
  explicit RunOptions(const od_stream* on) : RunOptions() { stream = on; }
};

// The samples of one input. A batch of one beside a longer one is shared by all samples.
using Batch = std::vector<View>;

namespace detail {

// Calls od_run_batch, or a function like it, and takes the results.
template <class Run, class Target, class Options>
std::vector<Tensor> run_batch(Run run, Target* target, const od_op_desc& desc,
                              const std::vector<Batch>& inputs, const Options& options) {
  size_t size = 1;
  for (const Batch& batch : inputs) size = batch.size() == 1 ? size : batch.size();
  std::vector<const od_tensor*> flat;
  for (const Batch& batch : inputs) {
    if (batch.size() != 1 && batch.size() != size) {
      fail(OD_ERROR_VALUE, desc.name, ": the inputs are batches of ", batch.size(), " and ", size,
           " samples");
    }
    for (size_t sample = 0; sample < size; ++sample)
      flat.push_back(batch[sample % batch.size()].get());
  }
  const size_t num_outputs = Items(desc.outputs).size();
  std::vector<od_tensor*> outputs(num_outputs * size);
  std::vector<Tensor> results;
  results.reserve(outputs.size());
  check(run(target, static_cast<int64_t>(size), flat.data(), static_cast<int32_t>(inputs.size()),
            outputs.data(), static_cast<int32_t>(num_outputs), &options));
  for (od_tensor* output : outputs) {
    if (output != nullptr) results.emplace_back(output);
  }
  return results;
}

inline std::vector<Batch> as_batches(const std::vector<View>& inputs) {
  std::vector<Batch> batches;
  batches.reserve(inputs.size());
  for (const View input : inputs) batches.push_back({input});
  return batches;
}

}  // namespace detail

class Prepared {
 public:
  explicit Prepared(const Operator& op, const std::string& attrs = "",
                    const DLDevice* device = nullptr)
      : prepared_(detail::receive<od_prepared>(od_prepare, op.get(), attrs.c_str(), device)),
        desc_(&op.desc()) {}
  explicit Prepared(const std::string& name, const std::string& attrs = "",
                    const DLDevice* device = nullptr)
      : Prepared(Operator(name), attrs, device) {}
  // With only the kernel at that index, as od_prepare_kernel gives it.
  Prepared(const Operator& op, int32_t kernel, const std::string& attrs, const DLDevice* device)
      : prepared_(detail::receive<od_prepared>(od_prepare_kernel, op.get(), kernel, attrs.c_str(),
                                               device)),
        desc_(&op.desc()) {}

  [[nodiscard]] od_prepared* get() const { return prepared_.get(); }
  [[nodiscard]] const od_op_desc& desc() const { return *desc_; }

  // Runs an operator with one output.
  template <class... Inputs>
  Tensor operator()(const Inputs&... inputs) const {
    const std::array<const od_tensor*, sizeof...(Inputs)> list{View(inputs).get()...};
    od_tensor* output = nullptr;
    check(od_run(get(), list.data(), sizeof...(Inputs), &output, 1, nullptr));
    return Tensor(output);
  }

  // Returns one tensor for each declared output.
  [[nodiscard]] std::vector<Tensor> run(const std::vector<View>& inputs,
                                        const RunOptions& options = {}) const {
    return run_batch(detail::as_batches(inputs), options);
  }

  void run_into(const std::vector<View>& inputs, const std::vector<View>& outputs,
                const RunOptions& options = {}) const {
    const auto in = pointers(inputs);
    auto out = pointers(outputs);
    if (std::ranges::count(out, nullptr) != 0) fail(OD_ERROR_VALUE, "an output is missing");
    check(od_run(get(), in.data(), static_cast<int32_t>(in.size()), out.data(),
                 static_cast<int32_t>(out.size()), &options));
  }

  // Returns the samples of each output in turn; a per-batch output has one.
  [[nodiscard]] std::vector<Tensor> run_batch(const std::vector<Batch>& inputs,
                                              const RunOptions& options = {}) const {
    return detail::run_batch(od_run_batch, get(), desc(), inputs, options);
  }

  // Says how the call would run, without running it.
  [[nodiscard]] Explanation explain(const std::vector<View>& inputs,
                                    RunOptions options = {}) const {
    od_explanation* explanation = nullptr;
    options.flags |= OD_RUN_DRY;
    options.explanation = &explanation;
    (void)run(inputs, options);
    return Explanation(explanation);
  }

 private:
  static std::vector<od_tensor*> pointers(const std::vector<View>& views) {
    std::vector<od_tensor*> list;
    list.reserve(views.size());
    for (const View view : views) list.push_back(const_cast<od_tensor*>(view.get()));
    return list;
  }

  detail::Handle<od_prepared, od_prepared_release> prepared_;
  const od_op_desc* desc_;
};

}  // namespace v1
}  // namespace od
