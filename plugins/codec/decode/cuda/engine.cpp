#include "codec/decode/cuda/engine.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "codec/decode/cuda/kernel.hpp"

namespace od::codec {
namespace {

// By default, CUDA forbids allocations and event queries while any thread captures a graph.
class OutsideCapture {
 public:
  OutsideCapture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Makes a device current for a while. The way back is the driver's, since cudaSetDevice would
// create a context on device 0 for a thread that had none.
class Visit {
 public:
  explicit Visit(int device) {
    (void)reinterpret_cast<int (*)(void**)>(dlsym(driver_, "cuCtxGetCurrent"))(&before_);
    (void)cudaSetDevice(device);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    (void)reinterpret_cast<int (*)(void*)>(dlsym(driver_, "cuCtxSetCurrent"))(before_);
    dlclose(driver_);
  }

 private:
  void* driver_ = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);  // which an engine has used
  void* before_ = nullptr;
};

struct Engines {
  std::mutex mutex;
  std::map<int, std::shared_ptr<Engine>> by_device;
};

// Never destroyed: at exit, threads may still be decoding, and CUDA may have ended already.
Engines& engines() {
  static auto* const all = new Engines;
  return *all;
}

// The process that opened them. A forked child may not use CUDA, not even to end them.
constinit std::atomic<pid_t> owner{0};

}  // namespace

void release_hardware() noexcept {
  if (owner != getpid()) return;
  decltype(Engines::by_device) ended;
  const std::scoped_lock lock(engines().mutex);
  ended.swap(engines().by_device);
}

std::shared_ptr<Engine> Engine::of(Call call) {
  const int device = call.device().device_id;
  std::unique_lock lock(engines().mutex);
  const auto [entry, is_new] = engines().by_device.try_emplace(device);
  if (!is_new || Nvjpeg::is_turned_off()) return entry->second;
  owner = getpid();
  try {
    return entry->second = std::make_shared<Engine>(device);
  } catch (const Error& error) {
    lock.unlock();
    call.get()->host->log(OD_LOG_WARNING,
                          text("codec.decode: exact=false decodes on the host for cuda:", device,
                               ", since ", error.what())
                              .c_str());
    return nullptr;
  }
}

Engine::Engine(int device) : device_(device) {
  // libjpeg interpolates the chroma too.
#ifdef NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION
  constexpr unsigned kFlags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
#else
  constexpr unsigned kFlags = NVJPEG_FLAGS_DEFAULT;
#endif
  const OutsideCapture outside;
  nvjpegHandle_t handle = nullptr;
  nvjpeg_.CreateEx(NVJPEG_BACKEND_HARDWARE, nullptr, nullptr, kFlags, &handle);
  handle_.reset(handle);
  nvjpegJpegStream_t parser = nullptr;
  nvjpeg_.JpegStreamCreate(handle, &parser);
  parser_.reset(parser);
}

Engine::~Engine() {
  const Visit visit(device_);
  const OutsideCapture outside;
  workspaces_.clear();
  parser_.reset();
  handle_.reset();
  (void)cudaGetLastError();
}

bool Engine::supports(Bytes file, const Header& header) {
  unsigned width = 0;
  unsigned height = 0;
  int objection = 1;
  const std::scoped_lock lock(parsing_);
  try {
    nvjpeg_.JpegStreamParseHeader(handle_.get(), file.data(), file.size(), parser_.get());
    nvjpeg_.JpegStreamGetFrameDimensions(parser_.get(), &width, &height);
    nvjpeg_.DecodeBatchedSupported(handle_.get(), parser_.get(), &objection);
  } catch (const Error&) {
    return false;
  }
  return objection == 0 && width == header.width && height == header.height;
}

void Engine::borrow(Workspaces& borrowed) {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return num_borrowed_ < kMostWorkspaces; });
  auto found = std::ranges::find_if(workspaces_, &Workspace::is_idle);
  if (found == workspaces_.end() && num_borrowed_ + std::ssize(workspaces_) == kMostWorkspaces) {
    found = workspaces_.begin();
  }
  if (found != workspaces_.end()) borrowed.splice(borrowed.end(), workspaces_, found);
  ++num_borrowed_;
}

void Engine::give_back(Workspaces& borrowed) noexcept {
  const std::scoped_lock lock(mutex_);
  workspaces_.splice(workspaces_.end(), borrowed);
  --num_borrowed_;
  returned_.notify_one();
}

void Engine::decode(Call call, std::span<Decoded> images) {
  const OutsideCapture outside;
  Workspaces borrowed;
  borrow(borrowed);
  try {
    Workspace& workspace =
        borrowed.empty() ? borrowed.emplace_back(nvjpeg_, handle_.get()) : borrowed.front();
    workspace.reserve(images);
    {
      const std::scoped_lock lock(starting_);
      workspace.start(images);
    }
    workspace.finish(call, images);
  } catch (...) {
    {
      const std::scoped_lock lock(starting_);
      borrowed.clear();
    }
    give_back(borrowed);
    throw;
  }
  give_back(borrowed);
}

}  // namespace od::codec
