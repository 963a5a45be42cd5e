//! Embeds a dependency's shared library in an executable, since `cargo install` installs only those.

use std::path::Path;

use proc_macro::{Literal, TokenStream};

/// The file of the named dependency's `cdylib`, as a `&[u8]`.
///
/// The dependency must also be an `rlib`. Cargo then builds it first and tells the compiler where
/// the `rlib` is, beside which lies the `cdylib`. Nothing is linked unless the code uses it.
/// A build that only checks has neither file, and gets no bytes.
#[proc_macro]
pub fn cdylib(name: TokenStream) -> TokenStream {
    let prefix = format!("{name}=");
    let rlib = std::env::args().find_map(|argument| {
        argument.strip_prefix(&prefix).filter(|path| path.ends_with(".rlib")).map(str::to_owned)
    });
    let code = rlib.map_or("&[]".to_owned(), |rlib| {
        let cdylib = Path::new(&rlib).with_extension(std::env::consts::DLL_EXTENSION);
        format!("include_bytes!({})", Literal::string(&cdylib.to_string_lossy()))
    });
    code.parse().unwrap_or_default()
}
