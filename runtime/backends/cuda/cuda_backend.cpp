// CUDA devices, through the static CUDA runtime. It loads without a driver, and then says so.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cstring>
#include <memory>

#include "backends/backend.hpp"
#include "backends/cuda/kernels.hpp"

namespace od::rt {
namespace {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();
  od_status code = OD_ERROR_DEVICE;
  if (status == cudaErrorMemoryAllocation) code = OD_ERROR_MEMORY;
  if (status == cudaErrorStreamCaptureImplicit || status == cudaErrorStreamCaptureUnsupported) {
    code = OD_ERROR_UNSUPPORTED;
  }
  fail(code, "CUDA failed ", doing, ": ", cudaGetErrorString(status));
}

// The driver and the runtime give the same numbers to the errors that they share.
void check(CUresult status, const char* doing) { check(static_cast<cudaError_t>(status), doing); }

// Leaves `function` null where the driver is older than `version`.
template <class Function>
void find_in_driver(Function*& function, const char* name, unsigned version) {
  void* address = nullptr;
  cudaDriverEntryPointQueryResult found{};
#if CUDART_VERSION >= 12050
  (void)cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, &found);
#else
  if (version <= CUDART_VERSION) {
    (void)cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, &found);
  }
#endif
  (void)cudaGetLastError();
  function = reinterpret_cast<Function*>(address);
}

// Allocations and event queries have nothing to do with a graph that is being captured, but by
// default CUDA forbids them meanwhile, on every thread.
class OutsideCapture {
 public:
  OutsideCapture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

cudaStream_t as_stream(void* handle) { return static_cast<cudaStream_t>(handle); }
cudaEvent_t as_event(void* handle) { return static_cast<cudaEvent_t>(handle); }

class CudaBackend final : public Backend {
 public:
  std::vector<DeviceModel> discover() override {
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    if (driver == 0) fail(OD_ERROR_DEVICE, "no NVIDIA driver is installed (libcuda.so.1)");
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) {
      fail(OD_ERROR_DEVICE, "the NVIDIA driver supports CUDA ", driver / 1000, ".",
           driver % 1000 / 10, ", and this build needs ", CUDART_VERSION / 1000);
    }
    if (status == cudaErrorInitializationError) {
      fail(OD_ERROR_DEVICE, "CUDA failed to start, as it does after a fork of a process that has ",
           "used it; start the child with spawn or exec, or fork first");
    }
    check(status, "to find a device");
    find_in_driver(get_device_, "cuDeviceGet", 12000);
    find_in_driver(retain_context_, "cuDevicePrimaryCtxRetain", 12000);
    find_in_driver(get_context_, "cuCtxGetCurrent", 12000);
    find_in_driver(set_context_, "cuCtxSetCurrent", 12000);
    find_in_driver(exchange_capture_mode_, "cuThreadExchangeStreamCaptureMode", 12000);
    find_in_driver(record_context_, "cuCtxRecordEvent", 12050);
    if (get_device_ == nullptr || retain_context_ == nullptr || get_context_ == nullptr ||
        set_context_ == nullptr || exchange_capture_mode_ == nullptr) {
      fail(OD_ERROR_DEVICE, "the NVIDIA driver lacks the context functions of CUDA 12");
    }
    contexts_ = std::vector<std::atomic<CUcontext>>(count);
    std::vector<DeviceModel> models;
    for (int device = 0; device < count; ++device) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, device), "to describe a device");
      models.push_back({text(properties.name, " (sm_", properties.major, properties.minor, ")"),
                        properties.totalGlobalMem});
    }
    return models;
  }

  // Contexts are switched through the driver: a call of the runtime may create a context on
  // device 0 for a thread that has none.
  void* enter(int device) override {
    CUcontext wanted = contexts_[device].load(std::memory_order_acquire);
    if (wanted == nullptr) {
      CUdevice handle = 0;
      check(get_device_(&handle, device), "to find a device");
      CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
      (void)exchange_capture_mode_(&mode);
      const CUresult status = retain_context_(&wanted, handle);
      (void)exchange_capture_mode_(&mode);
      check(status, "to start a device");
      contexts_[device].store(wanted, std::memory_order_release);
    }
    CUcontext previous = nullptr;
    check(get_context_(&previous), "to read the current device");
    if (previous != wanted) check(set_context_(wanted), "to select a device");
    return previous;
  }

  void leave(int device, void* previous) noexcept override {
    if (previous != contexts_[device].load(std::memory_order_relaxed)) {
      (void)set_context_(static_cast<CUcontext>(previous));
    }
  }

  void* allocate(int device, Memory kind, size_t bytes) override {
    const Current current(*this, device);
    const OutsideCapture outside;
    void* memory = nullptr;
    const cudaError_t status = kind == Memory::kDevice
                                   ? cudaMalloc(&memory, bytes)
                                   : cudaHostAlloc(&memory, bytes, cudaHostAllocPortable);
    if (status == cudaErrorMemoryAllocation) {
      (void)cudaGetLastError();
      return nullptr;
    }
    check(status, "to allocate memory");
    return memory;
  }

  void free(int device, Memory kind, void* memory) noexcept override {
    quietly(device,
            [&] { return kind == Memory::kDevice ? cudaFree(memory) : cudaFreeHost(memory); });
  }

  void transfer(int device, void* stream, Direction /*direction*/, void* to, const void* from,
                size_t bytes) override {
    const Current current(*this, device);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, as_stream(stream)), "to copy");
  }

  void copy(int device, void* stream, void* to, const void* from, const Walk<2>& walk,
            int64_t item) override {
    const Current current(*this, device);
    check(strided_copy(as_stream(stream), to, from, walk, item), "to copy");
  }

  void* create_stream(int device) override {
    const Current current(*this, device);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to create a stream");
    return stream;
  }

  void destroy_stream(int device, void* stream) noexcept override {
    quietly(device, [&] { return cudaStreamDestroy(as_stream(stream)); });
  }

  StreamState inspect(int device, void* stream) override {
    const Current current(*this, device);
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(as_stream(stream), &capture), "to use the stream");
    StreamState state;
    state.capturing = capture != cudaStreamCaptureStatusNone;
    // Each thread's own default stream is ordered with the legacy one.
    state.portable = stream == cudaStreamPerThread ? nullptr : stream;
    // A capturing stream is not asked for its id, which some drivers refuse.
    unsigned long long id = ~0ULL;  // NOLINT(google-runtime-int): CUDA's type
    if (!state.capturing) check(cudaStreamGetId(as_stream(stream), &id), "to use the stream");
    state.id = id;
    return state;
  }

  void* create_event(int device) override {
    const Current current(*this, device);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to create an event");
    return event;
  }

  void record(int device, void* event, void* stream) override {
    const Current current(*this, device);
    check(cudaEventRecord(as_event(event), as_stream(stream)), "to record an event");
  }

  void record_all(int device, void* event) override {
    const Current current(*this, device);
    if (record_context_ != nullptr) {
      check(record_context_(contexts_[device].load(), as_event(event)), "to record an event");
      return;
    }
    check(cudaDeviceSynchronize(), "in queued work");
    check(cudaEventRecord(as_event(event), nullptr), "to record an event");
  }

  bool is_done(int device, void* event) override {
    const Current current(*this, device);
    const OutsideCapture outside;
    const cudaError_t status = cudaEventQuery(as_event(event));
    if (status == cudaErrorNotReady) {
      (void)cudaGetLastError();
      return false;
    }
    check(status, "in queued work");
    return true;
  }

  void wait_on_host(int device, void* event) override {
    const Current current(*this, device);
    const OutsideCapture outside;
    check(cudaEventSynchronize(as_event(event)), "in queued work");
  }

  void wait_on_stream(int device, void* event, void* stream) override {
    const Current current(*this, device);
    check(cudaStreamWaitEvent(as_stream(stream), as_event(event), 0), "to order two streams");
  }

  bool drain(int device) noexcept override try {
    const Current current(*this, device);
    check(cudaDeviceSynchronize(), "in queued work");
    return true;
  } catch (...) {
    return false;
  }

  void give_to_graph(int device, void* stream, void (*end)(void*), void* data) override {
    const Current current(*this, device);
    cudaStreamCaptureStatus capture{};
    cudaGraph_t graph = nullptr;
    check(cudaStreamGetCaptureInfo(as_stream(stream), &capture, nullptr, &graph),
          "to find the captured graph");
    if (capture != cudaStreamCaptureStatusActive) {
      fail(OD_ERROR_DEVICE, "the stream's graph capture has been invalidated");
    }
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, data, end, 1, cudaUserObjectNoDestructorSync),
          "to give memory to the graph");
    check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove),
          "to give memory to the graph");
  }

  void begin_capture(int device, void* stream) override {
    const Current current(*this, device);
    check(cudaStreamBeginCapture(as_stream(stream), cudaStreamCaptureModeThreadLocal),
          "to begin a capture");
  }

  void* end_capture(int device, void* stream) override {
    const Current current(*this, device);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(as_stream(stream), &graph), "to capture the work");
    cudaGraphExec_t ready = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&ready, graph, 0);
    (void)cudaGraphDestroy(graph);
    check(status, "to ready the graph");
    return ready;
  }

  void launch_graph(int device, void* graph, void* stream) override {
    const Current current(*this, device);
    check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), as_stream(stream)),
          "to launch the graph");
  }

  void destroy_graph(int device, void* graph) noexcept override {
    quietly(device, [&] { return cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)); });
  }

  void* record_time(int device, void* stream) override {
    const Current current(*this, device);
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "to create an event");
    const cudaError_t status = cudaEventRecord(event, as_stream(stream));
    if (status != cudaSuccess) forget_time(device, event);
    check(status, "to record an event");
    return event;
  }

  double seconds_between(int device, void* begin, void* end) override {
    for (void* event : {begin, end}) wait_on_host(device, event);
    const Current current(*this, device);
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, as_event(begin), as_event(end)), "to read its clock");
    return milliseconds / 1e3;
  }

  void forget_time(int device, void* time) noexcept override {
    quietly(device, [&] { return cudaEventDestroy(as_event(time)); });
  }

  void delay(int device, void* stream, uint32_t microseconds) override {
    const Current current(*this, device);
    check(queue_delay(as_stream(stream), microseconds), "to queue a pause");
  }

  void begin_range(const char* name) noexcept override { nvtxRangePushA(name); }
  void end_range() noexcept override { nvtxRangePop(); }

 private:
  // For releases, which fail only when the device or the process is already lost.
  template <class Release>
  void quietly(int device, const Release& release) noexcept {
    try {
      const Current current(*this, device);
      const OutsideCapture outside;
      check(release(), "to release");
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  std::vector<std::atomic<CUcontext>> contexts_;
  CUresult (*get_device_)(CUdevice*, int) = nullptr;
  CUresult (*retain_context_)(CUcontext*, CUdevice) = nullptr;
  CUresult (*get_context_)(CUcontext*) = nullptr;
  CUresult (*set_context_)(CUcontext) = nullptr;
  CUresult (*exchange_capture_mode_)(CUstreamCaptureMode*) = nullptr;
  CUresult (*record_context_)(CUcontext, CUevent) = nullptr;
};

}  // namespace

extern "C" OD_EXPORT Backend* opdock_backend_entry(const char* build) {
  return std::strcmp(build, kBackendBuild) == 0 ? new CudaBackend : nullptr;
}

}  // namespace od::rt
