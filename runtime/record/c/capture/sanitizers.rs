//! Living beside a sanitizer, which asks these functions for its settings as it starts.

#[macro_export]
macro_rules! export_sanitizer_hooks {
    () => {
        const _: () = {
            use ::std::ffi::c_char;

            /// It would stop a program in which any library comes before its own.
            #[unsafe(no_mangle)]
            extern "C" fn __asan_default_options() -> *const c_char {
                c"verify_asan_link_order=0".as_ptr()
            }

            /// It cannot see the recorder's locks. `record` loads the interposer by such a path.
            #[unsafe(no_mangle)]
            extern "C" fn __tsan_default_suppressions() -> *const c_char {
                c"called_from_lib:^/proc/*/fd/".as_ptr()
            }
        };
    };
}
