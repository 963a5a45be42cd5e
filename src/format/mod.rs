//! Lays out a description in the one standard way.
//!
//! The tree says how to space and indent, but all text is copied from the tokens and comments in
//! order, so only white space can change. Lines break where the author broke them.
//!
//! ```
//! let text = apic::format::format("class Size{u32 width f64 scale=1.5}").unwrap();
//! assert_eq!(text, "class Size {\n  u32 width\n  f64 scale = 1.5\n}\n");
//! ```

mod bodies;
mod expressions;
mod items;
mod page;
mod printer;

use crate::diagnostic::{self, Diagnostic};
use crate::source::FileId;
use crate::syntax::{self, Bump};
use printer::Printer;

/// The formatted text, or else the syntax errors, whose spans are in [`FileId::ROOT`].
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    crate::with_stack(|| {
        let (arena, mut errors) = (Bump::new(), Vec::new());
        let file = syntax::parse(&arena, FileId::ROOT, text, &mut errors);
        if errors.iter().any(Diagnostic::is_error) {
            diagnostic::sort(&mut errors);
            return Err(errors);
        }
        let lexed = syntax::lex(FileId::ROOT, text, &mut errors);
        let mut printer = Printer::new(text, &lexed);
        printer.items(&file.items);
        Ok(printer.finish())
    })
}
