// ONNX Runtime's C API, in opdock's terms.
#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <opdock/opdock.hpp>

namespace od::ort {

constexpr uint32_t kApiVersion = 24;

inline const OrtApi* api = nullptr;

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

inline bool succeeds(OrtStatus* status) {
  return Owned<OrtStatus>(status, api->ReleaseStatus) == nullptr;
}

inline void need(OrtStatus* status) {
  const Owned<OrtStatus> owned(status, api->ReleaseStatus);
  if (owned) fail(OD_ERROR_FAILED, api->GetErrorMessage(status));
}

// For a function that ONNX Runtime calls.
template <class Body>
OrtStatus* reporting(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    return api->CreateStatus(ORT_FAIL, error.what());
  }
}

// In the order of kDtypes.
constexpr std::array kElementTypes{
    ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL,       ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,      ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,     ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64,     ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16,   ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,     ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX64,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX128, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2};

// Undefined unless the set has one dtype.
inline ONNXTensorElementDataType element_type_of(od_dtypes set) {
  for (size_t at = 0; at < kDtypes.size(); ++at) {
    if (bit_of(kDtypes[at].dtype) == set) return kElementTypes.at(at);
  }
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
}

// An extent that only a run will tell is -1.
inline Shape shape_of(const OrtTensorTypeAndShapeInfo* info) {
  ONNXTensorElementDataType type{};
  size_t rank = 0;
  need(api->GetTensorElementType(info, &type));
  need(api->GetDimensionsCount(info, &rank));
  std::vector<int64_t> dims(rank);
  need(api->GetDimensions(info, dims.data(), rank));
  const size_t index = std::ranges::find(kElementTypes, type) - kElementTypes.begin();
  if (index == kElementTypes.size())
    fail(OD_ERROR_TYPE, "opdock has no dtype for ONNX's element type ", static_cast<int>(type));
  return {kDtypes.at(index).dtype, dims};
}

// A compact tensor in host memory that is not ours.
class Lent {
 public:
  Lent(const Shape& shape, void* data) : shape_(shape) {
    tensor_.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    tensor_.dl_tensor = {data, kCpu, shape_.ndim, shape_.dtype, shape_.dims, nullptr, 0};
  }
  explicit Lent(const OrtValue* value) : Lent(described(value), data_of(value)) {}
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent() = default;

  od_tensor* get() { return &tensor_; }

 private:
  static Shape described(const OrtValue* value) {
    OrtTensorTypeAndShapeInfo* info = nullptr;
    need(api->GetTensorTypeAndShape(value, &info));
    return shape_of(
        Owned<OrtTensorTypeAndShapeInfo>(info, api->ReleaseTensorTypeAndShapeInfo).get());
  }
  static void* data_of(const OrtValue* value) {
    void* data = nullptr;
    need(api->GetTensorMutableData(const_cast<OrtValue*>(value), &data));
    return data;
  }

  Shape shape_;
  od_tensor tensor_{};
};

}  // namespace od::ort
