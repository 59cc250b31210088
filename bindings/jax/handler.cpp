// The XLA FFI handler behind every opdock.jax.op. The package compiles it against jaxlib's headers.
//
// The operands are the samples of each input in turn, and then the seed if there is one. The
// results are the samples of each output. Under vmap all have more leading axes, of which an
// operand's may have the extent 1.
#include <xla/ffi/api/ffi.h>

#include <deque>
#include <memory_resource>
#include <mutex>
#include <numeric>
#include <opdock/opdock.hpp>
#include <shared_mutex>
#include <unordered_map>

namespace od::jax {
namespace {

namespace ffi = xla::ffi;
using Counts = ffi::Span<const int32_t>;

struct Callee {
  Operator op;
  detail::Handle<od_prepared, od_prepared_release> prepared;
};

// A compiled function names its operator by a key. XLA may run it until the process ends.
class Callees {
 public:
  static Callees& all() {
    static auto* const callees = new Callees;
    return *callees;
  }

  void add(int64_t key, Callee callee) {
    const std::scoped_lock lock(mutex_);
    by_key_.try_emplace(key, std::move(callee));
  }

  const Callee& find(int64_t key) {
    const std::shared_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) {
      fail(OD_ERROR_NOT_FOUND,
           "a function that calls opdock runs only in the process that traced it");
    }
    return found->second;
  }

 private:
  std::shared_mutex mutex_;
  std::unordered_map<int64_t, Callee> by_key_;
};

DLDataType dtype_from(ffi::DataType type) {
  // In the order of kDtypes.
  constexpr std::array kTypes{ffi::PRED, ffi::S8,  ffi::S16,  ffi::S32,      ffi::S64,   ffi::U8,
                              ffi::U16,  ffi::U32, ffi::U64,  ffi::F16,      ffi::BF16,  ffi::F32,
                              ffi::F64,  ffi::C64, ffi::C128, ffi::F8E4M3FN, ffi::F8E5M2};
  return kDtypes.at(std::ranges::find(kTypes, type) - kTypes.begin()).dtype;
}

bool has_flag(const od_arg_desc* const* arguments, size_t index, uint64_t flag) {
  const size_t declared = Items(arguments).size();
  const uint64_t flags = declared > 0 ? arguments[std::min(index, declared - 1)]->flags : 0;
  const bool is_attribute = index >= declared && (flags & OD_ARG_VARIADIC) == 0;
  return ((is_attribute ? uint64_t{OD_ARG_HOST} : flags) & flag) != 0;
}

od_tensor lend(void* data, DLDevice device, DLDataType dtype, Dims dims) {
  od_tensor tensor{};
  tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor.dl_tensor = {
      data,    device, static_cast<int32_t>(dims.size()), dtype, const_cast<int64_t*>(dims.data()),
      nullptr, 0};
  return tensor;
}

// One of XLA's buffers, as a tensor for each position along the mapped axes.
class Mapped {
 public:
  Mapped(ffi::AnyBuffer buffer, Dims mapped, DLDevice device, bool is_host_side,
         std::pmr::memory_resource& memory)
      : mapped_(mapped),
        dims_(buffer.dimensions().begin(), buffer.dimensions().size()),
        strides_(dims_.size() - mapped.size(), 1, &memory),
        parts_(&memory) {
    const DLDataType dtype = dtype_from(buffer.element_type());
    const auto count = std::accumulate(dims_.begin(), dims_.begin() + std::ssize(mapped),
                                       int64_t{1}, std::multiplies<>());
    auto* data = static_cast<std::byte*>(buffer.untyped_data());
    size_ = static_cast<int64_t>(buffer.element_count());
    if (is_host_side && !same(device, kCpu)) {
      whole_ = lend(data, device, dtype, {&size_, 1});
      on_host_ = Tensor::empty({dtype, {size_}});
      data = on_host_.data();
      device = kCpu;
    }
    const Dims dims = dims_.subspan(mapped.size());
    for (size_t axis = dims.size(); axis > 1; --axis) {
      strides_[axis - 2] = strides_[axis - 1] * dims[axis - 1];
    }
    parts_.reserve(count);
    for (int64_t at = 0; at < count; ++at) {
      parts_.push_back(lend(data + at * (size_ / count) * item_size(dtype), device, dtype, dims));
      parts_.back().dl_tensor.strides = strides_.data();  // the runtime's short path needs them
    }
  }
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() = default;

  [[nodiscard]] bool is_shared() const { return parts_.size() == 1; }

  od_tensor* at(int64_t position) {
    int64_t index = 0;
    int64_t stride = 1;
    for (size_t axis = mapped_.size(); axis-- > 0; position /= mapped_[axis]) {
      index += position % mapped_[axis] % dims_[axis] * stride;
      stride *= dims_[axis];
    }
    return &parts_[index];
  }

  void download(const od_stream& stream) {
    if (on_host_) check(od_tensor_copy(on_host_.get(), &whole_, &stream));
  }
  void upload(const od_stream& stream) {
    if (on_host_) check(od_tensor_copy(&whole_, on_host_.get(), &stream));
  }

 private:
  Dims mapped_, dims_;
  int64_t size_;
  od_tensor whole_{};
  Tensor on_host_;  // stands in for device memory that a kernel wants on the host
  std::pmr::vector<int64_t> strides_;
  std::pmr::vector<od_tensor> parts_;
};

// What the package knows when it traces the call.
struct Plan {
  int64_t key;
  Counts inputs, outputs;  // how many buffers each has: 0 if left out, 1 if shared or per batch
  int32_t samples;
  int32_t rank;  // of the first result, without the mapped axes
  int32_t fallback;
};

class Call {
 public:
  Call(const Plan& plan, const od_stream& stream, ffi::RemainingArgs operands,
       ffi::RemainingRets results)
      : plan_(plan), stream_(stream), callee_(Callees::all().find(plan.key)) {
    const auto first = results.get<ffi::AnyBuffer>(0).value()->dimensions();
    const Dims mapped(first.begin(), first.size() - plan.rank);
    positions_ = std::accumulate(mapped.begin(), mapped.end(), int64_t{1}, std::multiplies<>());
    if (positions_ == 0) return;

    const od_op_desc& desc = callee_.op.desc();
    const auto take_operand = [&](bool is_host_side) {
      const ffi::AnyBuffer buffer = operands.get<ffi::AnyBuffer>(inputs_.size()).value();
      inputs_.emplace_back(buffer, mapped, stream.device, is_host_side, memory_).download(stream);
    };
    for (size_t index = 0; index < plan.inputs.size(); ++index) {
      for (int32_t at = 0; at < plan.inputs[index]; ++at) {
        take_operand(has_flag(desc.inputs, index, OD_ARG_HOST));
        is_joint_ &= inputs_.back().is_shared() || !has_flag(desc.inputs, index, OD_ARG_PER_BATCH);
      }
    }
    if ((desc.flags & OD_OP_RANDOM) != 0) take_operand(true);
    for (size_t index = 0; index < plan.outputs.size(); ++index) {
      is_joint_ &= !has_flag(desc.outputs, index, OD_ARG_PER_BATCH);
      for (int32_t at = 0; at < plan.outputs[index]; ++at) {
        outputs_.emplace_back(*results.get<ffi::AnyBuffer>(outputs_.size()).value(), mapped,
                              stream.device, has_flag(desc.outputs, index, OD_ARG_HOST), memory_);
      }
    }
  }

  void run() {
    const int64_t step = is_joint_ ? positions_ : 1;
    for (int64_t first = 0; first < positions_; first += step) run_batch(first, step);
    for (Mapped& output : outputs_) output.upload(stream_);
  }

 private:
  // Laid out as od_run_batch takes them.
  std::pmr::vector<od_tensor*> list(std::pmr::deque<Mapped>& buffers, Counts counts, int64_t first,
                                    int64_t positions) {
    std::pmr::vector<od_tensor*> tensors(&memory_);
    tensors.reserve(counts.size() * positions * plan_.samples);
    size_t start = 0;
    for (const int32_t count : counts) {
      for (int64_t at = 0; at < positions * plan_.samples; ++at) {
        tensors.push_back(count > 0 ? buffers[start + at % count].at(first + at / plan_.samples)
                                    : nullptr);
      }
      start += count;
    }
    return tensors;
  }

  void run_batch(int64_t first, int64_t positions) {
    const int64_t size = positions * plan_.samples;
    RunOptions options(&stream_);
    options.fallback = plan_.fallback;
    // Each position draws what a call of its own would, as vmap promises.
    auto key = sized<od_random_key>();
    std::vector<uint64_t> seeds;
    std::vector<uint64_t> indices;
    if ((callee_.op.desc().flags & OD_OP_RANDOM) != 0) {
      for (int64_t at = 0; at < size; ++at) {
        const auto* words = View(inputs_.back().at(first + at / plan_.samples)).data<uint32_t>();
        seeds.push_back(uint64_t{words[0]} << 32 | words[1]);
        indices.push_back(at % plan_.samples);
      }
      key.seeds = seeds.data();
      key.indices = indices.data();
      options.key = &key;
    }
    check(od_run_batch(callee_.prepared.get(), size,
                       list(inputs_, plan_.inputs, first, positions).data(),
                       static_cast<int32_t>(plan_.inputs.size()),
                       list(outputs_, plan_.outputs, first, positions).data(),
                       static_cast<int32_t>(plan_.outputs.size()), &options));
  }

  const Plan& plan_;
  const od_stream& stream_;
  const Callee& callee_;
  int64_t positions_;
  bool is_joint_ = true;  // all positions may be one batch
  std::array<std::byte, 4096> stack_;
  std::pmr::monotonic_buffer_resource memory_{stack_.data(), stack_.size()};
  std::pmr::deque<Mapped> inputs_{&memory_}, outputs_{&memory_};
};

template <DLDeviceType kDevice>
ffi::Error run_on(void* handle, int32_t ordinal, ffi::RemainingArgs operands,
                  ffi::RemainingRets results, int64_t key, Counts inputs, Counts outputs,
                  int32_t samples, int32_t rank, int32_t fallback) {
  try {
    const od_stream stream{sizeof(od_stream), {kDevice, ordinal}, handle, 0};
    Call({key, inputs, outputs, samples, rank, fallback}, stream, operands, results).run();
    return ffi::Error::Success();
  } catch (const Error& error) {
    od_clear_error();
    const bool is_argument = error.code() == OD_ERROR_VALUE || error.code() == OD_ERROR_TYPE;
    return {is_argument ? ffi::ErrorCode::kInvalidArgument : ffi::ErrorCode::kUnknown,
            error.what()};
  } catch (const std::exception& error) {
    return ffi::Error::Internal(error.what());
  }
}

template <class Binding>
auto with_plan(Binding binding) {
  return std::move(binding)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<int64_t>("key")
      .template Attr<Counts>("inputs")
      .template Attr<Counts>("outputs")
      .template Attr<int32_t>("samples")
      .template Attr<int32_t>("rank")
      .template Attr<int32_t>("fallback");
}

}  // namespace

extern "C" OD_EXPORT XLA_FFI_Error* opdock_jax_cpu(XLA_FFI_CallFrame* frame) {
  const auto run = [](auto... rest) { return run_on<kDLCPU>(nullptr, 0, rest...); };
  static auto* const handler = with_plan(ffi::Ffi::Bind()).To(run).release();
  return handler->Call(frame);
}

extern "C" OD_EXPORT XLA_FFI_Error* opdock_jax_cuda(XLA_FFI_CallFrame* frame) {
  static auto* const handler =
      with_plan(ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::DeviceOrdinal>())
          .To(run_on<kDLCUDA>)
          .release();
  return handler->Call(frame);
}

// Makes `key` stand for the operator with the attributes of `like`. Returns false if it cannot.
extern "C" OD_EXPORT bool opdock_jax_add(int64_t key, od_op* op, const od_prepared* like) try {
  const od_value* const* values = od_prepared_attrs(like);
  Callee callee{Operator::share(op), nullptr};
  callee.prepared.reset(detail::receive<od_prepared>(
      od_prepare_values, op, values, static_cast<int32_t>(Items(values).size()), nullptr));
  Callees::all().add(key, std::move(callee));
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace od::jax
