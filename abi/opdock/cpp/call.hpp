// What a C++ kernel can take as parameters.
#pragma once

#include <atomic>
#include <exception>
#include <new>
#include <span>

#include "../plugin.h"
#include "view.hpp"

namespace od {
inline namespace v1 {

// An input or output of any dtype. Index it by its strides if the kernel is OD_KERNEL_STRIDED.
struct Input : View {
  using View::View;
};
struct Output : View {
  using View::View;
};

// A compact input or output of one dtype.
template <class T>
struct Typed : View {
  using View::View;
  [[nodiscard]] T* data() const { return View::data<T>(); }
  T& operator[](int64_t index) const { return data()[index]; }
};
template <class T>
struct In : Typed<const T> {
  using Typed<const T>::Typed;
};
template <class T>
struct Out : Typed<T> {
  using Typed<T>::Typed;
};

// Thrown where the host has already been told the cause.
struct Reported {
  od_status code;
};

// Runs `body`, and turns what it throws into a status and a message for the host.
template <class Body>
od_status guarded(const od_call* call, int64_t sample, const Body& body) noexcept {
  try {
    body();
    return OD_OK;
  } catch (const Reported& reported) {
    return reported.code;
  } catch (const Error& error) {
    if (error.sample() != OD_NO_SAMPLE) sample = error.sample();
    return call->host->fail(call, error.code(), sample, error.what());
  } catch (const std::bad_alloc&) {
    return call->host->fail(call, OD_ERROR_MEMORY, sample, "out of host memory");
  } catch (const std::exception& error) {
    return call->host->fail(call, OD_ERROR_FAILED, sample, error.what());
  } catch (...) {
    return call->host->fail(call, OD_ERROR_FAILED, sample, "an unknown exception");
  }
}

// The whole call and the host's services; call.h has their contracts. Failures throw.
class Call {
 public:
  explicit Call(const od_call* call) : call_(call) {}

  [[nodiscard]] const od_call* get() const { return call_; }
  [[nodiscard]] int64_t batch_size() const { return call_->batch_size; }
  [[nodiscard]] int num_inputs() const { return call_->num_inputs; }
  [[nodiscard]] int num_outputs() const { return call_->num_outputs; }
  [[nodiscard]] DLDevice device() const { return call_->device; }
  [[nodiscard]] const od_value& attr(int index, int64_t sample = 0) const {
    return *od_attrs_of(call_, sample)[index];
  }
  [[nodiscard]] const uint32_t* key(int64_t sample = 0) const { return call_->keys + 4 * sample; }

  template <class Handle = void*>
  [[nodiscard]] Handle stream() const {
    return static_cast<Handle>(call_->stream);
  }

  [[nodiscard]] Input input(int index, int64_t sample = 0) const {
    return call_->inputs[index * batch_size() + sample];
  }
  [[nodiscard]] Output output(int index, int64_t sample = 0) const {
    return call_->outputs[index * batch_size() + sample];
  }

  [[nodiscard]] Output allocate_output(int index, const Shape& shape, int64_t sample = 0) const {
    const od_tensor* tensor = nullptr;
    check(call_->host->allocate_output(call_, index, sample, &shape, &tensor));
    return tensor;
  }
  void set_output(int index, od_tensor* tensor, int64_t sample = 0) const {
    check(call_->host->set_output(call_, index, sample, tensor));
  }
  void set_output(int index, DLManagedTensor* tensor, int64_t sample = 0) const {
    check(call_->host->set_output_legacy(call_, index, sample, tensor));
  }
  [[nodiscard]] od_tensor* retain(View tensor) const {
    od_tensor* retained = nullptr;
    check(call_->host->retain(call_, tensor.get(), &retained));
    return retained;
  }

  template <class T>
  [[nodiscard]] T* scratch(int64_t count, int32_t kind = OD_SCRATCH_HOST) const {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes)) throw std::bad_alloc();
    void* memory = nullptr;
    check(call_->host->scratch(call_, kind, bytes, &memory));
    return static_cast<T*>(memory);
  }

  void count(const char* what, int64_t amount) const {
    if (call_->host->size > offsetof(od_host, count)) call_->host->count(call_, what, amount);
  }

  // Calls body(begin, end) on the runtime's threads. What it throws fails the call.
  template <class Body>
  void parallel_for(int64_t count, int64_t grain, const Body& body) const {
    if (count <= grain) {
      if (count > 0) body(int64_t{0}, count);
      return;
    }
    struct Shared {
      const od_call* call;
      const Body* body;
      std::atomic<od_status> status;
    } shared{call_, &body, OD_OK};
    const auto run = [](void* data, int64_t begin, int64_t end) {
      auto& job = *static_cast<Shared*>(data);
      const od_status status = guarded(job.call, OD_NO_SAMPLE, [&] { (*job.body)(begin, end); });
      if (status != OD_OK) job.status = status;
    };
    call_->host->parallel_for(count, grain, run, &shared);
    check(shared.status);
  }

 private:
  static void check(od_status status) {
    if (status != OD_OK) throw Reported{status};
  }

  const od_call* call_;
};

// What the operator's `prepare` function returned.
template <class T>
class State {
 public:
  explicit State(const void* state) : state_(static_cast<const T*>(state)) {}
  const T& operator*() const { return *state_; }
  const T* operator->() const { return state_; }

 private:
  const T* state_;
};

// What the kernel's `prepare` function returned, for the call's device.
template <class T>
class KernelState : public State<T> {
 public:
  using State<T>::State;
};

}  // namespace v1
}  // namespace od
