// Any Python array as a DLPack tensor.
#pragma once

#include "array_types.hpp"
#include "capsules.hpp"
#include "devices.hpp"

namespace od::py {

// Used with the GIL. Failures are od::Errors whose message lacks a subject: "is read-only".
class Array {
 public:
  enum class Use : uint8_t { kRead, kWrite };

  Array() {}  // NOLINT(modernize-use-equals-default): that would zero the lists
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  // Leaves an array that waits: a device's, whose library has no current stream. `dtypes` are
  // those that Python's numbers may become.
  void open(nb::handle object, Use use, od_dtypes dtypes = 0);
  [[nodiscard]] bool waits() const { return waits_; }
  // Has the producer make it ready on that stream.
  void open_on(const od_stream& stream);
  // Asks the producer of an array that waits for it on another device.
  void open_as(DLDevice device, nb::handle copy);

  [[nodiscard]] explicit operator bool() const { return type_ != nullptr; }
  [[nodiscard]] nb::handle object() const { return object_; }
  [[nodiscard]] const ArrayType& type() const { return *type_; }
  [[nodiscard]] const od_tensor* get() const { return ours_ != nullptr ? ours_ : &tensor_; }
  [[nodiscard]] DLDevice device() const { return home_of(get()->dl_tensor.device); }
  [[nodiscard]] bool is_ours() const { return ours_ != nullptr; }
  // Whether it is a copy of the object's memory.
  [[nodiscard]] bool is_copy() const { return is_copy_; }

  // The stream on which a foreign device array is ready, if one is known.
  [[nodiscard]] std::optional<od_stream> producer() const;

  // Gives a tensor that owns the memory, and may end on any thread. After it, only `object` works.
  [[nodiscard]] od_tensor* detach(uint64_t more_flags = 0);
  // Makes it one of ours, which keeps the memory for as long as queued work needs it.
  void import(const std::optional<od_stream>& producer);
  // Replaces it with one of ours.
  void replace(Tensor tensor);

 private:
  void open_numpy(Use use);
  void open_exchange(Use use);
  void open_dunder();
  void open_bytes();
  void open_other(Use use, od_dtypes dtypes);
  void export_with(nb::handle stream, nb::handle device, nb::handle copy);
  void export_managed();
  void take(Managed managed);

  const ArrayType* type_ = nullptr;
  const od_tensor* ours_ = nullptr;
  nb::object object_;
  nb::object stand_in_;  // a NumPy array that was made from the object
  Managed managed_;
  Tensor imported_;
  std::optional<void*> ready_on_;
  bool waits_ = false;
  bool is_copy_ = false;
  od_tensor tensor_;
  std::array<int64_t, OD_MAX_RANK> shape_, strides_;
};

// Views of each index of the first axis. They borrow the tensor's memory and lists.
std::vector<od_tensor> rows_of(View dense);

}  // namespace od::py
