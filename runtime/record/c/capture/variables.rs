//! Showing a library the variables that make it load a layer, whatever the program does to its own.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

use super::children::{current_variables, first_variables};
use crate::lock;

/// With `APIC_ADDS_LIST=item`, the variable `LIST` reads as if it started with `item:`.
pub const ADDS: &str = "APIC_ADDS_";

/// The same, but only if that variable is set.
pub const JOINS: &str = "APIC_JOINS_";

/// Sanitizers and allocators call this early, so it allocates only for a variable that it changes.
///
/// # Safety
/// As for `getenv`.
pub unsafe fn read(name: *const c_char) -> *const c_char {
    // SAFETY: `getenv` takes a name that ends in a NUL.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let value = |prefix: &str, variable: &'static CStr| {
        let rest = variable.to_bytes_with_nul().strip_prefix(prefix.as_bytes())?;
        CStr::from_bytes_with_nul(rest.strip_prefix(name)?.strip_prefix(b"=")?).ok()
    };
    let own = current_variables().find_map(|it| value("", it));
    let item =
        |prefix| current_variables().chain(first_variables()).find_map(|it| value(prefix, it));
    let shown = match (item(ADDS).or_else(|| own.and(item(JOINS))), own) {
        (Some(item), Some(own)) if !own.is_empty() => Some(joined(item, own)),
        (item, own) => item.or(own),
    };
    shown.map_or(std::ptr::null(), CStr::as_ptr)
}

/// The caller of `getenv` frees nothing, so each such text is kept.
fn joined(item: &CStr, list: &CStr) -> &'static CStr {
    static KEPT: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let others = list.to_bytes().split(|byte| *byte == b':').filter(|it| *it != item.to_bytes());
    let text = Vec::from_iter([item.to_bytes()].into_iter().chain(others)).join(&b':');
    let (text, kept) = (CString::new(text).unwrap_or_default(), &mut *lock(&KEPT));
    let text = kept.get(&*text).copied().unwrap_or_else(|| Box::leak(text.into()));
    kept.insert(text);
    text
}

/// Exports the C library's functions that read a variable. They differ only in a set-user-id
/// program, which loads no interposer.
#[macro_export]
macro_rules! export_variable_hooks {
    () => {
        $crate::export_variable_hooks!("getenv");
        $crate::export_variable_hooks!("secure_getenv");
    };
    ($symbol:literal) => {
        const _: () = {
            use ::std::ffi::c_char;

            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn export(name: *const c_char) -> *const c_char {
                // SAFETY: That is the argument of a call to the real function.
                unsafe { $crate::c::capture::variables::read(name) }
            }
        };
    };
}
