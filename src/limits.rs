//! The front end's limits. `docs/limits.md` states them.

/// The largest file that is read.
pub const FILE_BYTES: u64 = 64 << 20;

/// The longest name or number. Messages and generated names repeat these.
pub const WORD_BYTES: usize = 1024;

/// The greatest height of a tree of expressions, statements or types, so that passes may recurse.
pub const NESTING: u16 = 256;

/// How many expressions and declarations may wait on one another. This bounds the stack.
pub const DEPENDENCY_DEPTH: u32 = 1024;

/// How many files may be imported by name. Each resolves its own imports anew.
pub const NAMED_IMPORTS: usize = 64;

/// How many annotations one declaration may have. They are searched one by one.
pub const ANNOTATIONS: usize = 256;

/// The longest display name of a type. Aliases and generics can double a type at each step.
pub const TYPE_NAME_BYTES: usize = 4096;

/// How large a define may be with those that it uses written out, which can double it at each step.
pub const DEFINE_NODES: usize = 4096;

/// The longest list of arguments that `apic_record::c` has a type for.
pub const C_PARAMETERS: usize = 24;

/// How many type parameters one generic subroutine may have.
pub const TYPE_PARAMETERS: usize = 32;

/// How many instances all generic subroutines may have together.
pub const INSTANCES: usize = 50_000;

/// How many generic instances may each be asked for by the one before.
pub const INSTANCE_DEPTH: u32 = 256;

/// The text that generic instances, inheritance, defines and groups of labels may repeat in all.
pub const REPEATED_BYTES: usize = 32 << 20;
