#include "operands.hpp"

#include "errors.hpp"
#include "numpy.hpp"
#include "tensor.hpp"
#include "torch.hpp"

namespace od::py {
namespace {

bool is_absent(PyObject* object) { return object == nullptr || object == Py_None; }
bool is_listing(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }
bool is_python_number(PyObject* object) {
  return PyLong_Check(object) || PyFloat_CheckExact(object) || PyComplex_CheckExact(object);
}

// A list or tuple of numbers, which is one array unless it is a list beside a batch.
bool is_vector(PyObject* object) {
  if (!is_listing(object) || PySequence_Fast_GET_SIZE(object) == 0) return false;
  PyObject* first = PySequence_Fast_GET_ITEM(object, 0);
  return is_python_number(first) || numpy::is_scalar(first);
}

bool takes_call_dtype(const od_arg_desc* input) {
  return input == nullptr || input->dtypes == 0 || (input->dtypes & OD_ANY_DTYPE) == OD_ANY_DTYPE;
}

constinit Lazy read_file("opdock._checks", "read_file");

bool takes_file(const od_arg_desc* input) {
  return input != nullptr && (input->flags & OD_ARG_HOST) != 0 && input->dtypes == OD_UINT8;
}

std::string label(Schema::Arguments arguments, const char* kind, size_t index) {
  const od_arg_desc* argument = Schema::at(arguments, index);
  if (argument == nullptr) return text(kind, " ", index);
  if ((argument->flags & OD_ARG_VARIADIC) == 0) return text(kind, " '", argument->name, "'");
  return text(kind, " '", argument->name, "[", index + 1 - arguments.size(), "]'");
}

std::string input_label(const Schema& schema, size_t index) {
  return label(schema.inputs, schema.variable_at(index) != nullptr ? "attribute" : "input", index);
}

}  // namespace

Layout::Layout(const Schema& of, std::span<PyObject* const> given, PyObject* given_out)
    : schema(of),
      inputs(given),
      out(is_absent(given_out) ? nullptr : given_out),
      num_outputs(schema.outputs.size()) {
  for (PyObject* input : inputs) {
    if (input == nullptr || !is_listing(input) || is_vector(input)) continue;
    batch_size = PySequence_Fast_GET_SIZE(input);
    is_batch = true;
    break;
  }
  if (out == nullptr) return;
  const bool has_one = num_outputs == 1 && !Schema::is_variadic(schema.outputs);
  if (!is_listing(out)) {
    if (num_outputs == 1) return;
    fail(OD_ERROR_TYPE, "out is one array; expected a tuple with one for each of the ", num_outputs,
         " outputs");
  }
  const bool lists_samples = is_batch && !Schema::has(schema.outputs, 0, OD_ARG_PER_BATCH);
  out_is_listed = !has_one || !lists_samples;
  if (out_is_listed) num_outputs = PySequence_Fast_GET_SIZE(out);
}

PyObject* Layout::output(size_t index) const {
  if (out != nullptr && !out_is_listed) return out;
  // Python code may have run since, and shortened a list.
  if (out != nullptr && index < static_cast<size_t>(PySequence_Fast_GET_SIZE(out))) {
    if (PyObject* item = PySequence_Fast_GET_ITEM(out, index); item != Py_None) return item;
  }
  const std::optional<size_t> updated = schema.updated_by(index);
  return updated && *updated < inputs.size() && !is_absent(inputs[*updated]) ? inputs[*updated]
                                                                             : nullptr;
}

template <class Body>
void Operands::about(size_t cell, const Body& body) const {
  try {
    body();
  } catch (const Error& error) {
    refuse(cell, error);
  }
}

void Operands::refuse(size_t cell, const Error& error) const {
  const size_t index = cell / layout_.batch_size;
  const auto sample = static_cast<int64_t>(cell % layout_.batch_size);
  const std::string subject = is_input(cell)
                                  ? input_label(schema_, index)
                                  : label(schema_.outputs, "output", index - layout_.inputs.size());
  const bool names_sample = layout_.is_batch && error.sample() == OD_NO_SAMPLE;
  throw Error(error.code(),
              text(names_sample ? text("sample ", sample, ": ") : "", subject, " ", error.what()),
              names_sample ? sample : int64_t{OD_NO_SAMPLE});
}

Operands::Operands(const Schema& schema, const Layout& layout)
    : schema_(schema), layout_(layout), arrays_(layout.cells()), pointers_(layout.cells()) {
  std::ranges::fill(pointers_, nullptr);
  const size_t num_inputs = layout.inputs.size();
  for (size_t index = 0; index < num_inputs; ++index) open_argument(index, layout.inputs[index]);
  for (size_t index = 0; index < layout.num_outputs; ++index) {
    open_argument(num_inputs + index, layout.output(index));
  }
}

// An array that is not a list takes its first cell only.
void Operands::open_argument(size_t index, PyObject* object) {
  if (is_absent(object)) return;
  const size_t first = index * layout_.batch_size;
  const bool lists_samples =
      layout_.is_batch && is_listing(object) && (PyList_Check(object) || !is_vector(object));
  if (!lists_samples) {
    if (layout_.batch_size > 0) open(first, object);
    return;
  }
  const nb::tuple samples(nb::handle{object});
  if (samples.size() != layout_.batch_size) {
    const bool input = index < layout_.inputs.size();
    fail(OD_ERROR_VALUE,
         input ? input_label(schema_, index)
               : label(schema_.outputs, "output", index - layout_.inputs.size()),
         " is a list of ", samples.size(), ", but the batch has ", layout_.batch_size, " samples");
  }
  for (size_t sample = 0; sample < samples.size(); ++sample)
    open(first + sample, samples[sample].ptr());
}

void Operands::open(size_t cell, PyObject* object) {
  const bool input = is_input(cell);
  if (input && (is_python_number(object) || is_listing(object))) {
    numbers_.emplace_back(cell, nb::borrow(object));
    return;
  }
  Array& array = arrays_[cell];
  if (input &&
      (schema_.is_graph || takes_file(Schema::at(schema_.inputs, cell / layout_.batch_size))) &&
      !PyBytes_Check(object) && nb::hasattr(object, "__fspath__")) {
    array.open(read_file(nb::handle(object)), Array::Use::kRead);
    return;
  }
  about(cell, [&] { array.open(object, input ? Array::Use::kRead : Array::Use::kWrite); });
  if (input && lead_ == nullptr) lead_ = &array.type();
  if (first_on_device_ == nullptr && !is_host(array.device())) first_on_device_ = &array;
}

std::optional<od_stream> Operands::current_stream(DLDevice device) const {
  for (const Array& array : arrays_) {
    if (array && array.type().has_streams && same(array.device(), device)) return array.producer();
  }
  return {};
}

// Numbers take the call's dtype, and go to the device of the other inputs.
void Operands::open_numbers(const od_stream* stream) {
  od_dtypes call_dtype = 0;
  DLDevice device = kCpu;
  for (size_t cell = 0; is_input(cell); ++cell) {
    const od_arg_desc* input = Schema::at(schema_.inputs, cell / layout_.batch_size);
    if (!arrays_[cell] || input == nullptr) continue;
    if (call_dtype == 0 && takes_call_dtype(input))
      call_dtype = bit_of(arrays_[cell].get()->dl_tensor.dtype);
    if ((input->flags & (OD_ARG_HOST | OD_ARG_SHAPE_ONLY)) == 0) device = arrays_[cell].device();
  }
  for (const auto& [cell, object] : numbers_) {
    const od_arg_desc* input = Schema::at(schema_.inputs, cell / layout_.batch_size);
    const od_dtypes dtypes = takes_call_dtype(input) ? call_dtype : input->dtypes;
    Array& array = arrays_[cell];
    about(cell, [&, number = object] { array.open(number, Array::Use::kRead, dtypes); });
    if (is_host(device) || (input != nullptr && (input->flags & OD_ARG_HOST) != 0)) continue;
    array.replace(copy_to(array.get(), device, stream));
  }
}

// Memory is lent where its library keeps it for the call's stream, and imported otherwise. `known`
// is the current stream of the last type that was asked.
void Operands::make_ready(size_t cell, const od_stream* stream, std::optional<od_stream>& known) {
  Array& array = arrays_[cell];
  const bool is_retained = (schema_.desc.flags & OD_OP_RETAINS) != 0 && is_input(cell);
  const DLDevice device = array.device();
  if (is_host(device)) {
    if (is_retained) array.import({});
    return;
  }
  if (array.is_ours()) return;
  const od_stream ours = same(stream->device, device) ? *stream : stream_on(device, nullptr);
  if (array.waits()) array.open_on(ours);
  const bool has_streams = array.type().has_streams;
  if (!has_streams || !known || known_type_ != &array.type() || !same(known->device, device)) {
    known = array.producer();
    known_type_ = &array.type();
  }
  const bool is_elsewhere = known && known->handle != ours.handle;
  if (is_elsewhere || is_retained || !has_streams)
    array.import(is_elsewhere ? known : std::nullopt);
  const auto is_known = [&](const od_stream& other) {
    return other.handle == known->handle && same(other.device, device);
  };
  if (is_elsewhere && std::ranges::none_of(other_streams_, is_known))
    other_streams_.push_back(*known);
}

// A dense array for the samples of a batch: its first axis is the samples.
void Operands::split_dense(size_t first) {
  const View dense = arrays_[first].get();
  if (dense.rank() == 0 || dense.shape(0) != static_cast<int64_t>(layout_.batch_size)) {
    throw Error(
        OD_ERROR_VALUE,
        text("has shape ", shape_text(dense.shape()), "; expected a list, or a first axis of ",
             layout_.batch_size, " for the samples"),
        0);
  }
  for (od_tensor& row : rows_.emplace_back(rows_of(dense))) pointers_[first++] = &row;
}

void Operands::note_writes() const {
  for (size_t cell = layout_.inputs.size() * layout_.batch_size; cell < arrays_.size(); ++cell) {
    const Array& array = arrays_[cell];
    if (array && array.type().is_torch) torch::note_write(array.object().ptr(), array.type());
  }
}

void Operands::finish(const od_stream* stream) {
  std::optional<od_stream> known;
  const auto make_all_ready = [&] {
    for (size_t cell = 0; cell < arrays_.size(); ++cell) {
      if (arrays_[cell] && pointers_[cell] == nullptr) {
        about(cell, [&] { make_ready(cell, stream, known); });
        pointers_[cell] = const_cast<od_tensor*>(arrays_[cell].get());
      }
    }
  };
  make_all_ready();
  if (!numbers_.empty()) {
    open_numbers(stream);
    make_all_ready();
  }
  if (!layout_.is_batch) return;
  for (size_t first = 0, index = 0; first < arrays_.size(); first += layout_.batch_size, ++index) {
    if (!arrays_[first]) continue;
    // An array with an axis more than the attribute has holds a value for each sample.
    const od_attr_desc* variable = is_input(first) ? schema_.variable_at(index) : nullptr;
    const bool holds_each = variable != nullptr && !is_listing(layout_.inputs[index]) &&
                            View(pointers_[first]).rank() > (Schema::is_list(*variable) ? 1 : 0);
    if (is_input(first) && !holds_each) {
      std::replace(&pointers_[first], &pointers_[first] + layout_.batch_size,
                   static_cast<od_tensor*>(nullptr), pointers_[first]);
      continue;
    }
    const size_t output = index - layout_.inputs.size();
    if (!holds_each && (layout_.output(output) != arrays_[first].object().ptr() ||
                        Schema::has(schema_.outputs, output, OD_ARG_PER_BATCH))) {
      continue;
    }
    // Its rows are lent, so an export stands for their use on the stream.
    Array& dense = arrays_[first];
    if (dense.is_ours() && !is_host(dense.device())) {
      const od_stream consumer = stream_on(stream->device, stream->handle);
      od_tensor* exported = nullptr;
      check(od_tensor_export(dense.get(), &consumer, &exported));
      dense.replace(Tensor(exported));
    }
    about(first, [&] { split_dense(first); });
  }
}

}  // namespace od::py
