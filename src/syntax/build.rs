//! What the grammar's actions call: allocates nodes and bounds the height of their trees.

use std::cell::RefCell;

use bumpalo::Bump;
use unicode_normalization::UnicodeNormalization;

use super::ast::*;
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::NESTING;
use crate::source::{FileId, Span};

/// Where a declaration starts, and the annotations in front of it.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub start: u32,
    pub annotations: &'a [&'a Annotation<'a>],
}

pub struct Builder<'a> {
    arena: &'a Bump,
    file: FileId,
    text: &'a str,
    /// Each whole item, and where it ends.
    items: Vec<(&'a Item<'a>, u32)>,
    /// The outermost trees that were cut off for their height.
    too_deep: RefCell<Vec<Span>>,
    /// Each `+` that stands apart from its number.
    loose_signs: Vec<Span>,
}

impl<'a> Builder<'a> {
    pub fn new(arena: &'a Bump, file: FileId, text: &'a str) -> Self {
        Self {
            arena,
            file,
            text,
            items: Vec::new(),
            too_deep: RefCell::default(),
            loose_signs: Vec::new(),
        }
    }

    pub fn finish(self, diagnostics: &mut Vec<Diagnostic>) -> Vec<&'a Item<'a>> {
        diagnostics.extend(self.too_deep.into_inner().into_iter().map(|span| {
            let message = format!("this nests more than {NESTING} levels deep");
            Diagnostic::error(Code::LIMIT, span, message)
                .note("each operator, suffix and `else if` of a chain counts as a level")
                .help("move parts of it into locals, defines or subroutines")
        }));
        diagnostics.extend(self.loose_signs.into_iter().map(|span| {
            Diagnostic::error(Code::SYNTAX, span, "this `+` has nothing on its left")
                .primary("as a sign, it must touch its number")
        }));
        self.items.into_iter().map(|(item, _)| item).collect()
    }

    pub fn alloc<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    pub fn list<T: Copy>(&self, nodes: Vec<T>) -> &'a [T] {
        self.arena.alloc_slice_copy(&nodes)
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        Span::new(self.file, start, end)
    }

    pub fn text(&self, start: u32, end: u32) -> &'a str {
        &self.text[start as usize..end as usize]
    }

    /// A name in its composed form, since editors differ in how they store an accent.
    pub fn word(&self, start: u32, end: u32) -> &'a str {
        let text = self.text(start, end);
        if text.is_ascii() { text } else { self.arena.alloc_str(&text.nfc().collect::<String>()) }
    }

    pub fn name(&self, start: u32, end: u32) -> &'a Name<'a> {
        self.alloc(Name { text: self.word(start, end), span: self.span(start, end) })
    }

    pub fn item(&mut self, item: &'a Item<'a>, end: u32) {
        self.items.push((item, end));
    }

    /// The end of the last whole item.
    pub fn parsed_to(&self) -> u32 {
        self.items.last().map_or(0, |&(_, end)| end)
    }

    /// Forgets the last item, unless an earlier error has settled it.
    pub fn take_back_item(&mut self) -> bool {
        self.items.pop_if(|(item, _)| !matches!(item, Item::Damaged)).is_some()
    }

    pub fn decl(&self, head: Head<'a>, name: &'a Name<'a>, end: u32) -> Decl<'a> {
        Decl { annotations: head.annotations, name, span: self.span(head.start, end) }
    }

    pub fn import(
        &self,
        head: Head<'a>,
        name: Option<&'a Name<'a>>,
        path: &'a Name<'a>,
    ) -> &'a Item<'a> {
        self.alloc(Item::Import(Import { annotations: head.annotations, name, path }))
    }

    pub fn labels(
        &self,
        head: Head<'a>,
        ty: &'a Name<'a>,
        entries: Vec<&'a Entry<'a>>,
        end: u32,
    ) -> &'a Item<'a> {
        self.alloc(Item::Labels { decl: self.decl(head, ty, end), entries: self.list(entries) })
    }

    pub fn function(
        &self,
        head: Head<'a>,
        keyword: FunctionKeyword,
        signature: &'a Signature<'a>,
        body: Option<&'a Block<'a>>,
        end: u32,
    ) -> &'a Item<'a> {
        let decl = self.decl(head, signature.name, end);
        self.alloc(Item::Function(Function { decl, keyword, signature, body }))
    }

    /// A parameter's head, with the annotations from both sides of its type.
    pub fn joined(&self, mut head: Head<'a>, after_type: Head<'a>) -> Head<'a> {
        if !after_type.annotations.is_empty() {
            head.annotations = self.list([head.annotations, after_type.annotations].concat());
        }
        head
    }

    pub fn overlay(
        &self,
        head: Head<'a>,
        targets: Vec<Path<'a>>,
        added: Added<'a>,
        end: u32,
    ) -> &'a Item<'a> {
        // After an empty `added`, the parser's end is the start of the next token.
        let last = targets.last().filter(|_| matches!(added, Added::Nothing));
        let decl = self.decl(head, targets[0].name, last.map_or(end, |it| it.name.span.end));
        self.alloc(Item::Overlay(Overlay { decl, targets: self.list(targets), added }))
    }

    pub fn named_type(
        &self,
        import: Option<&'a Name<'a>>,
        name: &'a Name<'a>,
        args: &'a [&'a Type<'a>],
        start: u32,
        end: u32,
    ) -> &'a Type<'a> {
        self.ty(TypeKind::Named { import, name, args }, start, end)
    }

    pub fn ty(&self, kind: TypeKind<'a>, start: u32, end: u32) -> &'a Type<'a> {
        let below = match kind {
            TypeKind::Named { args, .. } => tallest(args, |arg| arg.height),
            TypeKind::Pointer { to: inner, .. } | TypeKind::Slice(inner) => inner.height,
            TypeKind::Array { element, len } => element.height.max(len.height),
            TypeKind::Damaged => 0,
        };
        let span = self.span(start, end);
        let kind = if self.fits(below, span) { kind } else { TypeKind::Damaged };
        self.alloc(Type { kind, span, height: below.saturating_add(1) })
    }

    pub fn block(&self, stmts: Vec<&'a Stmt<'a>>, start: u32, end: u32) -> &'a Block<'a> {
        let (height, span) = (tallest(&stmts, |stmt| stmt.height), self.span(start, end));
        self.alloc(Block { stmts: self.list(stmts), has_braces: true, span, height })
    }

    pub fn bare_block(&self, stmt: &'a Stmt<'a>) -> &'a Block<'a> {
        let stmts = self.alloc([stmt]);
        self.alloc(Block { stmts, has_braces: false, span: stmt.span, height: stmt.height })
    }

    pub fn stmt(&self, kind: StmtKind<'a>, start: u32, end: u32) -> &'a Stmt<'a> {
        let below = match kind {
            StmtKind::Let { value, .. } | StmtKind::Expr(value) | StmtKind::Return(Some(value)) => {
                value.height
            }
            StmtKind::Assign { target, value, .. } => target.height.max(value.height),
            StmtKind::If { condition, then, otherwise } => {
                condition.height.max(then.height).max(otherwise.map_or(0, |block| block.height))
            }
            StmtKind::Switch(switch) => switch_height(switch, |arm| arm.height),
            StmtKind::For { over: head, body, .. } | StmtKind::While { condition: head, body } => {
                head.height.max(body.height)
            }
            StmtKind::Delete(args) | StmtKind::Clear(args) => args_height(args),
            _ => 0,
        };
        let span = self.span(start, end);
        let kind = if self.fits(below, span) { kind } else { StmtKind::Damaged };
        self.alloc(Stmt { kind, span, height: below.saturating_add(1) })
    }

    /// `+1`, whose digits start at `digits`.
    pub fn positive(&mut self, start: u32, digits: u32, end: u32) -> &'a Expr<'a> {
        if digits > start + 1 {
            self.loose_signs.push(self.span(start, start + 1));
        }
        self.expr(ExprKind::Number(self.text(digits, end)), start, end)
    }

    pub fn generic_call(
        &self,
        name: &'a Name<'a>,
        types: &'a [&'a Type<'a>],
        args: &'a [Arg<'a>],
        end: u32,
    ) -> &'a Expr<'a> {
        let call = self.alloc(GenericCall { name, types, args });
        self.expr(ExprKind::GenericCall(call), name.span.start, end)
    }

    #[inline]
    pub fn expr(&self, kind: ExprKind<'a>, start: u32, end: u32) -> &'a Expr<'a> {
        let below = match kind {
            ExprKind::Group(inner)
            | ExprKind::Unary { operand: inner, .. }
            | ExprKind::Member { object: inner, .. } => inner.height,
            ExprKind::Infix { left, right, .. }
            | ExprKind::Index { object: left, index: right } => left.height.max(right.height),
            ExprKind::Slice { object, start, end } => {
                tallest(&[Some(object), start, end], |part| part.map_or(0, |part| part.height))
            }
            ExprKind::Call { callee, args } => callee.height.max(args_height(args)),
            ExprKind::GenericCall(call) => {
                tallest(call.types, |ty| ty.height).max(args_height(call.args))
            }
            ExprKind::Switch(switch) => switch_height(switch, |arm| arm.height),
            _ => 0,
        };
        let span = self.span(start, end);
        let kind = if self.fits(below, span) { kind } else { ExprKind::Damaged };
        self.alloc(Expr { kind, span, height: below.saturating_add(1) })
    }

    /// Whether a node above a tree of this height is within the limit. If not, remembers the node
    /// in place of those inside it, so that one deep tree is one error.
    fn fits(&self, below: u16, span: Span) -> bool {
        if below >= NESTING {
            let mut too_deep = self.too_deep.borrow_mut();
            while too_deep.pop_if(|inner| span.contains(*inner)).is_some() {}
            too_deep.push(span);
        }
        below < NESTING
    }
}

fn tallest<T>(nodes: &[T], height: impl Fn(&T) -> u16) -> u16 {
    nodes.iter().map(height).max().unwrap_or(0)
}

fn args_height(args: &[Arg<'_>]) -> u16 {
    tallest(args, |arg| arg.value.height)
}

fn switch_height<Arm>(switch: &Switch<'_, Arm>, arm_height: impl Fn(&Arm) -> u16) -> u16 {
    let exprs = |exprs: &[&Expr<'_>]| tallest(exprs, |expr| expr.height);
    let cases = tallest(switch.cases, |case| {
        let annotations = tallest(case.annotations, |annotation| exprs(annotation.args));
        annotations.max(exprs(case.labels)).max(arm_height(&case.arm))
    });
    switch.value.height.max(cases)
}
