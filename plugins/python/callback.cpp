#include "python/callback.hpp"

#include <opdock/cpp/view.hpp>
#include <optional>
#include <utility>

#include "python/arguments.hpp"

namespace od::python {
namespace {

// Giving up the GIL may mean waiting for it, which a short copy is not worth.
constexpr int64_t kLongCopyBytes = 256 << 10;

// Each level takes more of the C stack than Python's own limit on recursion allows for.
constexpr int kDeepestNesting = 64;

thread_local const od_call* running = nullptr;
thread_local int nesting = 0;

struct EndTensor {
  void operator()(od_tensor* tensor) const { tensor->deleter(tensor); }
};
using Retained = std::unique_ptr<od_tensor, EndTensor>;

bool is_sequence(const Object& object) {
  return PyTuple_Check(object.get()) || PyList_Check(object.get());
}

// Takes the container, so that an item that nothing else holds is left with one reference.
std::vector<Object> items_of(Object container) {
  const Object tuple = checked(OD_PY(PySequence_Tuple, container.get()));
  container = nullptr;
  std::vector<Object> items(OD_PY(PyTuple_Size, tuple.get()));
  for (int64_t at = 0; at < std::ssize(items); ++at) {
    items[at] = share(OD_PY(PyTuple_GetItem, tuple.get(), at));
  }
  return items;
}

// Makes a call the thread's, and its stream that of the array libraries.
class Entered {
 public:
  Entered(const od_call& call, const Definition& definition)
      : arrays_(*definition.arrays),
        entered_(enter(call, definition)),
        outer_(std::exchange(running, &call)) {
    ++nesting;
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() {  // NOLINT(bugprone-exception-escape): Python has these functions
    running = outer_;
    --nesting;
    PyObject* type = nullptr;
    PyObject* value = nullptr;
    PyObject* traceback = nullptr;
    OD_PY(PyErr_Fetch, &type, &value, &traceback);
    if (!Object(arrays_.leave(entered_.get()))) OD_PY(PyErr_WriteUnraisable, entered_.get());
    OD_PY(PyErr_Restore, type, value, traceback);
  }

  [[nodiscard]] Object wrap(od_tensor* tensor) const {
    return checked(arrays_.wrap(entered_.get(), tensor));
  }

 private:
  static Object enter(const od_call& call, const Definition& definition) {
    if (nesting < kDeepestNesting) return checked(definition.arrays->enter(definition.kind, &call));
    OD_PY(PyErr_Format, *static_cast<PyObject**>(find("PyExc_RecursionError")),
          "Python operators are nested more than %d deep", kDeepestNesting);
    throw Raised();
  }

  const Arrays& arrays_;
  Object entered_;
  const od_call* outer_;
};

// One call, with the GIL. `sample` follows the sample that is being worked on.
class Invocation {
 public:
  Invocation(const od_call& call, std::vector<Retained>& tensors, int64_t& sample)
      : call_(call),
        callback_(Callback::of(call)),
        definition_(callback_.definition),
        tensors_(tensors),
        sample_(sample),
        keywords_(keywords_of(call)),
        inputs_(call.num_inputs),
        entered_(call, definition_) {}

  void run_each_sample() {
    for (sample_ = 0; sample_ < call_.batch_size; ++sample_) {
      if (call_.host->is_cancelled(&call_) != 0) fail(OD_ERROR_FAILED, "the run was cancelled");
      for (int index = 0; index < call_.num_inputs; ++index) inputs_[index] = wrap(index, sample_);
      call_function();
      for (int index = 0; index < call_.num_outputs; ++index)
        set_output(index, std::move(results_[index]));
    }
  }

  void run_batch() {
    for (int index = 0; index < call_.num_inputs; ++index) {
      if (call_.inputs[index * call_.batch_size] == nullptr) continue;
      inputs_[index] = checked(OD_PY(PyList_New, call_.batch_size));
      for (int64_t sample = 0; sample < call_.batch_size; ++sample) {
        PyObject* array = wrap(index, sample).release();
        OD_PY(PyList_SetItem, inputs_[index].get(), sample, array);
      }
    }
    call_function();
    for (int index = 0; index < call_.num_outputs; ++index) {
      std::vector<Object> samples = samples_of(index, std::move(results_[index]));
      for (sample_ = 0; sample_ < call_.batch_size; ++sample_) {
        set_output(index, std::move(samples[sample_]));
      }
      sample_ = OD_NO_SAMPLE;
    }
  }

 private:
  Object wrap(int index, int64_t sample) {
    od_tensor* tensor = tensors_[index * call_.batch_size + sample].release();
    return tensor != nullptr ? entered_.wrap(tensor) : nullptr;
  }

  // Leaves one result for each output.
  void call_function() {
    if (definition_.takes_seed) set_seed(keywords_, call_, sample_);
    set_variables(keywords_, call_, sample_);
    Object result = call_with(definition_.function, inputs_, definition_.defaults, keywords_);
    results_.clear();
    if (result.get() == none()) {
      if (call_.num_outputs == 0) return;
      fail(OD_ERROR_TYPE, "the function returned None; expected ", call_.num_outputs,
           call_.num_outputs == 1 ? " result" : " results");
    }
    if (holds_results(result)) {
      results_ = items_of(std::move(result));
    } else {
      results_.push_back(std::move(result));
    }
    if (std::ssize(results_) != call_.num_outputs) {
      fail(OD_ERROR_VALUE, "the function returned ", results_.size(),
           results_.size() == 1 ? " result" : " results", "; expected ", call_.num_outputs,
           " (num_outputs)");
    }
  }

  // As opposed to being one result, which for a batch is itself a sequence.
  [[nodiscard]] bool holds_results(const Object& result) const {
    if (!is_sequence(result)) return false;
    if (!definition_.takes_batch || call_.num_outputs != 1) return true;
    const Object first(OD_PY(PySequence_GetItem, result.get(), 0));
    OD_PY(PyErr_Clear);
    return first && is_sequence(first);
  }

  // A dense array does for a list of its rows.
  [[nodiscard]] std::vector<Object> samples_of(int index, Object result) const {
    const std::string& name = callback_.outputs[index];
    if (OD_PY(PySequence_Check, result.get()) == 0 || PyUnicode_Check(result.get()) ||
        OD_PY(PySequence_Size, result.get()) < 0) {
      OD_PY(PyErr_Clear);
      fail(OD_ERROR_TYPE, "output '", name, "' is of type ", Py_TYPE(result.get())->tp_name,
           "; expected a list with an array for each sample");
    }
    std::vector<Object> samples = items_of(std::move(result));
    if (std::ssize(samples) != call_.batch_size) {
      fail(OD_ERROR_VALUE, "output '", name, "' has ", samples.size(),
           samples.size() == 1 ? " sample" : " samples", "; expected ", call_.batch_size);
    }
    return samples;
  }

  // The result is copied or taken before the function runs again, and may reuse its memory.
  void set_output(int index, Object result) {
    od_tensor* tensor =
        definition_.arrays->unwrap(result.get(), &call_, callback_.outputs[index].c_str(), sample_);
    if (tensor == nullptr) throw Raised();
    std::optional<WithoutGil> released;
    if (View(tensor).bytes() >= kLongCopyBytes) released.emplace();
    if (call_.host->set_output(&call_, index, sample_, tensor) != OD_OK) throw Raised();
  }

  const od_call& call_;
  const Callback& callback_;
  const Definition& definition_;
  std::vector<Retained>& tensors_;
  int64_t& sample_;
  Object keywords_;
  std::vector<Object> inputs_;
  std::vector<Object> results_;
  Entered entered_;
};

void synchronize(const od_call& call) {
  const auto* calls =
      static_cast<const od_calls_extension*>(call.host->extension(OD_CALLS_EXTENSION, 1));
  const od_stream stream{sizeof(od_stream), call.device, call.stream, 0};
  if (const od_status status = calls->stream_synchronize(&stream); status != OD_OK) {
    fail(status, calls->last_error()->message);
  }
}

// Copies and waits come before the GIL is taken, and after.
od_status run(const od_call& call) {
  const Definition& definition = Callback::of(call).definition;
  std::vector<Retained> tensors(call.num_inputs * call.batch_size);
  for (size_t at = 0; at < tensors.size(); ++at) {
    if (call.inputs[at] == nullptr) continue;
    // A lent input that all samples share is copied once.
    const bool repeats = at > 0 && call.inputs[at] == call.inputs[at - 1];
    od_tensor* kept = nullptr;
    const od_status status =
        call.host->retain(&call, repeats ? tensors[at - 1].get() : call.inputs[at], &kept);
    if (status != OD_OK) return status;
    tensors[at].reset(kept);
  }
  if (definition.synchronizes) synchronize(call);
  const od_status status = with_python(call, [&](int64_t& sample) {
    Invocation invocation(call, tensors, sample);
    definition.takes_batch ? invocation.run_batch() : invocation.run_each_sample();
  });
  if (definition.synchronizes && status == OD_OK) synchronize(call);
  return status;
}

}  // namespace

Callback::Callback(const od_op_desc& desc, const Definition& given) : definition(given) {
  for (const od_arg_desc* output : Items(desc.outputs)) outputs.emplace_back(output->name);
  for (int at = 0; desc.attrs[at] != nullptr; ++at) {
    if ((desc.attrs[at]->flags & OD_ATTR_VARIABLE) != 0) variables.push_back(at);
  }
  for (PyObject* object : {given.function, given.shapes, given.defaults, given.kind})
    OD_PY(Py_IncRef, object);
}

Callback::~Callback() {
  for (PyObject* object :
       {definition.function, definition.shapes, definition.defaults, definition.kind}) {
    release_anywhere(object);
  }
}

od_status run_callback(const od_call* call) noexcept {
  try {
    return run(*call);
  } catch (...) {
    return report_failure(*call, OD_NO_SAMPLE);
  }
}

const od_call* current_call() { return running; }

}  // namespace od::python
