//! Element types, and the Rust types that stand for them.

use std::fmt;

use crate::sys;

/// The type of a tensor's elements: a DLPack `DLDataType`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DType {
    code: u8,
    bits: u8,
    lanes: u16,
}

macro_rules! dtypes {
    ($($constant:ident $name:literal $code:ident $bits:literal $bit:ident,)*) => {
        impl DType {
            $(
                #[doc = concat!("`", $name, "`")]
                pub const $constant: Self = Self::new(sys::$code as u8, $bits, 1);
            )*
        }

        const NAMED: &[(DType, &str, u32)] = &[$((DType::$constant, $name, sys::$bit),)*];
    };
}

dtypes! {
    BOOL "bool" kDLBool 8 OD_BOOL,
    INT8 "int8" kDLInt 8 OD_INT8,
    INT16 "int16" kDLInt 16 OD_INT16,
    INT32 "int32" kDLInt 32 OD_INT32,
    INT64 "int64" kDLInt 64 OD_INT64,
    UINT8 "uint8" kDLUInt 8 OD_UINT8,
    UINT16 "uint16" kDLUInt 16 OD_UINT16,
    UINT32 "uint32" kDLUInt 32 OD_UINT32,
    UINT64 "uint64" kDLUInt 64 OD_UINT64,
    FLOAT16 "float16" kDLFloat 16 OD_FLOAT16,
    BFLOAT16 "bfloat16" kDLBfloat 16 OD_BFLOAT16,
    FLOAT32 "float32" kDLFloat 32 OD_FLOAT32,
    FLOAT64 "float64" kDLFloat 64 OD_FLOAT64,
    COMPLEX64 "complex64" kDLComplex 64 OD_COMPLEX64,
    COMPLEX128 "complex128" kDLComplex 128 OD_COMPLEX128,
    FLOAT8_E4M3FN "float8_e4m3fn" kDLFloat8_e4m3fn 8 OD_FLOAT8_E4M3FN,
    FLOAT8_E5M2 "float8_e5m2" kDLFloat8_e5m2 8 OD_FLOAT8_E5M2,
}

impl DType {
    /// The dtype with these DLPack fields.
    pub const fn new(code: u8, bits: u8, lanes: u16) -> Self {
        Self { code, bits, lanes }
    }

    /// The bytes of one element.
    pub const fn size(self) -> usize {
        (self.bits as usize * self.lanes as usize).div_ceil(8)
    }

    fn named(self) -> Option<&'static (DType, &'static str, u32)> {
        NAMED.iter().find(|entry| entry.0 == self)
    }

    fn bit(self) -> sys::od_dtypes {
        self.named().map_or(sys::OD_OTHER_DTYPE, |entry| entry.2) as sys::od_dtypes
    }
}

impl From<sys::DLDataType> for DType {
    fn from(raw: sys::DLDataType) -> Self {
        Self::new(raw.code, raw.bits, raw.lanes)
    }
}

impl From<DType> for sys::DLDataType {
    fn from(DType { code, bits, lanes }: DType) -> Self {
        Self { code, bits, lanes }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, bits, lanes } = self;
        match self.named() {
            Some(entry) => f.write_str(entry.1),
            None => write!(f, "dtype(code {code}, {bits} bits, {lanes} lanes)"),
        }
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of dtypes. Those without a constant in [`DType`] are all in it, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DTypes(pub(crate) sys::od_dtypes);

impl DTypes {
    /// Whether `dtype` is in the set.
    pub fn contains(self, dtype: DType) -> bool {
        let (bit, other) = (dtype.bit(), sys::od_dtypes::from(sys::OD_OTHER_DTYPE));
        // That bit stands for float8 too.
        self.0 & (if bit > other { bit | other } else { bit }) != 0
    }

    /// Its members that have a constant in [`DType`].
    pub fn iter(self) -> impl Iterator<Item = DType> {
        let named = NAMED.iter().map(|entry| entry.0);
        named.filter(move |&dtype| self.contains(dtype))
    }
}

impl FromIterator<DType> for DTypes {
    fn from_iter<I: IntoIterator<Item = DType>>(dtypes: I) -> Self {
        Self(dtypes.into_iter().fold(0, |set, dtype| set | dtype.bit()))
    }
}

/// A Rust type that tensors can hold. For `float16` or a complex type, implement it on a
/// `#[repr(transparent)]` wrapper.
///
/// # Safety
/// The type has the size of [`Element::DTYPE`] and no padding, and every value of that dtype is a
/// valid one of the type.
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// The dtype that it stands for.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($type:ty: $dtype:ident),*) => {$(
        // SAFETY: a primitive of that very dtype.
        unsafe impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(bool: BOOL, i8: INT8, i16: INT16, i32: INT32, i64: INT64, f32: FLOAT32, f64: FLOAT64);
elements!(u8: UINT8, u16: UINT16, u32: UINT32, u64: UINT64);
