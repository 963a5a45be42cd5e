//! From the handles that a program holds to the wrappers behind them.

use bumpalo::Bump;

/// A handle that may stand for a real object.
pub trait Wrapped {
    type Real;

    /// The object's id in the trace, or 0 if it was not made through this layer.
    fn id(&self) -> u64;

    fn real(&self) -> &Self::Real;
}

/// A handle as the backend's methods receive it.
pub trait Dispatch {
    type Wrapper;

    /// Panics, as wgpu does, if the object belongs to another backend.
    fn wrapper(&self) -> &Self::Wrapper;
}

/// Links a wrapper to its backend handle, to its public one, and to the real object that it holds.
macro_rules! shared_handle {
    ($wrapper:ident, $dispatch:ty, $public:ty, $real:ty) => {
        impl Wrapped for $wrapper {
            type Real = $real;

            #[inline]
            fn id(&self) -> u64 {
                self.tag.id()
            }

            #[inline]
            fn real(&self) -> &$real {
                &self.real
            }
        }

        impl Dispatch for $dispatch {
            type Wrapper = $wrapper;

            #[inline]
            fn wrapper(&self) -> &$wrapper {
                self.as_custom().unwrap_or_else(|| glue::foreign(stringify!($wrapper)))
            }
        }

        impl Wrapped for $dispatch {
            type Real = $real;

            fn id(&self) -> u64 {
                self.wrapper().id()
            }

            fn real(&self) -> &$real {
                self.wrapper().real()
            }
        }

        impl Wrapped for $public {
            type Real = Self;

            fn id(&self) -> u64 {
                self.as_custom().map_or(0, $wrapper::id)
            }

            fn real(&self) -> &Self {
                match self.as_custom::<$wrapper>() {
                    Some(wrapper) => wrapper.real(),
                    None => self,
                }
            }
        }
    };
}
pub(crate) use shared_handle;

#[cold]
#[expect(clippy::panic, reason = "wgpu panics too when objects of two backends meet")]
pub fn foreign(type_name: &str) -> ! {
    panic!("this {type_name} was not made from the instance that is being recorded")
}

/// Keeps a rebuilt list for the length of one call. The arena runs no destructors.
pub fn keep<T>(arena: &Bump, items: impl ExactSizeIterator<Item = T>) -> &[T] {
    const { assert!(!std::mem::needs_drop::<T>(), "mark this list `@owned`") };
    arena.alloc_slice_fill_iter(items)
}
