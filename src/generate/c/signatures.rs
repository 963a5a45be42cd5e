//! Giving a description's types the meaning that they have in a C signature.

use std::mem;

use crate::model::{
    Api, AssignOp, Container, Expr, ExprKind, Function, FunctionKind, NodeMut, Stmt, StmtKind,
    Type, TypeId,
};

/// Turns the strings and arrays that commands take or return into pointers, which their bodies then
/// observe.
pub fn adapt(api: &mut Api) {
    let text = api.types.intern(Type::Pointer { to: TypeId::CHAR, is_const: true });
    let as_pointer = |api: &mut Api, ty| match api.shape(ty) {
        Type::Array { .. } => Some(api.types.intern(Type::Pointer { to: ty, is_const: true })),
        _ => (api.underlying(ty) == TypeId::STRING).then_some(text),
    };
    for id in api.callbacks.ids() {
        for index in 0..api[id].params.len() {
            let ty = api[id].params[index].ty;
            api[id].params[index].ty = as_pointer(api, ty).unwrap_or(ty);
        }
    }
    for id in api.functions.ids() {
        if api[id].kind != FunctionKind::Command {
            continue;
        }
        for index in (0..api[id].params.len()).rev() {
            if let Some(pointer) = as_pointer(api, api[id].params[index].ty) {
                adapt_param(&mut api[id], index, pointer, pointer == text);
            }
        }
        if api.underlying(api[id].result) == TypeId::STRING {
            adapt_result(&mut api[id], text);
        }
    }
}

fn adapt_param(command: &mut Function, index: usize, pointer: TypeId, is_text: bool) {
    let span = command.params[index].decl.name_span;
    let ty = mem::replace(&mut command.params[index].ty, pointer);
    let object = Box::new(Expr::new(ExprKind::Param(index), pointer, span));
    let first = Box::new(Expr::new(ExprKind::Int(0), TypeId::U64, span));
    let load = match is_text {
        true => ExprKind::Cast(object),
        false => ExprKind::Index { container: Container::Pointer, object, index: first },
    };
    let local = command.locals.push(crate::model::Local {
        name: format!("{}_value", command.params[index].decl.name),
        ty,
        span,
    });
    rewrite(command, &mut |expr| {
        if matches!(expr.kind, ExprKind::Param(at) if at == index) {
            expr.kind = ExprKind::Local(local);
        }
    });
    let value = Expr::new(load, ty, span);
    command.body.stmts.insert(0, Stmt::new(StmtKind::Let { local, value }, span));
}

fn adapt_result(command: &mut Function, pointer: TypeId) {
    let span = command.decl.name_span;
    let ty = mem::replace(&mut command.result, pointer);
    let result = || Expr::new(ExprKind::Result, pointer, span);
    let is_result = |place: &Expr| matches!(place.kind, ExprKind::Result);
    let unknowns: Vec<_> = command.unknowns.values().map(|it| is_result(&it.place)).collect();
    rewrite(command, &mut |expr| match expr.kind {
        ExprKind::Unknown(id) if !unknowns[id.index()] => {}
        ExprKind::Unknown(_) | ExprKind::Result => expr.kind = ExprKind::Cast(Box::new(result())),
        _ => {}
    });
    let discard = |value| {
        let target = Expr::new(ExprKind::Ignore, TypeId::ANY, span);
        StmtKind::Assign { target, op: AssignOp::Set, value }
    };
    let stmts = &mut command.body.stmts;
    let returned = stmts.pop_if(|stmt| matches!(stmt.kind, StmtKind::Return(_)));
    if let Some(StmtKind::Return(Some(value))) = returned.map(|stmt| stmt.kind) {
        stmts.push(Stmt::new(discard(value), span));
    }
    let text = Expr::new(ExprKind::Cast(Box::new(result())), ty, span);
    stmts.extend([discard(text), StmtKind::Return(Some(result()))].map(|it| Stmt::new(it, span)));
}

/// Shows `change` every expression of a command, inner ones first.
fn rewrite(command: &mut Function, change: &mut dyn FnMut(&mut Expr)) {
    fn visit(node: NodeMut<'_>, change: &mut dyn FnMut(&mut Expr)) {
        let NodeMut::Expr(expr) = node else {
            return node.for_each_child(|child| visit(child, change));
        };
        NodeMut::Expr(expr).for_each_child(|child| visit(child, change));
        change(expr);
    }
    visit(NodeMut::Block(&mut command.body), change);
    command.unknowns.values_mut().for_each(|it| visit(NodeMut::Expr(&mut it.place), change));
}
