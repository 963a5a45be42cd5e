//! The cell behind references, maps and slices.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::rc::Rc;

use super::context::note_allocation;

/// A counted, mutable cell whose drop never recurses far, however long a chain hangs from it.
///
/// It is borrowed only for the length of a closure, and generated closures touch no other cell, so
/// borrows cannot conflict.
pub(super) struct Shared<T: 'static>(ManuallyDrop<Rc<RefCell<T>>>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        note_allocation(size_of::<([usize; 2], RefCell<T>)>());
        Self(ManuallyDrop::new(Rc::new(RefCell::new(value))))
    }

    #[inline]
    pub fn with<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&self.0.borrow())
    }

    #[inline]
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.0.borrow_mut())
    }

    /// Like `with`, for comparing keys, which may happen while their own map is being changed.
    pub fn try_with<R>(&self, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.try_borrow().ok().map(|value| look(&value))
    }

    /// A number that no other live cell has.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub fn is_unique(&self) -> bool {
        Rc::strong_count(&self.0) == 1
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again, since this is its owner's drop.
        let cell = unsafe { ManuallyDrop::take(&mut self.0) };
        if std::mem::needs_drop::<T>() && Rc::strong_count(&cell) == 1 {
            free(cell);
        }
    }
}

const DEEPEST_DROP: u32 = 32;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static POSTPONED: RefCell<Vec<Rc<dyn std::any::Any>>> = const { RefCell::new(Vec::new()) };
}

/// Frees `cell` now or, deep inside other drops, leaves it to the outermost.
fn free(cell: Rc<dyn std::any::Any>) {
    let depth = DEPTH.get();
    if depth == DEEPEST_DROP {
        // A thread that is ending has no list left; the unused closure then drops the cell.
        let _ = POSTPONED.try_with(|postponed| postponed.borrow_mut().push(cell));
        return;
    }
    DEPTH.set(depth + 1);
    drop(cell);
    if depth == 0 {
        while let Ok(Some(cell)) = POSTPONED.try_with(|postponed| postponed.borrow_mut().pop()) {
            drop(cell);
        }
    }
    DEPTH.set(depth);
}
