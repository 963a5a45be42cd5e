//! The errors for a name that has no meaning, or several.

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{FunctionKind, Target, Type};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    /// What a message calls it, such as "a parameter".
    pub(super) fn describe(&self, target: Target) -> String {
        match target {
            Target::Entry(owner, _) => {
                return format!("an entry of `{}`", self.api[owner].decl.name);
            }
            Target::Type(ty) if matches!(self.api[ty], Type::Class(_)) => "a class",
            Target::Type(_) | Target::Alias(_) => "a type",
            Target::Field(..) => "a field",
            Target::Variant(..) => "a variant",
            Target::Label(_) => "a label",
            Target::Define(_) => "a define",
            Target::Global(_) => "a global",
            Target::Function(id) if self.api[id].kind == FunctionKind::Command => "a command",
            Target::Function(id) if self.api[id].kind == FunctionKind::Extern => "an extern",
            Target::Function(_) | Target::Generic(_) => "a subroutine",
            Target::Param(..) => "a parameter",
            Target::Local(..) => "a local",
            Target::File(_) => "an import",
        }
        .to_owned()
    }

    pub(super) fn ambiguous(&mut self, name: &ast::Name<'a>, meanings: Vec<Target>) {
        let mut error =
            Diagnostic::error(Code::AMBIGUOUS, name.span, format!("`{}` is ambiguous", name.text));
        let mut shown: Vec<Span> = Vec::new();
        for &meaning in &meanings {
            let text = format!("it is {}", self.describe(meaning));
            match meaning.definition(&self.api).filter(|span| !shown.contains(span)) {
                Some(span) => {
                    shown.push(span);
                    error = error.label(span, text);
                }
                None => error = error.note(text + " too"),
            }
        }
        self.report(match meanings[..] {
            [Target::Entry(owner, _), .., Target::Entry(..)] => {
                error.primary("no expected type selects one of its enums").help(format!(
                    "name the enum, as in `{}.{}`",
                    self.api[owner].decl.name, name.text
                ))
            }
            _ => error
                .primary("no name hides another, so this has several meanings")
                .help("rename one of them"),
        });
    }

    pub(super) fn unknown_name(&mut self, import: Option<usize>, name: &ast::Name<'a>) {
        let text = name.text;
        let module = import.unwrap_or(self.frame.module);
        let mut error =
            Diagnostic::error(Code::UNKNOWN_NAME, name.span, format!("cannot find `{text}`"))
                .primary("not declared");
        if text.starts_with('$') {
            error = error.help("the only built-in global is `$Thread`");
        } else if matches!(text, "NULL" | "nullptr" | "nil") {
            error = error.help("this language calls it `null`");
        } else if text == "_" {
            error = error.help("`_` can only be assigned to");
        } else if self.find_type(import, text).is_some() {
            error = Diagnostic::error(
                Code::NOT_A_VALUE,
                name.span,
                format!("`{text}` is a type, not a value"),
            );
        } else if let Some(function) = self.frame.function {
            // Only recent locals are searched, so that many errors in a long body stay quick.
            let mut recent = self.api[function].locals.values().rev().take(64);
            if let Some(local) = recent.find(|local| local.name == text) {
                error = error
                    .primary("not in scope")
                    .label(local.span, "this local ends with its block");
            }
        }
        if self.modules[module].is_incomplete {
            self.errors += 1;
            return;
        }
        self.not_found(text, error, |resolver| {
            let locals = resolver.frame.bindings.keys().copied();
            let declared = locals.chain(resolver.scopes[module].value_names());
            declared.chain(super::builtins::NAMES).collect()
        });
    }
}
