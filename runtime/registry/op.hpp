// A registered operator. It pins its plugin.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/serial_lock.hpp"
#include "registry/descriptor.hpp"
#include "registry/plugin.hpp"

struct od_op {};

namespace od::rt {

// An input or output, with its `like` looked up. A variable attribute is an input too.
struct Parameter {
  const char* name;
  od_dtypes dtypes;
  uint64_t flags;
  int like;              // an input's index, or -1
  DLDataType own_dtype;  // of an output that has `like` or `shape`, and one dtype
  int attribute = -1;    // the index of the variable attribute that it gives
  const char* shape = nullptr;
  int length = -1;  // an output's index

  [[nodiscard]] bool is(uint64_t any) const { return (flags & any) != 0; }
  // Of an output that is like an input of that dtype.
  [[nodiscard]] DLDataType dtype_like(DLDataType model) const {
    return dtypes != 0 ? own_dtype : model;
  }
  // How many tensors an output has in a batch.
  [[nodiscard]] int64_t samples(int64_t batch_size) const {
    return is(OD_ARG_PER_BATCH) ? 1 : batch_size;
  }
  // Whether its elements lie where the kernel runs.
  [[nodiscard]] bool follows_kernel() const { return !is(OD_ARG_HOST | OD_ARG_SHAPE_ONLY); }
};

class Parameters {
 public:
  Parameters(const od_op_desc& op, bool outputs);

  [[nodiscard]] int size() const { return static_cast<int>(list_.size()); }
  // Those before the variable attributes.
  [[nodiscard]] int declared() const { return declared_; }
  [[nodiscard]] bool has_variables() const { return declared_ < size(); }
  // -1 if there is none of that name.
  [[nodiscard]] int index_of(std::string_view name) const;
  [[nodiscard]] const Parameter* data() const { return list_.data(); }
  [[nodiscard]] int required() const { return required_; }
  // Whether any has one of these flags.
  [[nodiscard]] bool any(uint64_t flags) const { return (all_flags_ & flags) != 0; }
  [[nodiscard]] bool any_follows_kernel() const;
  [[nodiscard]] bool any_has_length() const { return any_has_length_; }

  // A variadic stands for every index from its own on.
  const Parameter& operator[](int index) const { return list_[std::min(index, size() - 1)]; }
  // "input 'x'", or "input 'x[2]'" for one of a variadic.
  [[nodiscard]] std::string label(int index) const;
  // Throws unless a call may have that many.
  void check_count(int count) const;

 private:
  const char* kind_;
  std::vector<Parameter> list_;
  int required_ = 0, declared_ = 0;
  uint64_t all_flags_ = 0;
  bool any_has_length_ = false;
};

class Op final : public od_op, public RefCounted {
 public:
  // Takes `original.data`, on failure too.
  static Ref<Op> make(Plugin& plugin, const od_op_desc& original);
  ~Op() override;

  [[nodiscard]] const od_op_desc& desc() const { return descriptor_.get(); }
  [[nodiscard]] const char* name() const { return desc().name; }
  [[nodiscard]] Plugin& plugin() const { return *plugin_; }
  [[nodiscard]] const Parameters& inputs() const { return inputs_; }
  [[nodiscard]] const Parameters& outputs() const { return outputs_; }
  [[nodiscard]] std::span<const od_kernel_desc* const> kernels() const { return kernels_; }

  // Whether any of its elements lie where the kernel runs.
  [[nodiscard]] bool uses_device() const {
    return inputs_.any_follows_kernel() || outputs_.any_follows_kernel();
  }

  // Those that some kernel takes.
  [[nodiscard]] od_dtypes call_dtypes() const { return call_dtypes_; }

  [[nodiscard]] bool is(uint32_t flag) const { return (desc().flags & flag) != 0; }
  // For OD_OP_SERIAL.
  SerialLock& serial_lock() { return serial_lock_; }

  // True the first time only.
  bool should_warn_of_fallback() { return !warned_.exchange(true); }

  // A shader of its kernels, compiled. The code's address stands for it only while this lasts.
  struct Shader {
    const uint32_t* code;
    int device;
    std::vector<uint32_t> specializations;
    void* pipeline;
  };
  GrowingList<Shader>& shaders() { return shaders_; }

 private:
  Op(Plugin& plugin, const od_op_desc& original);

  Ref<Plugin> plugin_;
  Descriptor descriptor_;
  Parameters inputs_;
  Parameters outputs_;
  std::span<const od_kernel_desc* const> kernels_;
  od_dtypes call_dtypes_ = 0;
  std::atomic<bool> warned_{false};
  GrowingList<Shader> shaders_;
  SerialLock serial_lock_;
};

// Ends the data of a descriptor that will not be registered.
void discard(const od_op_desc* desc) noexcept;

// Whether the kernel takes calls of that dtype; 0 is a call without one.
inline bool takes_dtype(const od_kernel_desc& kernel, od_dtypes bit) {
  return kernel.dtypes == 0 || bit == 0 || (kernel.dtypes & bit) != 0;
}

}  // namespace od::rt
