// Written by ./dev rust-bindings, from the C headers.
pub const DLPACK_MAJOR_VERSION: u32 = 1;
pub const DLPACK_MINOR_VERSION: u32 = 4;
pub const DLPACK_FLAG_BITMASK_READ_ONLY: u32 = 1;
pub const DLPACK_FLAG_BITMASK_IS_COPIED: u32 = 2;
pub const DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED: u32 = 4;
pub const OD_ABI_MAJOR: u32 = 1;
pub const OD_ABI_MINOR: u32 = 1;
pub const OD_MAX_RANK: u32 = 16;
pub const OD_REGISTRY_EXTENSION: &[u8; 16usize] = b"opdock.registry\0";
pub const OD_CALLS_EXTENSION: &[u8; 13usize] = b"opdock.calls\0";
pub const OD_VULKAN_EXTENSION: &[u8; 14usize] = b"opdock.vulkan\0";
pub type __uint8_t = ::std::os::raw::c_uchar;
pub type __uint16_t = ::std::os::raw::c_ushort;
pub type __int32_t = ::std::os::raw::c_int;
pub type __uint32_t = ::std::os::raw::c_uint;
pub type __int64_t = ::std::os::raw::c_long;
pub type __uint64_t = ::std::os::raw::c_ulong;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct DLPackVersion {
    pub major: u32,
    pub minor: u32,
}
pub const kDLCPU: DLDeviceType = 1;
pub const kDLCUDA: DLDeviceType = 2;
pub const kDLCUDAHost: DLDeviceType = 3;
pub const kDLOpenCL: DLDeviceType = 4;
pub const kDLVulkan: DLDeviceType = 7;
pub const kDLMetal: DLDeviceType = 8;
pub const kDLVPI: DLDeviceType = 9;
pub const kDLROCM: DLDeviceType = 10;
pub const kDLROCMHost: DLDeviceType = 11;
pub const kDLExtDev: DLDeviceType = 12;
pub const kDLCUDAManaged: DLDeviceType = 13;
pub const kDLOneAPI: DLDeviceType = 14;
pub const kDLWebGPU: DLDeviceType = 15;
pub const kDLHexagon: DLDeviceType = 16;
pub const kDLMAIA: DLDeviceType = 17;
pub const kDLTrn: DLDeviceType = 18;
pub const kDLTPU: DLDeviceType = 19;
pub const kDLTPUHost: DLDeviceType = 20;
pub const kDLAscend: DLDeviceType = 21;
pub type DLDeviceType = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct DLDevice {
    pub device_type: DLDeviceType,
    pub device_id: i32,
}
impl Default for DLDevice {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const kDLInt: DLDataTypeCode = 0;
pub const kDLUInt: DLDataTypeCode = 1;
pub const kDLFloat: DLDataTypeCode = 2;
pub const kDLOpaqueHandle: DLDataTypeCode = 3;
pub const kDLBfloat: DLDataTypeCode = 4;
pub const kDLComplex: DLDataTypeCode = 5;
pub const kDLBool: DLDataTypeCode = 6;
pub const kDLFloat8_e3m4: DLDataTypeCode = 7;
pub const kDLFloat8_e4m3: DLDataTypeCode = 8;
pub const kDLFloat8_e4m3b11fnuz: DLDataTypeCode = 9;
pub const kDLFloat8_e4m3fn: DLDataTypeCode = 10;
pub const kDLFloat8_e4m3fnuz: DLDataTypeCode = 11;
pub const kDLFloat8_e5m2: DLDataTypeCode = 12;
pub const kDLFloat8_e5m2fnuz: DLDataTypeCode = 13;
pub const kDLFloat8_e8m0fnu: DLDataTypeCode = 14;
pub const kDLFloat6_e2m3fn: DLDataTypeCode = 15;
pub const kDLFloat6_e3m2fn: DLDataTypeCode = 16;
pub const kDLFloat4_e2m1fn: DLDataTypeCode = 17;
pub const kDLBcomplex: DLDataTypeCode = 18;
pub type DLDataTypeCode = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct DLDataType {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct DLTensor {
    pub data: *mut ::std::os::raw::c_void,
    pub device: DLDevice,
    pub ndim: i32,
    pub dtype: DLDataType,
    pub shape: *mut i64,
    pub strides: *mut i64,
    pub byte_offset: u64,
}
impl Default for DLTensor {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct DLManagedTensor {
    pub dl_tensor: DLTensor,
    pub manager_ctx: *mut ::std::os::raw::c_void,
    pub deleter: ::std::option::Option<unsafe extern "C" fn(self_: *mut DLManagedTensor)>,
}
impl Default for DLManagedTensor {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct DLManagedTensorVersioned {
    pub version: DLPackVersion,
    pub manager_ctx: *mut ::std::os::raw::c_void,
    pub deleter: ::std::option::Option<unsafe extern "C" fn(self_: *mut DLManagedTensorVersioned)>,
    pub flags: u64,
    pub dl_tensor: DLTensor,
}
impl Default for DLManagedTensorVersioned {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type DLPackManagedTensorAllocator = ::std::option::Option<
    unsafe extern "C" fn(
        prototype: *mut DLTensor,
        out: *mut *mut DLManagedTensorVersioned,
        error_ctx: *mut ::std::os::raw::c_void,
        SetError: ::std::option::Option<
            unsafe extern "C" fn(
                error_ctx: *mut ::std::os::raw::c_void,
                kind: *const ::std::os::raw::c_char,
                message: *const ::std::os::raw::c_char,
            ),
        >,
    ) -> ::std::os::raw::c_int,
>;
pub type DLPackManagedTensorFromPyObjectNoSync = ::std::option::Option<
    unsafe extern "C" fn(
        py_object: *mut ::std::os::raw::c_void,
        out: *mut *mut DLManagedTensorVersioned,
    ) -> ::std::os::raw::c_int,
>;
pub type DLPackDLTensorFromPyObjectNoSync = ::std::option::Option<
    unsafe extern "C" fn(
        py_object: *mut ::std::os::raw::c_void,
        out: *mut DLTensor,
    ) -> ::std::os::raw::c_int,
>;
pub type DLPackCurrentWorkStream = ::std::option::Option<
    unsafe extern "C" fn(
        device_type: DLDeviceType,
        device_id: i32,
        out_current_stream: *mut *mut ::std::os::raw::c_void,
    ) -> ::std::os::raw::c_int,
>;
pub type DLPackManagedTensorToPyObjectNoSync = ::std::option::Option<
    unsafe extern "C" fn(
        tensor: *mut DLManagedTensorVersioned,
        out_py_object: *mut *mut ::std::os::raw::c_void,
    ) -> ::std::os::raw::c_int,
>;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct DLPackExchangeAPIHeader {
    pub version: DLPackVersion,
    pub prev_api: *mut DLPackExchangeAPIHeader,
}
impl Default for DLPackExchangeAPIHeader {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct DLPackExchangeAPI {
    pub header: DLPackExchangeAPIHeader,
    pub managed_tensor_allocator: DLPackManagedTensorAllocator,
    pub managed_tensor_from_py_object_no_sync: DLPackManagedTensorFromPyObjectNoSync,
    pub managed_tensor_to_py_object_no_sync: DLPackManagedTensorToPyObjectNoSync,
    pub dltensor_from_py_object_no_sync: DLPackDLTensorFromPyObjectNoSync,
    pub current_work_stream: DLPackCurrentWorkStream,
}
impl Default for DLPackExchangeAPI {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type od_status = i32;
pub const OD_OK: _bindgen_ty_1 = 0;
pub const OD_ERROR_FAILED: _bindgen_ty_1 = 1;
pub const OD_ERROR_VALUE: _bindgen_ty_1 = 2;
pub const OD_ERROR_TYPE: _bindgen_ty_1 = 3;
pub const OD_ERROR_NOT_FOUND: _bindgen_ty_1 = 4;
pub const OD_ERROR_UNSUPPORTED: _bindgen_ty_1 = 5;
pub const OD_ERROR_MEMORY: _bindgen_ty_1 = 6;
pub const OD_ERROR_DEVICE: _bindgen_ty_1 = 7;
pub const OD_ERROR_PLUGIN: _bindgen_ty_1 = 8;
pub const OD_ERROR_VERSION: _bindgen_ty_1 = 9;
pub const OD_ERROR_DATA: _bindgen_ty_1 = 10;
pub const OD_ERROR_IO: _bindgen_ty_1 = 11;
pub type _bindgen_ty_1 = ::std::os::raw::c_uint;
pub type od_tensor = DLManagedTensorVersioned;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_vulkan_buffer {
    pub size: usize,
    pub buffer: u64,
    pub address: u64,
    pub bytes: u64,
}
pub type od_dtypes = u64;
pub const OD_BOOL: _bindgen_ty_2 = 1;
pub const OD_INT8: _bindgen_ty_2 = 2;
pub const OD_INT16: _bindgen_ty_2 = 4;
pub const OD_INT32: _bindgen_ty_2 = 8;
pub const OD_INT64: _bindgen_ty_2 = 16;
pub const OD_UINT8: _bindgen_ty_2 = 32;
pub const OD_UINT16: _bindgen_ty_2 = 64;
pub const OD_UINT32: _bindgen_ty_2 = 128;
pub const OD_UINT64: _bindgen_ty_2 = 256;
pub const OD_FLOAT16: _bindgen_ty_2 = 512;
pub const OD_BFLOAT16: _bindgen_ty_2 = 1024;
pub const OD_FLOAT32: _bindgen_ty_2 = 2048;
pub const OD_FLOAT64: _bindgen_ty_2 = 4096;
pub const OD_COMPLEX64: _bindgen_ty_2 = 8192;
pub const OD_COMPLEX128: _bindgen_ty_2 = 16384;
pub const OD_OTHER_DTYPE: _bindgen_ty_2 = 32768;
pub const OD_REAL_DTYPES: _bindgen_ty_2 = 8191;
pub const OD_ANY_DTYPE: _bindgen_ty_2 = 65535;
pub const OD_FLOAT8_E4M3FN: _bindgen_ty_2 = 65536;
pub const OD_FLOAT8_E5M2: _bindgen_ty_2 = 131072;
pub type _bindgen_ty_2 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_shape {
    pub size: usize,
    pub dtype: DLDataType,
    pub ndim: i32,
    pub dims: [i64; 16usize],
}
pub const OD_UNKNOWN_RANK: _bindgen_ty_3 = -1;
pub type _bindgen_ty_3 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_stream {
    pub size: usize,
    pub device: DLDevice,
    pub handle: *mut ::std::os::raw::c_void,
    pub flags: u64,
}
impl Default for od_stream {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_STREAM_TRANSIENT: _bindgen_ty_4 = 1;
pub type _bindgen_ty_4 = ::std::os::raw::c_uint;
pub const OD_VALUE_NONE: _bindgen_ty_5 = 0;
pub const OD_VALUE_BOOL: _bindgen_ty_5 = 1;
pub const OD_VALUE_INT: _bindgen_ty_5 = 2;
pub const OD_VALUE_FLOAT: _bindgen_ty_5 = 3;
pub const OD_VALUE_STRING: _bindgen_ty_5 = 4;
pub const OD_VALUE_DTYPE: _bindgen_ty_5 = 5;
pub const OD_VALUE_INTS: _bindgen_ty_5 = 6;
pub const OD_VALUE_FLOATS: _bindgen_ty_5 = 7;
pub type _bindgen_ty_5 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_value {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub type_: i32,
    pub dtype: DLDataType,
    pub integer: i64,
    pub real: f64,
    pub text: *const ::std::os::raw::c_char,
    pub integers: *const i64,
    pub reals: *const f64,
    pub count: i64,
    pub rows: i64,
}
impl Default for od_value {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_error {
    pub size: usize,
    pub message: *const ::std::os::raw::c_char,
    pub next: *const od_error,
    pub sample: i64,
    pub payload_type: *const ::std::os::raw::c_char,
    pub payload: *mut ::std::os::raw::c_void,
    pub code: od_status,
    pub reserved: u32,
}
impl Default for od_error {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_NO_SAMPLE: _bindgen_ty_6 = -1;
pub type _bindgen_ty_6 = ::std::os::raw::c_int;
pub const OD_LOG_WARNING: _bindgen_ty_7 = 1;
pub const OD_LOG_INFO: _bindgen_ty_7 = 2;
pub type _bindgen_ty_7 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_plugin {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_op {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_prepared {
    _unused: [u8; 0],
}
pub const OD_ARG_OPTIONAL: _bindgen_ty_8 = 1;
pub const OD_ARG_VARIADIC: _bindgen_ty_8 = 2;
pub const OD_ARG_HOST: _bindgen_ty_8 = 4;
pub const OD_ARG_SETS_SHAPE: _bindgen_ty_8 = 8;
pub const OD_ARG_SHAPE_ONLY: _bindgen_ty_8 = 16;
pub const OD_ARG_PER_BATCH: _bindgen_ty_8 = 32;
pub const OD_ARG_CROPS_INPUT: _bindgen_ty_8 = 64;
pub const OD_ARG_CROPS_OUTPUT: _bindgen_ty_8 = 128;
pub const OD_ARG_UPDATES: _bindgen_ty_8 = 256;
pub type _bindgen_ty_8 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_arg_desc {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub doc: *const ::std::os::raw::c_char,
    pub dtypes: od_dtypes,
    pub like: *const ::std::os::raw::c_char,
    pub flags: u64,
    pub shape: *const ::std::os::raw::c_char,
    pub length: *const ::std::os::raw::c_char,
}
impl Default for od_arg_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_ATTR_OPTIONAL: _bindgen_ty_9 = 1;
pub const OD_ATTR_RANGE: _bindgen_ty_9 = 2;
pub const OD_ATTR_VARIABLE: _bindgen_ty_9 = 4;
pub const OD_ATTR_ROWS: _bindgen_ty_9 = 8;
pub type _bindgen_ty_9 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_attr_desc {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub doc: *const ::std::os::raw::c_char,
    pub type_: i32,
    pub flags: u32,
    pub default_text: *const ::std::os::raw::c_char,
    pub choices: *const *const ::std::os::raw::c_char,
    pub minimum: f64,
    pub maximum: f64,
    pub min_count: i32,
    pub max_count: i32,
}
impl Default for od_attr_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_KERNEL_STRIDED: _bindgen_ty_10 = 1;
pub const OD_KERNEL_BATCH: _bindgen_ty_10 = 2;
pub const OD_KERNEL_IN_PLACE: _bindgen_ty_10 = 4;
pub const OD_KERNEL_CAPTURE: _bindgen_ty_10 = 8;
pub const OD_KERNEL_MAKES_OUTPUTS: _bindgen_ty_10 = 16;
pub const OD_KERNEL_FINISHES_OTHERS: _bindgen_ty_10 = 32;
pub type _bindgen_ty_10 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_kernel_desc {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub device_type: i32,
    pub alignment: u32,
    pub dtypes: od_dtypes,
    pub traits: u64,
    pub run: ::std::option::Option<unsafe extern "C" fn(call: *const od_call) -> od_status>,
    pub supports: ::std::option::Option<
        unsafe extern "C" fn(call: *const od_call) -> *const ::std::os::raw::c_char,
    >,
    pub prepare: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            state: *mut *mut ::std::os::raw::c_void,
        ) -> od_status,
    >,
    pub release: ::std::option::Option<unsafe extern "C" fn(state: *mut ::std::os::raw::c_void)>,
    pub data: *mut ::std::os::raw::c_void,
}
impl Default for od_kernel_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_tolerance {
    pub size: usize,
    pub dtypes: od_dtypes,
    pub absolute: f64,
    pub relative: f64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_example_desc {
    pub size: usize,
    pub inputs: *const ::std::os::raw::c_char,
    pub attrs: *const ::std::os::raw::c_char,
}
impl Default for od_example_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_OP_RANDOM: _bindgen_ty_11 = 1;
pub const OD_OP_RETAINS: _bindgen_ty_11 = 2;
pub const OD_OP_UNLISTED: _bindgen_ty_11 = 4;
pub const OD_OP_SERIAL: _bindgen_ty_11 = 8;
pub const OD_OP_WHOLE_BATCH: _bindgen_ty_11 = 16;
pub const OD_OP_COSTLY: _bindgen_ty_11 = 32;
pub type _bindgen_ty_11 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_op_desc {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub doc: *const ::std::os::raw::c_char,
    pub version: u32,
    pub flags: u32,
    pub inputs: *const *const od_arg_desc,
    pub outputs: *const *const od_arg_desc,
    pub attrs: *const *const od_attr_desc,
    pub kernels: *const *const od_kernel_desc,
    pub examples: *const *const od_example_desc,
    pub shapes: ::std::option::Option<
        unsafe extern "C" fn(call: *const od_call, outputs: *const *mut od_shape) -> od_status,
    >,
    pub prepare: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            state: *mut *mut ::std::os::raw::c_void,
        ) -> od_status,
    >,
    pub release: ::std::option::Option<unsafe extern "C" fn(state: *mut ::std::os::raw::c_void)>,
    pub absolute_tolerance: f64,
    pub relative_tolerance: f64,
    pub integer_tolerance: i64,
    pub data: *mut ::std::os::raw::c_void,
    pub destroy: ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
    pub backward: *const ::std::os::raw::c_char,
    pub tolerances: *const *const od_tolerance,
}
impl Default for od_op_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_device_info {
    pub size: usize,
    pub device: DLDevice,
    pub name: *const ::std::os::raw::c_char,
    pub description: *const ::std::os::raw::c_char,
    pub unavailable: *const ::std::os::raw::c_char,
    pub memory_bytes: u64,
}
impl Default for od_device_info {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_each_device(
        visit: ::std::option::Option<
            unsafe extern "C" fn(data: *mut ::std::os::raw::c_void, device: *const od_device_info),
        >,
        data: *mut ::std::os::raw::c_void,
    ) -> od_status;
}
extern "C" {
    pub fn od_device_find(name: *const ::std::os::raw::c_char, device: *mut DLDevice) -> od_status;
}
extern "C" {
    pub fn od_device_describe(
        device: *const DLDevice,
        info: *mut *const od_device_info,
    ) -> od_status;
}
extern "C" {
    pub fn od_stream_create(device: *const DLDevice, stream: *mut od_stream) -> od_status;
}
extern "C" {
    pub fn od_stream_destroy(stream: *const od_stream);
}
extern "C" {
    pub fn od_stream_synchronize(stream: *const od_stream) -> od_status;
}
extern "C" {
    pub fn od_stream_wait(stream: *const od_stream, other: *const od_stream) -> od_status;
}
pub const OD_POOL_DEVICE: _bindgen_ty_12 = 0;
pub const OD_POOL_PINNED: _bindgen_ty_12 = 1;
pub type _bindgen_ty_12 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_pool_stats {
    pub size: usize,
    pub used_bytes: u64,
    pub cached_bytes: u64,
    pub peak_bytes: u64,
    pub cap_bytes: u64,
    pub allocations: u64,
    pub reuses: u64,
}
extern "C" {
    pub fn od_pool_get_stats(
        device: *const DLDevice,
        pool: i32,
        stats: *mut od_pool_stats,
    ) -> od_status;
}
extern "C" {
    pub fn od_pool_set_cap(device: *const DLDevice, pool: i32, bytes: u64) -> od_status;
}
extern "C" {
    pub fn od_pool_trim(device: *const DLDevice) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_timestamp {
    _unused: [u8; 0],
}
extern "C" {
    pub fn od_timestamp_record(
        stream: *const od_stream,
        timestamp: *mut *mut od_timestamp,
    ) -> od_status;
}
extern "C" {
    pub fn od_timestamp_seconds(
        begin: *const od_timestamp,
        end: *const od_timestamp,
        seconds: *mut f64,
    ) -> od_status;
}
extern "C" {
    pub fn od_timestamp_release(timestamp: *mut od_timestamp);
}
extern "C" {
    pub fn od_stream_delay(stream: *const od_stream, microseconds: u32) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_capture {
    _unused: [u8; 0],
}
extern "C" {
    pub fn od_capture_begin(stream: *const od_stream) -> od_status;
}
extern "C" {
    pub fn od_capture_end(stream: *const od_stream, capture: *mut *mut od_capture) -> od_status;
}
extern "C" {
    pub fn od_capture_launch(capture: *const od_capture, stream: *const od_stream) -> od_status;
}
extern "C" {
    pub fn od_capture_release(capture: *mut od_capture);
}
pub const OD_SPAN_CALL: _bindgen_ty_13 = 1;
pub const OD_SPAN_KERNEL: _bindgen_ty_13 = 2;
pub const OD_SPAN_COPY: _bindgen_ty_13 = 3;
pub type _bindgen_ty_13 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_span {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub device: DLDevice,
    pub lane: u64,
    pub begin: f64,
    pub seconds: f64,
    pub bytes: u64,
    pub kind: i32,
    pub reserved: u32,
}
impl Default for od_span {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_trace_begin() -> od_status;
}
extern "C" {
    pub fn od_trace_end(
        visit: ::std::option::Option<
            unsafe extern "C" fn(data: *mut ::std::os::raw::c_void, span: *const od_span),
        >,
        data: *mut ::std::os::raw::c_void,
    ) -> od_status;
}
extern "C" {
    pub fn od_prepare_kernel(
        op: *mut od_op,
        kernel: i32,
        attrs: *const ::std::os::raw::c_char,
        device: *const DLDevice,
        prepared: *mut *mut od_prepared,
    ) -> od_status;
}
extern "C" {
    pub fn od_live_tensors() -> i64;
}
pub const OD_FALLBACK_INHERIT: _bindgen_ty_14 = 0;
pub const OD_FALLBACK_WARN: _bindgen_ty_14 = 1;
pub const OD_FALLBACK_ALLOW: _bindgen_ty_14 = 2;
pub const OD_FALLBACK_ERROR: _bindgen_ty_14 = 3;
pub type _bindgen_ty_14 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_random_key {
    pub size: usize,
    pub seed: u64,
    pub epoch: u32,
    pub node: u32,
    pub indices: *const u64,
    pub seeds: *const u64,
}
impl Default for od_random_key {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_kernel_choice {
    pub size: usize,
    pub kernel: *const ::std::os::raw::c_char,
    pub refusal: *const ::std::os::raw::c_char,
}
impl Default for od_kernel_choice {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_copy_note {
    pub size: usize,
    pub argument: *const ::std::os::raw::c_char,
    pub reason: *const ::std::os::raw::c_char,
    pub from: DLDevice,
    pub to: DLDevice,
    pub bytes: u64,
}
impl Default for od_copy_note {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_count {
    pub size: usize,
    pub what: *const ::std::os::raw::c_char,
    pub amount: i64,
}
impl Default for od_count {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_explanation {
    pub size: usize,
    pub device: DLDevice,
    pub kernel_device: DLDevice,
    pub kernel: *const ::std::os::raw::c_char,
    pub choices: *const *const od_kernel_choice,
    pub copies: *const *const od_copy_note,
    pub bytes_copied: u64,
    pub kernel_calls: i64,
    pub is_fallback: u32,
    pub is_complete: u32,
    pub counts: *const *const od_count,
}
impl Default for od_explanation {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_RUN_DRY: _bindgen_ty_15 = 1;
pub type _bindgen_ty_15 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_allocation {
    pub size: usize,
    pub shape: *const od_shape,
    pub device: DLDevice,
    pub sample: i64,
    pub output: i32,
    pub reserved: u32,
    pub message: *const ::std::os::raw::c_char,
}
impl Default for od_allocation {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_run_options {
    pub size: usize,
    pub stream: *const od_stream,
    pub fallback: i32,
    pub flags: u32,
    pub key: *const od_random_key,
    pub allocate: ::std::option::Option<
        unsafe extern "C" fn(
            data: *mut ::std::os::raw::c_void,
            request: *mut od_allocation,
            tensor: *mut *mut od_tensor,
        ) -> od_status,
    >,
    pub allocate_data: *mut ::std::os::raw::c_void,
    pub explanation: *mut *mut od_explanation,
}
impl Default for od_run_options {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_graph {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_graph_builder {
    _unused: [u8; 0],
}
pub type od_edge = i32;
pub const OD_NO_EDGE: _bindgen_ty_16 = -1;
pub type _bindgen_ty_16 = ::std::os::raw::c_int;
extern "C" {
    pub fn od_graph_begin(builder: *mut *mut od_graph_builder) -> od_status;
}
extern "C" {
    pub fn od_graph_builder_release(builder: *mut od_graph_builder);
}
extern "C" {
    pub fn od_graph_add_input(
        builder: *mut od_graph_builder,
        name: *const ::std::os::raw::c_char,
        edge: *mut od_edge,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_add_output(
        builder: *mut od_graph_builder,
        name: *const ::std::os::raw::c_char,
        edge: od_edge,
    ) -> od_status;
}
pub const OD_CONSTANT_ADAPTS: _bindgen_ty_17 = 1;
pub type _bindgen_ty_17 = ::std::os::raw::c_uint;
extern "C" {
    pub fn od_graph_add_constant(
        builder: *mut od_graph_builder,
        tensor: *const od_tensor,
        flags: u32,
        edge: *mut od_edge,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_add_node(
        builder: *mut od_graph_builder,
        op: *mut od_prepared,
        inputs: *const od_edge,
        num_inputs: i32,
        outputs: *mut od_edge,
        num_outputs: i32,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_add_graph(
        builder: *mut od_graph_builder,
        graph: *const od_graph,
        inputs: *const od_edge,
        num_inputs: i32,
        outputs: *mut od_edge,
        num_outputs: i32,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_begin_switch(
        builder: *mut od_graph_builder,
        index: od_edge,
        num_branches: i32,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_end_branch(
        builder: *mut od_graph_builder,
        results: *const od_edge,
        num_results: i32,
        outputs: *mut od_edge,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_finish(
        builder: *const od_graph_builder,
        graph: *mut *mut od_graph,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_retain(graph: *mut od_graph);
}
extern "C" {
    pub fn od_graph_release(graph: *mut od_graph);
}
extern "C" {
    pub fn od_graph_describe(graph: *const od_graph) -> *const od_op_desc;
}
extern "C" {
    pub fn od_graph_load(
        path: *const ::std::os::raw::c_char,
        graph: *mut *mut od_graph,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_from_json(
        json: *const ::std::os::raw::c_char,
        bytes: usize,
        graph: *mut *mut od_graph,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_save(graph: *const od_graph, path: *const ::std::os::raw::c_char) -> od_status;
}
extern "C" {
    pub fn od_graph_to_json(
        graph: *const od_graph,
        json: *mut *const ::std::os::raw::c_char,
    ) -> od_status;
}
pub const OD_STEP_NODE: _bindgen_ty_18 = 1;
pub const OD_STEP_TRANSFER: _bindgen_ty_18 = 2;
pub const OD_STEP_SHAPES: _bindgen_ty_18 = 3;
pub const OD_STEP_SWITCH: _bindgen_ty_18 = 4;
pub type _bindgen_ty_18 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_graph_step {
    pub size: usize,
    pub kind: i32,
    pub node: u32,
    pub name: *const ::std::os::raw::c_char,
    pub reason: *const ::std::os::raw::c_char,
    pub from: DLDevice,
    pub device: DLDevice,
    pub is_fallback: u64,
    pub bytes: u64,
    pub call: *const od_explanation,
    pub results: *const *const od_shape,
}
impl Default for od_graph_step {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_graph_plan {
    pub size: usize,
    pub device: DLDevice,
    pub steps: *const *const od_graph_step,
    pub text: *const ::std::os::raw::c_char,
}
impl Default for od_graph_plan {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_graph_plan_release(plan: *mut od_graph_plan);
}
pub const OD_GRAPH_LEAVE_OUTPUTS: _bindgen_ty_19 = 65536;
pub type _bindgen_ty_19 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_graph_options {
    pub size: usize,
    pub device: *const DLDevice,
    pub stream: *const od_stream,
    pub key: *const od_random_key,
    pub account: *mut *mut od_graph_plan,
    pub fallback: i32,
    pub flags: u32,
}
impl Default for od_graph_options {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_graph_run(
        graph: *const od_graph,
        batch_size: i64,
        inputs: *const *const od_tensor,
        num_inputs: i32,
        outputs: *mut *mut od_tensor,
        num_outputs: i32,
        options: *const od_graph_options,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_preview(
        graph: *const od_graph,
        count: i32,
        inputs: *const *const od_tensor,
        num_inputs: i32,
        options: *const od_graph_options,
        sheet: *mut *mut od_tensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_graph_explain(
        graph: *const od_graph,
        input_devices: *const DLDevice,
        num_inputs: i32,
        options: *const od_graph_options,
        plan: *mut *mut od_graph_plan,
    ) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_source {
    _unused: [u8; 0],
}
pub const OD_FIELD_ARRAY: _bindgen_ty_20 = 0;
pub const OD_FIELD_PATH: _bindgen_ty_20 = 1;
pub const OD_FIELD_TEXT: _bindgen_ty_20 = 2;
pub const OD_FIELD_JSON: _bindgen_ty_20 = 3;
pub const OD_FIELD_OPAQUE: _bindgen_ty_20 = 4;
pub type _bindgen_ty_20 = ::std::os::raw::c_uint;
pub const OD_FOLDER_UNLABELLED: _bindgen_ty_21 = 1;
pub type _bindgen_ty_21 = ::std::os::raw::c_uint;
extern "C" {
    pub fn od_source_folder(
        root: *const ::std::os::raw::c_char,
        extensions: *const *const ::std::os::raw::c_char,
        flags: u32,
        source: *mut *mut od_source,
    ) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_folder_options {
    pub size: usize,
    pub extensions: *const *const ::std::os::raw::c_char,
    pub classes: *const *const ::std::os::raw::c_char,
    pub on_unreadable: ::std::option::Option<
        unsafe extern "C" fn(
            data: *mut ::std::os::raw::c_void,
            message: *const ::std::os::raw::c_char,
        ),
    >,
    pub data: *mut ::std::os::raw::c_void,
    pub flags: u64,
}
impl Default for od_folder_options {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_source_folder_with(
        root: *const ::std::os::raw::c_char,
        options: *const od_folder_options,
        source: *mut *mut od_source,
    ) -> od_status;
}
extern "C" {
    pub fn od_source_files(
        paths: *const *const ::std::os::raw::c_char,
        labels: *const i64,
        count: i64,
        source: *mut *mut od_source,
    ) -> od_status;
}
extern "C" {
    pub fn od_source_tar(
        patterns: *const *const ::std::os::raw::c_char,
        fields: *const *const ::std::os::raw::c_char,
        source: *mut *mut od_source,
    ) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_sample {
    pub size: usize,
    pub index: i64,
    pub epoch: u32,
    pub num_fields: i32,
    pub fields: *const *const od_tensor,
    pub path: *const ::std::os::raw::c_char,
    pub cursor: *mut ::std::os::raw::c_void,
    pub message: *const ::std::os::raw::c_char,
    pub payload_type: *const ::std::os::raw::c_char,
    pub payload: *mut ::std::os::raw::c_void,
    pub destroy_payload:
        ::std::option::Option<unsafe extern "C" fn(payload: *mut ::std::os::raw::c_void)>,
    pub kinds: *const i32,
}
impl Default for od_sample {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_source_desc {
    pub size: usize,
    pub data: *mut ::std::os::raw::c_void,
    pub next: ::std::option::Option<
        unsafe extern "C" fn(
            data: *mut ::std::os::raw::c_void,
            sample: *mut od_sample,
        ) -> od_status,
    >,
    pub end: ::std::option::Option<
        unsafe extern "C" fn(
            data: *mut ::std::os::raw::c_void,
            cursor: *mut ::std::os::raw::c_void,
        ),
    >,
    pub destroy: ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
}
impl Default for od_source_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_source_callback(
        desc: *const od_source_desc,
        source: *mut *mut od_source,
    ) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_request {
    pub size: usize,
    pub indices: *const i64,
    pub count: i64,
    pub seed: u64,
    pub sample: *mut od_sample,
    pub take: ::std::option::Option<unsafe extern "C" fn(request: *mut od_request) -> od_status>,
}
impl Default for od_request {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_dataset_desc {
    pub size: usize,
    pub data: *mut ::std::os::raw::c_void,
    pub count: i64,
    pub get: ::std::option::Option<
        unsafe extern "C" fn(
            data: *mut ::std::os::raw::c_void,
            request: *mut od_request,
        ) -> od_status,
    >,
    pub destroy: ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
}
impl Default for od_dataset_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_source_dataset(
        desc: *const od_dataset_desc,
        source: *mut *mut od_source,
    ) -> od_status;
}
extern "C" {
    pub fn od_source_sampled(
        base: *mut od_source,
        sampler: *const od_dataset_desc,
        source: *mut *mut od_source,
    ) -> od_status;
}
extern "C" {
    pub fn od_source_release(source: *mut od_source);
}
extern "C" {
    pub fn od_source_size(source: *const od_source) -> i64;
}
extern "C" {
    pub fn od_source_file(
        source: *const od_source,
        index: i64,
        path: *mut *const ::std::os::raw::c_char,
        label: *mut i64,
    ) -> od_status;
}
extern "C" {
    pub fn od_source_classes(source: *const od_source) -> *const *const ::std::os::raw::c_char;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_loader {
    _unused: [u8; 0],
}
pub const OD_LOADER_SHUFFLE: _bindgen_ty_22 = 1;
pub const OD_LOADER_DROP_LAST: _bindgen_ty_22 = 2;
pub const OD_LOADER_SKIP: _bindgen_ty_22 = 4;
pub const OD_LOADER_PAD: _bindgen_ty_22 = 8;
pub const OD_LOADER_NO_PAD: _bindgen_ty_22 = 16;
pub const OD_LOADER_SOURCE_IS_SHARD: _bindgen_ty_22 = 32;
pub type _bindgen_ty_22 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_loader_options {
    pub size: usize,
    pub batch_size: i64,
    pub device: *const DLDevice,
    pub seed: u64,
    pub shard: i32,
    pub num_shards: i32,
    pub prefetch: i32,
    pub fallback: i32,
    pub flags: u64,
}
impl Default for od_loader_options {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_loader_create(
        source: *mut od_source,
        graph: *mut od_graph,
        options: *const od_loader_options,
        loader: *mut *mut od_loader,
    ) -> od_status;
}
extern "C" {
    pub fn od_loader_retain(loader: *mut od_loader);
}
extern "C" {
    pub fn od_loader_release(loader: *mut od_loader);
}
extern "C" {
    pub fn od_loader_length(loader: *const od_loader) -> i64;
}
extern "C" {
    pub fn od_loader_set_epoch(loader: *mut od_loader, epoch: u32) -> od_status;
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_loader_state {
    pub size: usize,
    pub seed: u64,
    pub position: i64,
    pub source_size: i64,
    pub epoch: u32,
    pub num_shards: i32,
    pub flags: u64,
}
extern "C" {
    pub fn od_loader_get_state(loader: *mut od_loader, state: *mut od_loader_state) -> od_status;
}
extern "C" {
    pub fn od_loader_get_next_state(
        loader: *mut od_loader,
        state: *mut od_loader_state,
    ) -> od_status;
}
extern "C" {
    pub fn od_loader_set_state(loader: *mut od_loader, state: *const od_loader_state) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_loader_stage {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub seconds: f64,
    pub counts: *const *const od_count,
}
impl Default for od_loader_stage {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_loader_stats {
    pub size: usize,
    pub batches: i64,
    pub samples: i64,
    pub skipped: i64,
    pub waited_seconds: f64,
    pub consumer_seconds: f64,
    pub limit: *const ::std::os::raw::c_char,
    pub stages: *const *const od_loader_stage,
}
impl Default for od_loader_stats {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_loader_get_stats(
        loader: *mut od_loader,
        stats: *mut *mut od_loader_stats,
    ) -> od_status;
}
extern "C" {
    pub fn od_loader_stats_release(stats: *mut od_loader_stats);
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_pass {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_field {
    pub size: usize,
    pub dense: *const od_tensor,
    pub samples: *const *const od_tensor,
    pub kinds: *const i32,
}
impl Default for od_field {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_skip {
    pub size: usize,
    pub index: i64,
    pub path: *const ::std::os::raw::c_char,
    pub message: *const ::std::os::raw::c_char,
}
impl Default for od_skip {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_batch {
    pub size: usize,
    pub count: i64,
    pub indices: *const u64,
    pub fields: *const *const od_field,
    pub skipped: *const *const od_skip,
    pub epoch: u32,
    pub num_fields: i32,
    pub position: i64,
}
impl Default for od_batch {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_loader_begin(loader: *mut od_loader, pass: *mut *mut od_pass) -> od_status;
}
extern "C" {
    pub fn od_pass_wait(pass: *mut od_pass, seconds: f64, is_ready: *mut i32) -> od_status;
}
extern "C" {
    pub fn od_pass_next(pass: *mut od_pass, batch: *mut *mut od_batch) -> od_status;
}
extern "C" {
    pub fn od_batch_release(batch: *mut od_batch);
}
extern "C" {
    pub fn od_pass_release(pass: *mut od_pass);
}
extern "C" {
    pub fn od_tensor_empty(
        shape: *const od_shape,
        device: *const DLDevice,
        stream: *const od_stream,
        tensor: *mut *mut od_tensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_import(
        foreign: *mut od_tensor,
        producer: *const od_stream,
        tensor: *mut *mut od_tensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_import_legacy(
        foreign: *mut DLManagedTensor,
        producer: *const od_stream,
        tensor: *mut *mut od_tensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_export(
        tensor: *const od_tensor,
        consumer: *const od_stream,
        exported: *mut *mut od_tensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_export_legacy(
        tensor: *const od_tensor,
        consumer: *const od_stream,
        exported: *mut *mut DLManagedTensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_share(tensor: *const od_tensor, shared: *mut *mut od_tensor) -> od_status;
}
extern "C" {
    pub fn od_tensor_release(tensor: *mut od_tensor);
}
extern "C" {
    pub fn od_tensor_copy(
        to: *const od_tensor,
        from: *const od_tensor,
        stream: *const od_stream,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_to(
        from: *const od_tensor,
        device: *const DLDevice,
        stream: *const od_stream,
        tensor: *mut *mut od_tensor,
    ) -> od_status;
}
extern "C" {
    pub fn od_tensor_stack_view(
        samples: *const *const od_tensor,
        count: i64,
        dense: *mut *mut od_tensor,
    ) -> od_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_vulkan_device {
    pub size: usize,
    pub instance: *mut ::std::os::raw::c_void,
    pub physical_device: *mut ::std::os::raw::c_void,
    pub device: *mut ::std::os::raw::c_void,
    pub create_info: *const ::std::os::raw::c_void,
    pub queue: *mut ::std::os::raw::c_void,
    pub queue_family: u32,
    pub reserved: u32,
    pub get_instance_proc_addr: ::std::option::Option<unsafe extern "C" fn()>,
    pub lock_queue: ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
    pub unlock_queue:
        ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
    pub lock_data: *mut ::std::os::raw::c_void,
}
impl Default for od_vulkan_device {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_vulkan_adopt(app: *const od_vulkan_device, device: *mut DLDevice) -> od_status;
}
extern "C" {
    pub fn od_vulkan_release(device: *const DLDevice) -> od_status;
}
extern "C" {
    pub fn od_vulkan_wait(stream: *const od_stream, semaphore: u64, value: u64) -> od_status;
}
extern "C" {
    pub fn od_vulkan_signal(stream: *const od_stream, semaphore: u64, value: u64) -> od_status;
}
extern "C" {
    pub fn od_version() -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn od_abi_version(major: *mut u32, minor: *mut u32);
}
pub const OD_DIRECTORY_LIBRARY: _bindgen_ty_23 = 0;
pub const OD_DIRECTORY_PLUGINS: _bindgen_ty_23 = 1;
pub const OD_DIRECTORY_INCLUDE: _bindgen_ty_23 = 2;
pub type _bindgen_ty_23 = ::std::os::raw::c_uint;
extern "C" {
    pub fn od_directory(which: i32) -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn od_last_error() -> *const od_error;
}
extern "C" {
    pub fn od_error_message() -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn od_clear_error();
}
extern "C" {
    pub fn od_set_log(
        log: ::std::option::Option<
            unsafe extern "C" fn(
                data: *mut ::std::os::raw::c_void,
                level: i32,
                message: *const ::std::os::raw::c_char,
            ),
        >,
        data: *mut ::std::os::raw::c_void,
    );
}
extern "C" {
    pub fn od_set_num_threads(count: i32) -> od_status;
}
extern "C" {
    pub fn od_num_threads() -> i32;
}
extern "C" {
    pub fn od_set_fallback(policy: i32) -> od_status;
}
extern "C" {
    pub fn od_fallback() -> i32;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_plugin_info {
    pub size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub version: *const ::std::os::raw::c_char,
    pub doc: *const ::std::os::raw::c_char,
    pub path: *const ::std::os::raw::c_char,
    pub abi_major: u32,
    pub abi_minor: u32,
}
impl Default for od_plugin_info {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn od_init() -> od_status;
}
extern "C" {
    pub fn od_plugin_load(
        path: *const ::std::os::raw::c_char,
        plugin: *mut *mut od_plugin,
    ) -> od_status;
}
extern "C" {
    pub fn od_plugin_unload(plugin: *mut od_plugin);
}
extern "C" {
    pub fn od_plugin_describe(plugin: *const od_plugin) -> *const od_plugin_info;
}
extern "C" {
    pub fn od_plugin_extension(
        plugin: *mut od_plugin,
        name: *const ::std::os::raw::c_char,
        version: u32,
    ) -> *const ::std::os::raw::c_void;
}
extern "C" {
    pub fn od_each_plugin(
        visit: ::std::option::Option<
            unsafe extern "C" fn(data: *mut ::std::os::raw::c_void, plugin: *const od_plugin_info),
        >,
        data: *mut ::std::os::raw::c_void,
    ) -> od_status;
}
extern "C" {
    pub fn od_add_package_folder(folder: *const ::std::os::raw::c_char) -> od_status;
}
extern "C" {
    pub fn od_each_installed_plugin(
        visit: ::std::option::Option<
            unsafe extern "C" fn(
                data: *mut ::std::os::raw::c_void,
                name: *const ::std::os::raw::c_char,
                path: *const ::std::os::raw::c_char,
            ),
        >,
        data: *mut ::std::os::raw::c_void,
    ) -> od_status;
}
extern "C" {
    pub fn od_op_find(name: *const ::std::os::raw::c_char, op: *mut *mut od_op) -> od_status;
}
extern "C" {
    pub fn od_op_retain(op: *mut od_op);
}
extern "C" {
    pub fn od_op_release(op: *mut od_op);
}
extern "C" {
    pub fn od_each_op(
        visit: ::std::option::Option<
            unsafe extern "C" fn(data: *mut ::std::os::raw::c_void, op: *mut od_op),
        >,
        data: *mut ::std::os::raw::c_void,
    ) -> od_status;
}
extern "C" {
    pub fn od_op_describe(op: *const od_op) -> *const od_op_desc;
}
extern "C" {
    pub fn od_op_plugin(op: *const od_op) -> *const od_plugin_info;
}
extern "C" {
    pub fn od_op_input_index(op: *const od_op, name: *const ::std::os::raw::c_char) -> i32;
}
extern "C" {
    pub fn od_prepare(
        op: *mut od_op,
        attrs: *const ::std::os::raw::c_char,
        device: *const DLDevice,
        prepared: *mut *mut od_prepared,
    ) -> od_status;
}
extern "C" {
    pub fn od_prepare_values(
        op: *mut od_op,
        attrs: *const *const od_value,
        num_attrs: i32,
        device: *const DLDevice,
        prepared: *mut *mut od_prepared,
    ) -> od_status;
}
extern "C" {
    pub fn od_prepared_attrs(prepared: *const od_prepared) -> *const *const od_value;
}
extern "C" {
    pub fn od_prepared_release(prepared: *mut od_prepared);
}
extern "C" {
    pub fn od_run(
        prepared: *mut od_prepared,
        inputs: *const *const od_tensor,
        num_inputs: i32,
        outputs: *mut *mut od_tensor,
        num_outputs: i32,
        options: *const od_run_options,
    ) -> od_status;
}
extern "C" {
    pub fn od_run_batch(
        prepared: *mut od_prepared,
        batch_size: i64,
        inputs: *const *const od_tensor,
        num_inputs: i32,
        outputs: *mut *mut od_tensor,
        num_outputs: i32,
        options: *const od_run_options,
    ) -> od_status;
}
extern "C" {
    pub fn od_infer(
        prepared: *mut od_prepared,
        batch_size: i64,
        inputs: *const *const od_tensor,
        num_inputs: i32,
        shapes: *const *mut od_shape,
        num_outputs: i32,
    ) -> od_status;
}
extern "C" {
    pub fn od_explanation_release(explanation: *mut od_explanation);
}
pub const OD_CALL_CAPTURING: _bindgen_ty_24 = 1;
pub type _bindgen_ty_24 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_call {
    pub size: usize,
    pub host: *const od_host,
    pub inputs: *const *const od_tensor,
    pub outputs: *const *const od_tensor,
    pub num_inputs: i32,
    pub num_outputs: i32,
    pub batch_size: i64,
    pub attrs: *const *const od_value,
    pub device: DLDevice,
    pub stream: *mut ::std::os::raw::c_void,
    pub keys: *const u32,
    pub op_data: *mut ::std::os::raw::c_void,
    pub op_state: *mut ::std::os::raw::c_void,
    pub kernel_data: *mut ::std::os::raw::c_void,
    pub kernel_state: *mut ::std::os::raw::c_void,
    pub flags: u32,
    pub fallback: i32,
    pub sample_attrs: *const *const *const od_value,
}
impl Default for od_call {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const OD_SCRATCH_HOST: _bindgen_ty_25 = 0;
pub const OD_SCRATCH_DEVICE: _bindgen_ty_25 = 1;
pub const OD_SCRATCH_PINNED: _bindgen_ty_25 = 2;
pub type _bindgen_ty_25 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_host {
    pub size: usize,
    pub abi_major: u32,
    pub abi_minor: u32,
    pub extension: ::std::option::Option<
        unsafe extern "C" fn(
            name: *const ::std::os::raw::c_char,
            version: u32,
        ) -> *const ::std::os::raw::c_void,
    >,
    pub fail: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            code: od_status,
            sample: i64,
            message: *const ::std::os::raw::c_char,
        ) -> od_status,
    >,
    pub fail_with: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            code: od_status,
            sample: i64,
            message: *const ::std::os::raw::c_char,
            payload_type: *const ::std::os::raw::c_char,
            payload: *mut ::std::os::raw::c_void,
            destroy: ::std::option::Option<
                unsafe extern "C" fn(payload: *mut ::std::os::raw::c_void),
            >,
        ) -> od_status,
    >,
    pub log: ::std::option::Option<
        unsafe extern "C" fn(level: i32, message: *const ::std::os::raw::c_char),
    >,
    pub scratch: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            kind: i32,
            bytes: usize,
            memory: *mut *mut ::std::os::raw::c_void,
        ) -> od_status,
    >,
    pub parallel_for: ::std::option::Option<
        unsafe extern "C" fn(
            count: i64,
            grain: i64,
            body: ::std::option::Option<
                unsafe extern "C" fn(data: *mut ::std::os::raw::c_void, begin: i64, end: i64),
            >,
            data: *mut ::std::os::raw::c_void,
        ),
    >,
    pub allocate_output: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            output: i32,
            sample: i64,
            shape: *const od_shape,
            tensor: *mut *const od_tensor,
        ) -> od_status,
    >,
    pub set_output: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            output: i32,
            sample: i64,
            tensor: *mut od_tensor,
        ) -> od_status,
    >,
    pub set_output_legacy: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            output: i32,
            sample: i64,
            tensor: *mut DLManagedTensor,
        ) -> od_status,
    >,
    pub retain: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            tensor: *const od_tensor,
            retained: *mut *mut od_tensor,
        ) -> od_status,
    >,
    pub is_cancelled: ::std::option::Option<unsafe extern "C" fn(call: *const od_call) -> i32>,
    pub count: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            what: *const ::std::os::raw::c_char,
            amount: i64,
        ),
    >,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_registry_extension {
    pub size: usize,
    pub add_op: ::std::option::Option<
        unsafe extern "C" fn(
            plugin: *mut od_plugin,
            desc: *const od_op_desc,
            op: *mut *mut od_op,
        ) -> od_status,
    >,
    pub remove_op: ::std::option::Option<
        unsafe extern "C" fn(
            plugin: *mut od_plugin,
            name: *const ::std::os::raw::c_char,
        ) -> od_status,
    >,
    pub claim_suffix: ::std::option::Option<
        unsafe extern "C" fn(
            plugin: *mut od_plugin,
            suffix: *const ::std::os::raw::c_char,
            load: ::std::option::Option<
                unsafe extern "C" fn(
                    data: *mut ::std::os::raw::c_void,
                    path: *const ::std::os::raw::c_char,
                    file: *mut od_plugin,
                ) -> *const ::std::os::raw::c_char,
            >,
            data: *mut ::std::os::raw::c_void,
        ) -> od_status,
    >,
    pub last_error: ::std::option::Option<unsafe extern "C" fn() -> *const od_error>,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_calls_extension {
    pub size: usize,
    pub last_error: ::std::option::Option<unsafe extern "C" fn() -> *const od_error>,
    pub op_find: ::std::option::Option<
        unsafe extern "C" fn(name: *const ::std::os::raw::c_char, op: *mut *mut od_op) -> od_status,
    >,
    pub op_describe:
        ::std::option::Option<unsafe extern "C" fn(op: *const od_op) -> *const od_op_desc>,
    pub op_release: ::std::option::Option<unsafe extern "C" fn(op: *mut od_op)>,
    pub prepare: ::std::option::Option<
        unsafe extern "C" fn(
            op: *mut od_op,
            attrs: *const ::std::os::raw::c_char,
            device: *const DLDevice,
            prepared: *mut *mut od_prepared,
        ) -> od_status,
    >,
    pub prepare_values: ::std::option::Option<
        unsafe extern "C" fn(
            op: *mut od_op,
            attrs: *const *const od_value,
            num_attrs: i32,
            device: *const DLDevice,
            prepared: *mut *mut od_prepared,
        ) -> od_status,
    >,
    pub prepared_release: ::std::option::Option<unsafe extern "C" fn(prepared: *mut od_prepared)>,
    pub run_batch: ::std::option::Option<
        unsafe extern "C" fn(
            prepared: *mut od_prepared,
            batch_size: i64,
            inputs: *const *const od_tensor,
            num_inputs: i32,
            outputs: *mut *mut od_tensor,
            num_outputs: i32,
            options: *const od_run_options,
        ) -> od_status,
    >,
    pub explanation_release:
        ::std::option::Option<unsafe extern "C" fn(explanation: *mut od_explanation)>,
    pub tensor_empty: ::std::option::Option<
        unsafe extern "C" fn(
            shape: *const od_shape,
            device: *const DLDevice,
            stream: *const od_stream,
            tensor: *mut *mut od_tensor,
        ) -> od_status,
    >,
    pub tensor_copy: ::std::option::Option<
        unsafe extern "C" fn(
            to: *const od_tensor,
            from: *const od_tensor,
            stream: *const od_stream,
        ) -> od_status,
    >,
    pub tensor_export: ::std::option::Option<
        unsafe extern "C" fn(
            tensor: *const od_tensor,
            consumer: *const od_stream,
            exported: *mut *mut od_tensor,
        ) -> od_status,
    >,
    pub stream_synchronize:
        ::std::option::Option<unsafe extern "C" fn(stream: *const od_stream) -> od_status>,
}
pub const OD_VULKAN_CONSTANT_BYTES: _bindgen_ty_26 = 112;
pub const OD_VULKAN_SPECIALIZATIONS: _bindgen_ty_26 = 8;
pub type _bindgen_ty_26 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_vulkan_dispatch {
    pub size: usize,
    pub code: *const u32,
    pub code_bytes: usize,
    pub groups: u64,
    pub constants: *const ::std::os::raw::c_void,
    pub constant_bytes: usize,
    pub table: *const ::std::os::raw::c_void,
    pub table_bytes: usize,
    pub specializations: *const u32,
    pub num_specializations: usize,
}
impl Default for od_vulkan_dispatch {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct od_vulkan_extension {
    pub size: usize,
    pub refusal: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            code: *const u32,
            code_bytes: usize,
        ) -> *const ::std::os::raw::c_char,
    >,
    pub dispatch: ::std::option::Option<
        unsafe extern "C" fn(
            call: *const od_call,
            dispatch: *const od_vulkan_dispatch,
        ) -> od_status,
    >,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct od_plugin_desc {
    pub size: usize,
    pub abi_major: u32,
    pub abi_minor: u32,
    pub name: *const ::std::os::raw::c_char,
    pub version: *const ::std::os::raw::c_char,
    pub doc: *const ::std::os::raw::c_char,
    pub ops: *const *const od_op_desc,
    pub start: ::std::option::Option<
        unsafe extern "C" fn(
            host: *const od_host,
            self_: *mut od_plugin,
            state: *mut *mut ::std::os::raw::c_void,
        ) -> *const ::std::os::raw::c_char,
    >,
    pub stop: ::std::option::Option<unsafe extern "C" fn(state: *mut ::std::os::raw::c_void)>,
    pub extension: ::std::option::Option<
        unsafe extern "C" fn(
            state: *mut ::std::os::raw::c_void,
            name: *const ::std::os::raw::c_char,
            version: u32,
        ) -> *const ::std::os::raw::c_void,
    >,
}
impl Default for od_plugin_desc {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
