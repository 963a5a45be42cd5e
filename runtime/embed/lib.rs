//! Embeds a dependency's shared library in an executable, as `cargo install` installs only those.

use std::path::PathBuf;

use proc_macro::{Literal, TokenStream};

/// The file of the named dependency's `cdylib`, as a `&[u8]`.
///
/// The dependency must also be an `rlib`. Cargo then builds it first and tells the compiler where
/// the `rlib` is, beside which lies the `cdylib`. Nothing is linked unless the code uses it.
/// A build that only checks has neither file, and gets no bytes. If the compiler's command line
/// names no such dependency, the build fails.
#[proc_macro]
pub fn cdylib(name: TokenStream) -> TokenStream {
    let prefix = format!("{name}=");
    let arguments = std::env::args_os().filter_map(|argument| argument.into_string().ok());
    let files = arguments.filter_map(|it| it.strip_prefix(&prefix).map(PathBuf::from));
    let files: Vec<_> = files.collect();
    let find = |extension| files.iter().find(|it| it.extension().is_some_and(|it| it == extension));
    let code = if let Some(rlib) = find("rlib") {
        let cdylib = rlib.with_extension(std::env::consts::DLL_EXTENSION);
        format!("include_bytes!({})", Literal::string(&cdylib.to_string_lossy()))
    } else if find("rmeta").is_some() {
        "&[]".to_owned()
    } else {
        let message = format!(
            "cannot embed `{name}`: the compiler's command line has no `--extern {name}=FILE.rlib`"
        );
        format!("compile_error!({})", Literal::string(&message))
    };
    code.parse().unwrap_or_default()
}
