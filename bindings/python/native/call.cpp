#include "call.hpp"

#include "descriptions.hpp"
#include "errors.hpp"
#include "operands.hpp"
#include "results.hpp"

namespace od::py {
namespace {

bool is_given(PyObject* object) { return object != nullptr && object != Py_None; }

uint64_t parse_seed(nb::handle seed) {
  if (PyIndex_Check(seed.ptr()) == 0 || PyBool_Check(seed.ptr())) {
    fail(OD_ERROR_TYPE, "seed is of type ", kind_of(seed), "; expected an integer");
  }
  uint64_t value = 0;
  if (!nb::try_cast(checked(PyNumber_Index(seed.ptr())), value)) {
    fail(OD_ERROR_VALUE, "seed is ", text_of(nb::str(seed)), "; expected 0 to 2^64 - 1");
  }
  return value;
}

class Call {
 public:
  Call(const Schema& schema, const Request& request)
      : schema_(schema),
        request_(request),
        layout_(schema, request.inputs, request.out),
        operands_(schema, layout_) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  // Ends the results that were not handed over.
  ~Call() {
    for (; next_result_ < end_of_results_; ++next_result_) {
      const size_t index = next_result_ / layout_.batch_size;
      if (is_made_[index]) od_tensor_release(operands_.outputs()[next_result_]);
    }
  }

  nb::object run(od_prepared* prepared, const std::optional<DLDevice>& device) {
    ready_operands(device);
    od_explanation* explanation = nullptr;
    if (request_.explains) {
      options_.flags = OD_RUN_DRY;
      options_.explanation = &explanation;
    }
    if (allocator_ && layout_.batch_size > 1 && !request_.explains && is_on_stream(device)) {
      allocate_batches(prepared);
    }
    const od_status status = invoke(od_run_batch, prepared, options_);
    const Explanation account(explanation);
    if (status != OD_OK && allocator_) allocator_->raise_failure();
    check_status(status, layout_.is_batch);
    return account ? describe(*account) : results();
  }

  nb::object run(const od_graph* graph, const std::optional<DLDevice>& device) {
    ready_operands(device);
    auto options = sized<od_graph_options>();
    options.device = device ? &*device : nullptr;
    options.stream = options_.stream;
    options.key = options_.key;
    check_status(invoke(od_graph_run, graph, options), layout_.is_batch);
    return results();
  }

 private:
  void ready_operands(const std::optional<DLDevice>& device) {
    if (operands_.has_device() || (device && !is_host(*device))) {
      choose_stream(device && !is_host(*device) ? *device : operands_.first_device());
    } else if (is_given(request_.stream)) {
      (void)GivenStream(request_.stream);
    }
    operands_.finish(options_.stream);
    if (!is_given(request_.seed)) return;
    std::span indices = request_.indices;
    if (indices.empty() && branch_indices().size() == layout_.batch_size) {
      indices = own_indices_ = branch_indices();
    }
    if (!indices.empty() && indices.size() != layout_.batch_size) {
      fail(OD_ERROR_VALUE, "there are ", indices.size(), " indices, but the batch has ",
           layout_.batch_size, " samples");
    }
    key_ = {sizeof(od_random_key),
            parse_seed(request_.seed),
            request_.epoch,
            0,
            indices.empty() ? nullptr : indices.data(),
            nullptr};
    options_.key = &key_;
  }

  template <class Function, class Callee, class Options>
  od_status invoke(Function function, Callee* callee, const Options& options) {
    for (size_t index = 0; index < layout_.num_outputs; ++index) {
      is_made_[index] =
          layout_.batch_size == 0 || operands_.outputs()[index * layout_.batch_size] == nullptr;
    }
    if (!request_.explains) operands_.note_writes();
    const od_status status = without_gil([&] {
      return function(callee, static_cast<int64_t>(layout_.batch_size), operands_.inputs(),
                      static_cast<int32_t>(layout_.inputs.size()), operands_.outputs(),
                      static_cast<int32_t>(layout_.num_outputs), &options);
    });
    if (status == OD_OK) end_of_results_ = layout_.num_outputs * layout_.batch_size;
    return status;
  }

  void choose_stream(DLDevice device) {
    const ArrayType* lead = operands_.lead();
    const bool lead_has_gpu =
        lead != nullptr && lead->has_streams && lead->has_cuda && device.device_type == kDLCUDA;
    std::optional<od_stream> chosen;
    if (is_given(request_.stream)) chosen = GivenStream(request_.stream).on(device);
    if (!chosen) chosen = operands_.current_stream(device);
    if (!chosen && lead_has_gpu) chosen = stream_on(device, lead->current_stream(device));
    stream_ = chosen ? *chosen : ambient_or_default(device);
    options_.stream = &stream_;

    // What a kernel makes itself would have to be copied into the library's memory.
    const bool is_all_given = layout_.out != nullptr && !layout_.out_is_listed;
    if (!lead_has_gpu || is_all_given || schema_.makes_outputs) return;
    const bool is_current = lead->current_stream(device) == stream_.handle;
    if (!is_current && !is_given(request_.stream)) return;
    allocator_ = std::make_unique<FrameworkAllocator>(*lead, stream_, is_current);
    allocator_->install(options_);
  }

  // Whether the call's device is certain to be its stream's.
  [[nodiscard]] bool is_on_stream(const std::optional<DLDevice>& device) const {
    if (device) return !is_host(*device);
    const od_tensor* first = layout_.inputs.empty() ? nullptr : operands_.inputs()[0];
    return first != nullptr && !Schema::has(schema_.inputs, 0, OD_ARG_HOST) &&
           !Schema::has(schema_.inputs, 0, OD_ARG_SHAPE_ONLY) &&
           same(home_of(first->dl_tensor.device), stream_.device);
  }

  // A library takes far longer to allocate each sample than to split one array.
  void allocate_batches(od_prepared* prepared) {
    const size_t count = layout_.batch_size;
    std::vector<Shape> shapes(layout_.num_outputs * count);
    std::vector<od_shape*> pointers;
    pointers.reserve(shapes.size());
    for (Shape& shape : shapes) pointers.push_back(&shape);
    const od_status status = without_gil([&] {
      return od_infer(prepared, static_cast<int64_t>(count), operands_.inputs(),
                      static_cast<int32_t>(layout_.inputs.size()), pointers.data(),
                      static_cast<int32_t>(layout_.num_outputs));
    });
    check_status(status, true);
    for (size_t index = 0; index < layout_.num_outputs; ++index) {
      od_tensor** const samples = operands_.outputs() + index * count;
      if (*samples != nullptr || Schema::at(schema_.outputs, index)->length != nullptr ||
          Schema::has(schema_.outputs, index, OD_ARG_HOST) ||
          Schema::has(schema_.outputs, index, OD_ARG_PER_BATCH)) {
        continue;
      }
      dense_[index] =
          allocator_->allocate_batch(std::span(shapes).subspan(index * count, count), samples);
    }
  }

  // The user chose no stream, so each library's later work must come after the call.
  void rejoin() {
    for (const od_stream& other : operands_.other_streams()) {
      const bool shares_device = same(other.device, stream_.device);
      const od_stream ours = shares_device ? stream_ : stream_on(other.device, nullptr);
      check_status(od_stream_wait(&other, &ours));
    }
  }

  nb::object take_result() {
    od_tensor* tensor = operands_.outputs()[next_result_++];
    if (const nb::handle array = allocator_ ? allocator_->find(tensor) : nb::handle();
        array.is_valid()) {
      return nb::borrow(array);
    }
    return to_array(Tensor(tensor), operands_.lead(), true);
  }

  nb::object result(size_t index) {
    next_result_ = index * layout_.batch_size;
    if (!is_made_[index] || (layout_.batch_size == 0 && layout_.output(index) != nullptr)) {
      next_result_ += layout_.batch_size;
      if (dense_[index].is_valid()) return nb::list(dense_[index]);
      PyObject* given = layout_.output(index);
      return given != nullptr ? nb::borrow(given) : nb::none();
    }
    if (!layout_.is_batch || Schema::has(schema_.outputs, index, OD_ARG_PER_BATCH)) {
      return take_result();
    }
    nb::list samples;
    for (size_t sample = 0; sample < layout_.batch_size; ++sample) samples.append(take_result());
    return samples;
  }

  nb::object results() {
    if (!is_given(request_.stream)) rejoin();
    if (layout_.num_outputs == 1) return result(0);
    if (layout_.num_outputs == 0) return nb::none();
    nb::list all;
    for (size_t index = 0; index < layout_.num_outputs; ++index) all.append(result(index));
    return nb::tuple(all);
  }

  const Schema& schema_;
  const Request& request_;
  Layout layout_;
  Operands operands_;
  SmallArray<bool, 8> is_made_{layout_.num_outputs};
  SmallArray<nb::handle, 8> dense_{layout_.num_outputs};  // where all samples are one array
  RunOptions options_;
  od_stream stream_;
  std::vector<uint64_t> own_indices_;
  od_random_key key_;
  std::unique_ptr<FrameworkAllocator> allocator_;
  size_t next_result_ = 0;
  size_t end_of_results_ = 0;
};

}  // namespace

std::vector<uint64_t>& branch_indices() {
  thread_local std::vector<uint64_t> indices;
  return indices;
}

nb::object run(od_prepared* prepared, const std::optional<DLDevice>& device, const Schema& schema,
               const Request& request) {
  return Call(schema, request).run(prepared, device);
}

nb::object run(const od_graph* graph, const std::optional<DLDevice>& device, const Schema& schema,
               const Request& request) {
  return Call(schema, request).run(graph, device);
}

}  // namespace od::py
