//! What is known of a pointer from where it stands, and which types it may really point to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layouts;
use crate::analyze::slice::Observer;
use crate::model::{Api, Expr, ExprKind, FunctionId, Node, Type, TypeId};

/// Whether a pointer's address is recorded, as an id, when no body follows the pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Address {
    #[default]
    Never,
    /// If the library handed it out.
    IfLent,
    Always,
}

/// How the pointers at one place are recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub is_output: bool,
    pub address: Address,
    /// The address is recorded beside the contents, too.
    pub is_kept: bool,
}

pub(super) struct Pointers<'a> {
    api: &'a Api,
    /// For each type, those to which bodies cast its pointers.
    casts: FxHashMap<TypeId, Vec<TypeId>>,
    /// The classes that the library may know by their address.
    resident: FxHashSet<TypeId>,
}

/// What `ty` points to, without pseudonyms, and whether that is constant.
pub(super) fn pointee(api: &Api, ty: TypeId) -> Option<(TypeId, bool)> {
    match api.shape(ty) {
        _ if crate::generate::schema::handle_name(api, ty).is_some() => None,
        Type::Pointer { to, is_const } => Some((plain(api, to), is_const)),
        _ => None,
    }
}

/// `ty` without its pseudonyms, unless it is a handle.
fn plain(api: &Api, ty: TypeId) -> TypeId {
    crate::generate::schema::handle_name(api, ty).map_or(api.underlying(ty), |_| ty)
}

impl<'a> Pointers<'a> {
    pub fn new(
        api: &'a Api,
        layouts: &Layouts,
        bodies: impl Iterator<Item = Node<'a>>,
        commands: impl Iterator<Item = (FunctionId, &'a Observer)>,
    ) -> Self {
        let mut pointers =
            Self { api, casts: FxHashMap::default(), resident: FxHashSet::default() };
        bodies.for_each(|body| body.walk(&mut |node| pointers.note_cast(node)));
        for (id, observer) in commands {
            let params = api[id].params.iter().map(|param| param.ty).zip(&observer.is_used);
            for (ty, is_used) in params.chain([(api[id].result, &false)]) {
                let Some((class, false)) = pointee(api, ty) else { continue };
                let is_data = layouts.of(class).is_some_and(|layout| layout.is_data);
                if pointers.is_class(class)
                    && !pointers.is_marked(class, "transient")
                    && !(is_data && *is_used)
                {
                    pointers.resident.insert(class);
                }
            }
        }
        pointers
    }

    fn note_cast(&mut self, node: Node<'_>) {
        let Node::Expr(expr @ Expr { kind: ExprKind::Cast(_), .. }) = node else { return };
        let element = |expr: &Expr| match self.api.shape(expr.ty) {
            Type::Pointer { to, .. } | Type::Slice(to) => Some(to),
            _ => None,
        };
        let Some(to) = element(expr) else { return };
        let mut source = expr;
        while let ExprKind::Cast(inner) = &source.kind {
            source = inner;
            let Some(from) = element(source).map(|from| plain(self.api, from)) else { continue };
            let known = self.casts.entry(from).or_default();
            if from != plain(self.api, to) && !known.contains(&to) {
                known.push(to);
            }
        }
    }

    fn is_class(&self, ty: TypeId) -> bool {
        matches!(self.api[ty], Type::Class(_))
    }

    pub fn is_marked(&self, ty: TypeId, annotation: &str) -> bool {
        self.api.type_decl(ty).is_some_and(|decl| decl.annotations.has(annotation))
    }

    /// The other types that a pointer to `ty` is followed as. Nearly any pointer is cast to
    /// `void*` somewhere, so casts are not followed through that.
    pub fn views(&self, ty: TypeId) -> Vec<TypeId> {
        let (mut views, mut seen) = (vec![ty], FxHashSet::from_iter([ty, TypeId::VOID]));
        let mut done = 0;
        while let Some(&from) = views.get(done) {
            let casts = self.casts.get(&plain(self.api, from)).into_iter().flatten();
            views.extend(casts.filter(|to| seen.insert(plain(self.api, **to))));
            done += 1;
        }
        views.split_off(1)
    }

    /// A parameter, which the body may use at all and after the real call.
    pub fn parameter(&self, ty: TypeId, is_used: bool, is_output: bool) -> Site {
        let Some((to, is_const)) = pointee(self.api, ty) else { return Site::default() };
        let is_kept = self.resident.contains(&to);
        let is_opaque = to == TypeId::VOID || self.is_class(to);
        let address = match (is_used, is_const) {
            _ if is_kept => Address::Always,
            (false, true) if !is_opaque => Address::IfLent,
            (false, _) => Address::Always,
            (true, false) if to == TypeId::VOID && !is_output => Address::Always,
            (true, _) => Address::Never,
        };
        Site { is_output: false, address, is_kept }
    }

    /// A result.
    pub fn result(&self, ty: TypeId) -> Site {
        Site { address: Address::IfLent, ..self.inner(ty, true) }
    }

    /// A field or an element.
    pub fn inner(&self, ty: TypeId, is_output: bool) -> Site {
        let plain = Site { is_output, ..Site::default() };
        let Some((to, is_const)) = pointee(self.api, ty) else { return plain };
        let is_opaque = to == TypeId::VOID || self.is_class(to);
        match (is_const, is_output) {
            _ if self.is_marked(to, "partial") => plain,
            (true, _) if to != TypeId::VOID => plain,
            (false, true) => Site { address: Address::IfLent, is_kept: true, ..plain },
            (false, false) if is_opaque => Site { address: Address::Always, ..plain },
            _ => Site { address: Address::IfLent, ..plain },
        }
    }
}
