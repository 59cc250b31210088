// The C API: preparing and running.
#include <opdock/opdock.h>

#include "c_api/host_table.hpp"
#include "device/trace.hpp"
#include "dispatch/call_report.hpp"
#include "dispatch/fallback.hpp"
#include "dispatch/replay.hpp"
#include "dispatch/run.hpp"
#include "dispatch/shapes.hpp"

using namespace od::rt;

namespace {

// The boundary of a function whose errors are about an operator.
template <class Body>
od_status boundary_of(const Op* op, const char* argument, int64_t batch_size,
                      const Body& body) noexcept {
  return boundary([&] {
    const char* name = need(op, argument).name();
    try {
      body();
    } catch (...) {
      throw Failure::current().about(name, batch_size > 1);
    }
  });
}

const Op* op_of(const od_prepared* prepared) {
  return prepared != nullptr ? &static_cast<const Prepared*>(prepared)->op() : nullptr;
}

template <class Given>
od_status prepare(od_op* handle, const Given& given, const DLDevice* device, od_prepared** prepared,
                  std::optional<int32_t> kernel = {}) {
  auto* const op = static_cast<Op*>(handle);
  return boundary_of(op, "op", 1, [&] {
    od_prepared*& result = need(prepared, "prepared");
    Attrs attrs(op->desc(), given());
    Device* where = device != nullptr ? &find_device(*device) : nullptr;
    if (kernel && (*kernel < 0 || *kernel >= std::ssize(op->kernels()))) {
      od::fail(OD_ERROR_VALUE, "the kernel's index is ", *kernel, ", but it has ",
               op->kernels().size(), " kernels");
    }
    result = Prepared::make(*op, std::move(attrs), where, host_table(),
                            kernel ? op->kernels()[*kernel] : nullptr)
                 .detach();
  });
}

// A key and an allocator mean nothing to a call that can be replayed.
bool is_plain(const od_run_options* options) {
  return options == nullptr ||
         (options->size == sizeof(od_run_options) && options->flags == 0 &&
          options->explanation == nullptr &&
          (options->fallback == OD_FALLBACK_INHERIT || options->fallback == thread_fallback()));
}

[[gnu::always_inline]] inline od_status run_any(od_prepared* handle, int64_t batch_size,
                                                const od_tensor* const* inputs, int32_t num_inputs,
                                                od_tensor** outputs, int32_t num_outputs,
                                                const od_run_options* options) {
  return boundary_of(op_of(handle), "prepared", batch_size, [&] {
    Prepared& prepared = *static_cast<Prepared*>(handle);
    const CachedPlan* plan = nullptr;
    const bool may_repeat = batch_size == 1 && inputs != nullptr && outputs != nullptr &&
                            is_plain(options) && !is_tracing.load(std::memory_order_relaxed);
    if (may_repeat) {
      const std::span given(inputs, static_cast<uint32_t>(num_inputs));
      const std::span results(outputs, static_cast<uint32_t>(num_outputs));
      plan = prepared.plans().find(given, results);
      if (plan != nullptr &&
          replay(prepared, *plan, given, results, options != nullptr ? options->stream : nullptr))
        return;
    }
    run(prepared, batch_size, inputs, num_inputs, outputs, num_outputs, options,
        {.caches_plan = may_repeat && plan == nullptr});
  });
}

}  // namespace

od_status od_prepare(od_op* op, const char* attrs, const DLDevice* device, od_prepared** prepared) {
  const auto given = [&] { return std::string_view(attrs != nullptr ? attrs : ""); };
  return prepare(op, given, device, prepared);
}

od_status od_prepare_kernel(od_op* op, int32_t kernel, const char* attrs, const DLDevice* device,
                            od_prepared** prepared) {
  const auto given = [&] { return std::string_view(attrs != nullptr ? attrs : ""); };
  return prepare(op, given, device, prepared, kernel);
}

od_status od_prepare_values(od_op* op, const od_value* const* attrs, int32_t num_attrs,
                            const DLDevice* device, od_prepared** prepared) {
  const auto given = [&] {
    if (num_attrs < 0) od::fail(OD_ERROR_VALUE, "the number of attributes is negative");
    if (num_attrs > 0) need(attrs, "attrs");
    return std::span(attrs, static_cast<size_t>(num_attrs));
  };
  return prepare(op, given, device, prepared);
}

const od_value* const* od_prepared_attrs(const od_prepared* prepared) {
  return prepared != nullptr ? static_cast<const Prepared*>(prepared)->blank_call().attrs : nullptr;
}

void od_prepared_release(od_prepared* prepared) {
  if (prepared != nullptr) static_cast<Prepared*>(prepared)->release();
}

od_status od_run(od_prepared* prepared, const od_tensor* const* inputs, int32_t num_inputs,
                 od_tensor** outputs, int32_t num_outputs, const od_run_options* options) {
  return run_any(prepared, 1, inputs, num_inputs, outputs, num_outputs, options);
}

od_status od_run_batch(od_prepared* prepared, int64_t batch_size, const od_tensor* const* inputs,
                       int32_t num_inputs, od_tensor** outputs, int32_t num_outputs,
                       const od_run_options* options) {
  return run_any(prepared, batch_size, inputs, num_inputs, outputs, num_outputs, options);
}

od_status od_infer(od_prepared* prepared, int64_t batch_size, const od_tensor* const* inputs,
                   int32_t num_inputs, od_shape* const* shapes, int32_t num_outputs) {
  return boundary_of(op_of(prepared), "prepared", batch_size, [&] {
    infer(*static_cast<Prepared*>(prepared), batch_size, inputs, num_inputs, shapes, num_outputs);
  });
}

void od_explanation_release(od_explanation* explanation) {
  delete static_cast<CallReport*>(explanation);
}
