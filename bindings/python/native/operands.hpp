// A call's inputs and given outputs: from Python's objects to the lists of od_run_batch.
#pragma once

#include "array.hpp"
#include "schema.hpp"
#include "small_array.hpp"

namespace od::py {

// Which objects are batches, and of how many samples.
struct Layout {
  // An object is null or None where it was left out.
  Layout(const Schema& of, std::span<PyObject* const> given, PyObject* out);

  [[nodiscard]] size_t cells() const { return (inputs.size() + num_outputs) * batch_size; }
  // Null where it is left to the call. By default an output that updates an input is that.
  [[nodiscard]] PyObject* output(size_t index) const;

  const Schema& schema;
  std::span<PyObject* const> inputs;
  PyObject* out;
  bool out_is_listed = false;  // one item for each output
  size_t num_outputs;
  size_t batch_size = 1;
  bool is_batch = false;
};

class Operands {
 public:
  Operands(const Schema& schema, const Layout& layout);

  // Whether any is on a device. Only then is there a stream to choose.
  [[nodiscard]] bool has_device() const { return first_on_device_ != nullptr; }
  [[nodiscard]] DLDevice first_device() const { return first_on_device_->device(); }
  // The current stream of the first array on that device whose library has one.
  [[nodiscard]] std::optional<od_stream> current_stream(DLDevice device) const;
  // The type of the first input that is an array, or null.
  [[nodiscard]] const ArrayType* lead() const { return lead_; }

  // Makes every array ready for `stream`, and lasting for its work. Then the lists are complete.
  void finish(const od_stream* stream);
  // Tells the libraries of the given outputs that those are about to change.
  void note_writes() const;
  // The other streams that arrays came from.
  [[nodiscard]] const std::vector<od_stream>& other_streams() const { return other_streams_; }

  [[nodiscard]] od_tensor** inputs() const { return pointers_.data(); }
  [[nodiscard]] od_tensor** outputs() const {
    return pointers_.data() + layout_.inputs.size() * layout_.batch_size;
  }

 private:
  template <class Body>
  void about(size_t cell, const Body& body) const;
  [[noreturn]] void refuse(size_t cell, const Error& error) const;
  [[nodiscard]] bool is_input(size_t cell) const {
    return cell < layout_.inputs.size() * layout_.batch_size;
  }

  void open_argument(size_t index, PyObject* object);
  void open(size_t cell, PyObject* object);
  void open_numbers(const od_stream* stream);
  void make_ready(size_t cell, const od_stream* stream, std::optional<od_stream>& known);
  void split_dense(size_t first);

  const Schema& schema_;
  const Layout& layout_;
  SmallArray<Array, 4> arrays_;
  SmallArray<od_tensor*, 8> pointers_;
  const Array* first_on_device_ = nullptr;
  const ArrayType* lead_ = nullptr;
  const ArrayType* known_type_ = nullptr;
  std::vector<std::pair<size_t, nb::object>> numbers_;  // by cell; they wait for the others' dtype
  std::vector<od_stream> other_streams_;
  std::vector<std::vector<od_tensor>> rows_;  // of dense outputs
};

}  // namespace od::py
