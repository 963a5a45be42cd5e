//! The bits of C that the registry holds as text, such as `const char* const* names`.

use super::{Element, Parsed, Registry, children};
use crate::import::declarations::{Mark, Member, Signature, Ty};
use crate::import::names::is_name;
use crate::model::Known;
use crate::syntax::is_name_char;

/// More suffixes than any real declarator has.
const MOST_TOKENS: usize = 64;

impl<'a> Registry<'a> {
    /// What a member, a parameter or a prototype declares.
    pub(super) fn declared(&self, element: Element<'a>) -> Parsed<'a, Member> {
        self.declarator(&code(element)).ok_or(element)
    }

    pub(super) fn declarator(&self, code: &str) -> Option<Member> {
        let mut tokens = tokens(code);
        tokens.retain(|token| *token != "struct");
        let end = tokens.iter().position(|it| ["[", ":"].contains(it)).unwrap_or(tokens.len());
        let ([front @ .., name], suffixes) = tokens.split_at(end) else { return None };
        let mut member = Member::new(*name, self.prefixed(front)?);
        if let [":", width] = suffixes {
            member.marks.push(Mark::new(Known::Bits, [width.parse::<u8>().ok()?]));
        } else {
            for bound in suffixes.chunks(3).rev() {
                let ["[", len, "]"] = bound else { return None };
                member.ty = member.ty.array(self.values.integer(len)?.try_into().ok()?);
            }
        }
        (is_name(name) && tokens.len() <= MOST_TOKENS).then_some(member)
    }

    /// A type's name, with `const` and `*` around it.
    fn prefixed(&self, tokens: &[&str]) -> Option<Ty> {
        let (mut ty, mut is_const, mut is_opaque) = (None, false, false);
        for &token in tokens.iter().take(MOST_TOKENS) {
            ty = match (token, ty) {
                ("const", ty) => {
                    is_const = true;
                    ty
                }
                // The name of an opaque type stands for the pointer to it.
                ("*", Some(to)) if std::mem::take(&mut is_opaque) => {
                    is_const = false;
                    Some(to)
                }
                ("*", Some(to)) => Some(Ty::pointer(to, std::mem::take(&mut is_const))),
                (name, None) => {
                    is_opaque = self.is_opaque(name);
                    Some(self.named(name)?)
                }
                _ => return None,
            };
        }
        if is_opaque { Some(Ty::Foreign(ty?.to_string())) } else { ty }
    }

    pub(super) fn function_pointer(&self, element: Element<'a>) -> Parsed<'a, Signature> {
        if let Some(prototype) = children(element, "proto").next() {
            let params = children(element, "param").map(|param| self.declared(param));
            let params = params.collect::<Parsed<_>>()?;
            return Ok(Signature { params, result: self.declared(prototype)?.ty });
        }
        // Older registries have `typedef RESULT (VKAPI_PTR *NAME)(PARAMS);`.
        let code = code(element);
        let signature = || {
            let [result, _, _, params, _] = code.split(['(', ')']).collect::<Vec<_>>()[..] else {
                return None;
            };
            let params = params.split(',').filter(|param| param.trim() != "void");
            Some(Signature {
                params: params.map(|param| self.declarator(param)).collect::<Option<_>>()?,
                result: self.prefixed(&tokens(result.trim().strip_prefix("typedef")?))?,
            })
        };
        signature().ok_or(element)
    }
}

/// An element's text, without its comments.
pub(super) fn code(element: Element<'_>) -> String {
    let parts = element.children().filter(|it| !it.has_tag_name("comment") && !it.is_comment());
    parts.filter_map(|part| part.text()).collect::<Vec<_>>().join(" ")
}

/// Words and single signs.
pub(super) fn tokens(mut code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = code.trim_start().chars().next() {
        code = code.trim_start();
        let word = code.find(|c| !is_name_char(c)).unwrap_or(code.len());
        let (token, rest) = code.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        code = rest;
    }
    tokens
}
