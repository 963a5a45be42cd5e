//! The type of the expression in front of the cursor.
//!
//! The statement being typed rarely parses, so the model does not have it. Its tokens are read
//! backwards instead, and each name is looked up among those that the model does have.

use crate::browse;
use crate::limits;
use crate::model::{Api, Node, StmtKind, Target, Type, TypeId};
use crate::source::Span;
use crate::syntax::{Token, TokenKind};

/// The names that can be used at one place.
pub struct Scope<'a> {
    pub api: &'a Api,
    text: &'a str,
    /// Locals and parameters.
    pub variables: Vec<Target>,
    /// The function around the place.
    pub function: Option<Target>,
}

impl<'a> Scope<'a> {
    pub fn at(api: &'a Api, cursor: Span) -> Self {
        let text = api.sources[cursor.file].text();
        let mut scope = Self { api, text, variables: Vec::new(), function: None };
        if let Some((id, function)) =
            api.functions.iter().find(|(_, it)| it.body.span.contains(cursor))
        {
            let mut elsewhere = Vec::new();
            Node::Block(&function.body).walk(&mut |node| match node {
                Node::Block(block) if !block.span.contains(cursor) => elsewhere.push(block.span),
                Node::Stmt(stmt)
                    if stmt.span.end < cursor.start
                        && !matches!(stmt.kind, StmtKind::Let { .. }) =>
                {
                    elsewhere.push(stmt.span)
                }
                _ => {}
            });
            let is_visible = |local: &Target| {
                local.definition(api).is_some_and(|at| {
                    at.end < cursor.start && !elsewhere.iter().any(|it| it.contains(at))
                })
            };
            scope.variables = api.members(Target::Function(id));
            scope.variables.extend(browse::locals(api, Target::Function(id)).filter(is_visible));
            scope.function = Some(Target::Function(id));
        }
        scope
    }

    pub fn word(&self, token: &Token) -> &'a str {
        &self.text[token.start as usize..token.end as usize]
    }

    /// A variable or a top-level declaration.
    pub fn lookup(&self, name: &str) -> Option<Target> {
        let api = self.api;
        let variable = self.variables.iter().copied().find(|&it| browse::name(api, it) == name);
        let this = self.variables.first().copied().filter(|_| name == "this");
        let is_method =
            |it: Target| matches!(it, Target::Function(id) if api[id].receiver.is_some());
        let global = || {
            api.top_level()
                .find(|&it| it.decl(api).is_some_and(|decl| decl.name == name) && !is_method(it))
        };
        variable.or(this).or_else(global)
    }

    /// The members that `.` reaches on a value of `ty`.
    pub fn members(&self, ty: TypeId) -> Vec<Target> {
        let holders =
            std::iter::successors(Some(self.api.underlying(ty)), |&ty| match self.api[ty] {
                Type::Reference(to) | Type::Optional(to) | Type::Pointer { to, .. } => {
                    Some(self.api.underlying(to))
                }
                _ => None,
            });
        let held = holders.take(limits::NESTING.into()).last();
        held.map(|ty| self.api.members(Target::Type(ty))).unwrap_or_default()
    }

    /// The type of the name with suffixes that `tokens` end in.
    pub fn type_before(&self, tokens: &[Token]) -> Option<TypeId> {
        let api = self.api;
        // The suffixes, last first.
        let (mut rest, mut suffixes) = (tokens, Vec::new());
        let mut ty = loop {
            match rest {
                [before @ .., Token { kind: TokenKind::Dot, .. }, name] if name.kind.is_word() => {
                    if let [.., import] = before
                        && let Some(target) =
                            self.lookup(&format!("{}.{}", self.word(import), self.word(name)))
                    {
                        break browse::type_of(api, target)?;
                    }
                    suffixes.push(Suffix::Member(self.word(name)));
                    rest = before;
                }
                [.., name] if name.kind.is_word() => {
                    break browse::type_of(api, self.lookup(self.word(name))?)?;
                }
                [inside @ .., Token { kind: TokenKind::CloseBracket, .. }] => {
                    let opener = opener(inside)?;
                    let is_slice = inside[opener..].iter().any(|it| it.kind == TokenKind::Colon);
                    suffixes.extend((!is_slice).then_some(Suffix::Index));
                    rest = &inside[..opener];
                }
                [inside @ .., Token { kind: TokenKind::CloseParen, .. }] => {
                    rest = match &inside[..opener(inside)?] {
                        // A cast to a pointer, whose members are those of what it points to.
                        [callee @ .., Token { kind: TokenKind::Star, .. }] => {
                            suffixes.pop_if(|it| matches!(it, Suffix::Index));
                            callee
                        }
                        callee @ [.., Token { kind: TokenKind::Ident, .. }] => callee,
                        _ => inside,
                    };
                }
                _ => return None,
            }
        };
        for suffix in suffixes.into_iter().rev() {
            ty = match (suffix, api.shape(ty)) {
                (Suffix::Member(name), _) => {
                    let member =
                        self.members(ty).into_iter().find(|&it| browse::name(api, it) == name);
                    browse::type_of(api, member?)?
                }
                (
                    _,
                    Type::Map { value: element, .. }
                    | Type::Array { element, .. }
                    | Type::Slice(element)
                    | Type::Pointer { to: element, .. },
                ) => element,
                _ => return None,
            };
        }
        Some(ty)
    }
}

enum Suffix<'a> {
    Member(&'a str),
    Index,
}

/// The position of the last bracket that `tokens` leave open.
pub fn opener(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|token| {
        depth += i32::from(token.kind.is_closer()) - i32::from(token.kind.is_opener());
        depth < 0
    })
}
