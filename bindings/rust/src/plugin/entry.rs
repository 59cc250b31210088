//! The plugin's entry point. A library has one, so its state is static.

use std::ffi::{c_char, c_int, c_void, CString};
use std::ptr;
use std::sync::OnceLock;

use super::descriptor::{describe, leak_list, leak_text};
use super::Op;
use crate::ffi::{contain, sized};
use crate::{sys, Result};

/// `Dl_info`, of <dlfcn.h>.
#[repr(C)]
struct Mapping {
    file: *const c_char,
    others: [*const c_void; 3],
}

extern "C" {
    fn dladdr(address: *const c_void, mapping: *mut Mapping) -> c_int;
    fn dlopen(file: *const c_char, flags: c_int) -> *mut c_void;
}

struct Descriptor(sys::od_plugin_desc);

// SAFETY: it points to what never changes, and to operators, which are Send and Sync.
unsafe impl Send for Descriptor {}
// SAFETY: as above.
unsafe impl Sync for Descriptor {}

static DESCRIPTOR: OnceLock<Descriptor> = OnceLock::new();
static FAILURE: OnceLock<CString> = OnceLock::new();

/// Safe Rust takes its code and statics to last: it may leave a thread running, or a destructor on
/// one of the host's. So the library takes a reference to itself that it never ends.
fn stay_mapped() {
    const RTLD_LAZY: c_int = 1;
    const RTLD_NOLOAD: c_int = 4;
    let mut own = Mapping { file: ptr::null(), others: [ptr::null(); 3] };
    // SAFETY: with RTLD_NOLOAD, dlopen only counts a reference to what is mapped already.
    unsafe {
        if dladdr(ptr::from_ref(&DESCRIPTOR).cast(), &mut own) != 0 {
            dlopen(own.file, RTLD_LAZY | RTLD_NOLOAD);
        }
    }
}

unsafe extern "C" fn start(
    _: *const sys::od_host,
    _: *mut sys::od_plugin,
    _: *mut *mut c_void,
) -> *const c_char {
    FAILURE.get().map_or(ptr::null(), |why| why.as_ptr())
}

/// A plugin's name, version and operators.
type Parts = (String, String, Vec<Op>);

fn fill(desc: &mut sys::od_plugin_desc, (name, version, ops): Parts) -> Result<()> {
    desc.name = leak_text(&name)?;
    desc.version = leak_text(&version)?;
    desc.ops = leak_list(ops.leak().iter().map(describe))?;
    Ok(())
}

/// What `opdock_plugin_entry` returns. If the parts cannot be described, the plugin fails to start.
pub fn entry(parts: fn() -> Parts) -> *const sys::od_plugin_desc {
    let make = || {
        stay_mapped();
        let mut desc = sized!(od_plugin_desc {
            abi_major: sys::OD_ABI_MAJOR,
            name: c"unnamed".as_ptr(),
            start: Some(start),
        });
        if let Err(error) = contain(|| fill(&mut desc, parts())) {
            FAILURE.get_or_init(|| super::args::c_message(error.message()));
        }
        Descriptor(desc)
    };
    &DESCRIPTOR.get_or_init(make).0
}
