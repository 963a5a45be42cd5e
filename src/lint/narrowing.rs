//! What is known of variables at one point of a body, and what a condition adds to that.
//!
//! Every set holds at least the values that can occur, so code that it rules out is truly dead. An
//! enum may hold any value of its base, since a program can pass one and a cast can make one.

use super::values::Values;
use crate::model::{
    Api, BinaryOp, Builtin, Constant, Expr, ExprKind, GlobalId, LocalId, Node, Type, TypeId,
    UnaryOp,
};

/// Only the latest facts are kept, so that a branch costs little in however long a body.
const MAX_FACTS: usize = 32;

/// A variable, or a field reached from one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Param(usize),
    Local(LocalId),
    Global(GlobalId),
    Field(Box<Subject>, usize),
}

impl Subject {
    fn of(expr: &Expr) -> Option<Self> {
        Some(match &expr.kind {
            ExprKind::Param(position) => Self::Param(*position),
            ExprKind::Local(id) => Self::Local(*id),
            ExprKind::Global(id) => Self::Global(*id),
            ExprKind::Field { object, index, .. } => {
                let holder =
                    if let ExprKind::Deref(holder) = &object.kind { holder } else { object };
                Self::Field(Box::new(Self::of(holder)?), *index)
            }
            _ => return None,
        })
    }
}

/// The values of some places. In an `Option`, `None` means that the point cannot be reached.
#[derive(Clone, Debug, Default)]
pub struct Facts(Vec<(Subject, Values)>);

impl Facts {
    fn get(&self, place: &Subject) -> Option<&Values> {
        self.0.iter().find(|fact| fact.0 == *place).map(|fact| &fact.1)
    }

    pub fn set(&mut self, place: Subject, values: Option<Values>) {
        self.0.retain(|fact| fact.0 != place);
        self.0.extend(values.map(|values| (place, values)));
        if self.0.len() > MAX_FACTS {
            self.0.remove(0);
        }
    }

    /// Forgets all that a call or a store may change.
    pub fn forget_state(&mut self) {
        self.0.retain(|fact| matches!(fact.0, Subject::Param(_) | Subject::Local(_)));
    }

    /// What holds where two ways meet.
    pub fn join(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        match (one, other) {
            (Some(one), Some(other)) => {
                let shared = |(place, values): (Subject, Values)| {
                    let values = values.union(other.get(&place)?);
                    Some((place, values))
                };
                Some(Self(one.0.into_iter().filter_map(shared).collect()))
            }
            (one, other) => one.or(other),
        }
    }

    /// The facts given that `expr`, which has just been evaluated, has one of `values`.
    pub fn narrowed(mut self, expr: &Expr, values: Values) -> Option<Self> {
        if values.is_empty() {
            return None;
        }
        if let Some(place) = Subject::of(expr) {
            self.set(place, Some(values));
        }
        Some(self)
    }

    /// The values that `expr` may have, if its type is one that can be narrowed.
    pub fn values(&self, api: &Api, expr: &Expr) -> Option<Values> {
        let all = all_values(api, expr.ty)?;
        let known = match (constant(api, expr), &expr.kind) {
            (Some(value), _) => Some(Values::one(value)),
            (_, ExprKind::New(_)) => Some(all.without([0])),
            (_, ExprKind::Cast(value)) if is_number(api, expr.ty) && is_number(api, value.ty) => {
                self.values(api, value)
            }
            (_, ExprKind::Binary { op, left, right }) if is_number(api, expr.ty) => {
                self.arithmetic(api, *op, left, right)
            }
            (_, ExprKind::Switch(switch)) => switch
                .arms()
                .try_fold(Values::default(), |all, arm| Some(all.union(&self.values(api, arm)?))),
            _ => Subject::of(expr).and_then(|place| self.get(&place).cloned()),
        };
        // What does not fit its type has wrapped.
        Some(known.filter(|known| known.intersection(&all) == *known).unwrap_or(all))
    }

    fn arithmetic(&self, api: &Api, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Values> {
        let (left, right) = (self.values(api, left)?.bounds()?, self.values(api, right)?.bounds()?);
        let are_natural = left.0 >= 0 && right.0 >= 0;
        Some(Values::from(match op {
            BinaryOp::Add => left.0 + right.0..=left.1 + right.1,
            BinaryOp::Sub => left.0 - right.1..=left.1 - right.0,
            BinaryOp::BitAnd if are_natural => 0..=left.1.min(right.1),
            BinaryOp::Rem if are_natural && right.1 > 0 => 0..=left.1.min(right.1 - 1),
            _ => return None,
        }))
    }

    /// The facts if `condition` is true, and if it is false.
    pub fn split(self, api: &Api, condition: &Expr) -> [Option<Self>; 2] {
        let split =
            |facts: Option<Self>, it| facts.map_or([None, None], |facts| facts.split(api, it));
        match &condition.through_defines().kind {
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                let [yes, no] = self.split(api, operand);
                [no, yes]
            }
            ExprKind::Binary { op: BinaryOp::And, left, right } => {
                let [yes, no] = self.split(api, left);
                let [both, only_left] = split(yes, right);
                [both, Self::join(no, only_left)]
            }
            ExprKind::Binary { op: BinaryOp::Or, left, right } => {
                let [yes, no] = self.split(api, left);
                let [only_right, neither] = split(no, right);
                [Self::join(yes, only_right), neither]
            }
            _ => self.split_test(api, condition.through_defines()),
        }
    }

    fn split_test(mut self, api: &Api, test: &Expr) -> [Option<Self>; 2] {
        let has_call = Node::Expr(test).has_call();
        if has_call {
            self.forget_state();
        }
        let mut outcomes = if let ExprKind::Binary { op, left, right } = &test.kind
            && let (Some(of_left), Some(of_right)) =
                (self.values(api, left), self.values(api, right))
        {
            [*op, negated(*op)].map(|op| {
                let facts = self.clone().narrowed(left, satisfying(&of_left, op, &of_right))?;
                facts.narrowed(right, satisfying(&of_right, mirrored(op), &of_left))
            })
        } else {
            let values = self.values(api, test).unwrap_or(Values::from(0..=1));
            [1, 0].map(|it| self.clone().narrowed(test, values.intersection(&Values::one(it))))
        };
        outcomes.iter_mut().flatten().filter(|_| has_call).for_each(Self::forget_state);
        outcomes
    }
}

/// The value of a constant, a variant's name or `null`, as a member of [`Values`].
pub fn constant(api: &Api, expr: &Expr) -> Option<i128> {
    match (api.constant(expr), &expr.kind) {
        (Some(Constant::Int(value)), _) => Some(value),
        (Some(Constant::Bool(value)), _) => Some(value.into()),
        (_, ExprKind::Tag { index, .. }) => Some(*index as i128),
        (_, ExprKind::Null) if is_nullable(api, expr.ty) => Some(0),
        _ => None,
    }
}

fn is_number(api: &Api, ty: TypeId) -> bool {
    api.scalar(ty).is_some_and(Builtin::is_integer)
}

fn is_nullable(api: &Api, ty: TypeId) -> bool {
    matches!(api.shape(ty), Type::Reference(_) | Type::Pointer { .. } | Type::Optional(_))
}

fn all_values(api: &Api, ty: TypeId) -> Option<Values> {
    match api.scalar(ty) {
        Some(Builtin::Bool) => Some(Values::from(0..=1)),
        Some(builtin) => builtin.range().map(Values::from),
        None => Builtin::U64.range().filter(|_| is_nullable(api, ty)).map(Values::from),
    }
}

/// Those of `left` for which `op` holds with one of `right`.
fn satisfying(left: &Values, op: BinaryOp, right: &Values) -> Values {
    let Some(((first, last), (least, greatest))) = left.bounds().zip(right.bounds()) else {
        return Values::default();
    };
    left.intersection(&match op {
        BinaryOp::Eq => right.clone(),
        BinaryOp::Ne => return left.without(right.single()),
        BinaryOp::Lt => Values::from(first..=greatest - 1),
        BinaryOp::Le => Values::from(first..=greatest),
        BinaryOp::Gt => Values::from(least + 1..=last),
        BinaryOp::Ge => Values::from(least..=last),
        _ => return left.clone(),
    })
}

fn negated(op: BinaryOp) -> BinaryOp {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    counterpart(op, &[(Eq, Ne), (Lt, Ge), (Gt, Le)])
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    use BinaryOp::{Ge, Gt, Le, Lt};
    counterpart(op, &[(Lt, Gt), (Le, Ge)])
}

fn counterpart(op: BinaryOp, pairs: &[(BinaryOp, BinaryOp)]) -> BinaryOp {
    let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    both_ways.find(|pair| pair.0 == op).map_or(op, |pair| pair.1)
}
