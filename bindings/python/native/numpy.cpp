#include "numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

namespace od::py::numpy {
namespace {

// The names of the capsules that own an array's memory.
constexpr const char* kSoleName = "opdock.result";
constexpr const char* kSharedName = "opdock.view";

// In the order of their bits.
constexpr std::array<int, 15> kTypeNumbers{NPY_BOOL,    NPY_INT8,      NPY_INT16,     NPY_INT32,
                                           NPY_INT64,   NPY_UINT8,     NPY_UINT16,    NPY_UINT32,
                                           NPY_UINT64,  NPY_FLOAT16,   NPY_NOTYPE,    NPY_FLOAT32,
                                           NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

// Importing the package first waits for another thread that is doing so.
void need_api() {
  if (PyArray_API != nullptr) return;
  (void)checked(call_or_park(PyImport_ImportModule, "numpy"));
  if (call_or_park(_import_array) < 0) nb::raise_python_error();
}

bool is_imported() {
  if (PyArray_API == nullptr &&
      PyDict_GetItemString(PyImport_GetModuleDict(), "numpy") == nullptr) {
    return false;
  }
  need_api();
  return true;
}

PyArrayObject* as_array(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

// It has no lanes where DLPack has no such dtype.
DLDataType dtype_of(PyArrayObject* array) {
  const PyArray_Descr* descr = PyArray_DESCR(array);
  const int number = descr->type_num;
  const auto bits = static_cast<uint8_t>(8 * PyArray_ITEMSIZE(array));
  if (number == NPY_BOOL) return {kDLBool, bits, 1};
  if (PyTypeNum_ISSIGNED(number)) return {kDLInt, bits, 1};
  if (PyTypeNum_ISUNSIGNED(number)) return {kDLUInt, bits, 1};
  if (number == NPY_FLOAT || number == NPY_DOUBLE || number == NPY_HALF) return {kDLFloat, bits, 1};
  if (number == NPY_CFLOAT || number == NPY_CDOUBLE) return {kDLComplex, bits, 1};
  const std::string_view name = descr->typeobj->tp_name;
  return parse_dtype(name.substr(name.rfind('.') + 1)).value_or(DLDataType{});
}

int type_number(DLDataType dtype) {
  const od_dtypes bit = bit_of(dtype);
  return bit < OD_OTHER_DTYPE ? kTypeNumbers[std::countr_zero(bit)] : NPY_NOTYPE;
}

}  // namespace

bool is_array_type(PyTypeObject* type) {
  return is_imported() && PyType_IsSubtype(type, &PyArray_Type) != 0;
}

bool is_scalar(PyObject* object) { return is_imported() && PyArray_IsScalar(object, Generic); }

Fit describe(PyObject* object, od_tensor& tensor) {
  PyArrayObject* array = as_array(object);
  DLTensor& view = tensor.dl_tensor;
  view.ndim = PyArray_NDIM(array);
  view.dtype = dtype_of(array);
  if (view.ndim > OD_MAX_RANK || view.dtype.lanes == 0) return Fit::kNo;
  view.data = PyArray_DATA(array);
  view.device = kCpu;
  view.byte_offset = 0;
  tensor.flags = PyArray_ISWRITEABLE(array) ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  const int shift = std::countr_zero(view.dtype.bits / 8U);
  int64_t within = 0;
  for (int axis = 0; axis < view.ndim; ++axis) {
    const int64_t bytes = PyArray_STRIDE(array, axis);
    view.shape[axis] = PyArray_DIM(array, axis);
    view.strides[axis] = bytes >> shift;
    if (view.shape[axis] > 1) within |= bytes & ((1 << shift) - 1);
  }
  return within == 0 && PyArray_ISNOTSWAPPED(array) ? Fit::kYes : Fit::kAsCopy;
}

void refuse(PyObject* array) {
  if (const int rank = PyArray_NDIM(as_array(array)); rank > OD_MAX_RANK) {
    fail(OD_ERROR_VALUE, "has rank ", rank, "; expected at most ", OD_MAX_RANK);
  }
  fail(OD_ERROR_TYPE, "has dtype ", text_of(nb::str(nb::getattr(array, "dtype"))),
       "; expected bool or a number");
}

bool is_sole_owner(PyObject* array) {
  for (; Py_REFCNT(array) == 1; array = PyArray_BASE(as_array(array))) {
    if (!PyArray_Check(array)) return PyCapsule_IsValid(array, kSoleName) != 0;
    if (PyArray_BASE(as_array(array)) == nullptr) {
      return PyArray_CHKFLAGS(as_array(array), NPY_ARRAY_OWNDATA);
    }
  }
  return false;
}

bool can_hold(DLDataType dtype) { return type_number(dtype) != NPY_NOTYPE; }

nb::object wrap(Tensor tensor, bool is_sole) {
  need_api();
  std::array<npy_intp, OD_MAX_RANK> strides;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    strides[axis] = tensor.stride(axis) * tensor.item_size();
  }
  static std::max_align_t nothing;  // given no data, NumPy would allocate some
  void* data = tensor.data() != nullptr ? static_cast<void*>(tensor.data()) : &nothing;
  const bool is_read_only = (tensor.get()->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  nb::object array = checked(
      PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromType(type_number(tensor.dtype())),
                           tensor.rank(), tensor.shape().data(), strides.data(), data,
                           is_read_only ? 0 : NPY_ARRAY_WRITEABLE, nullptr));

  const auto end = [](PyObject* capsule) {
    od_tensor_release(
        static_cast<od_tensor*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))));
  };
  nb::object owner = checked(
      PyCapsule_New(const_cast<od_tensor*>(tensor.get()), is_sole ? kSoleName : kSharedName, end));
  (void)tensor.release();
  if (PyArray_SetBaseObject(as_array(array.ptr()), owner.release().ptr()) != 0) {
    nb::raise_python_error();
  }
  return array;
}

}  // namespace od::py::numpy
