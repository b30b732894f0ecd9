//! The kinds of crash, with what each means to a reader.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares [`Kind`] from one table, so that a kind can't lack its words.
macro_rules! kinds {
    ($($variant:ident, $id:literal, $name:literal, $meaning:literal;)*) => {
        /// What went wrong, as far as the log tells.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $(#[doc = $meaning] #[serde(rename = $id)] $variant,)*
        }

        impl Kind {
            /// Every kind, in order.
            pub const ALL: &[Kind] = &[$(Kind::$variant),*];

            /// The name in JSON and settings, such as `double-free`.
            pub fn as_str(self) -> &'static str {
                match self { $(Kind::$variant => $id,)* }
            }

            /// The name at the start of a title, such as "Double free".
            pub fn name(self) -> &'static str {
                match self { $(Kind::$variant => $name,)* }
            }

            /// One plain sentence for someone who has not met this kind of crash.
            pub fn meaning(self) -> &'static str {
                match self { $(Kind::$variant => $meaning,)* }
            }
        }
    };
}

kinds! {
    DoubleFree, "double-free", "Double free",
        "The program released the same block of memory twice, often because two objects both believed that they owned it.";
    InvalidFree, "invalid-free", "Invalid free",
        "The program released a pointer that the allocator never gave out, or released it with the wrong function.";
    HeapCorruption, "heap-corruption", "Heap corruption",
        "The allocator found its own records overwritten; the faulty write came earlier, so a stack shows only who noticed.";
    UseAfterFree, "use-after-free", "Use after free",
        "The program used memory after it was released or went out of scope.";
    BufferOverflow, "buffer-overflow", "Buffer overflow",
        "The program read or wrote outside the bounds of a buffer.";
    StackOverflow, "stack-overflow", "Stack overflow",
        "A thread ran out of stack, usually through recursion that never ends.";
    Segfault, "segfault", "Segmentation fault",
        "The program touched memory that it has no access to, often through a null or dangling pointer.";
    BusError, "bus-error", "Bus error",
        "The program used a misaligned address, or a mapped file that is shorter than its mapping.";
    IllegalInstruction, "illegal-instruction", "Illegal instruction",
        "The processor met a trap that the compiler planted, or an instruction that this machine lacks.";
    Arithmetic, "arithmetic", "Arithmetic error",
        "An arithmetic operation trapped, usually an integer division by zero.";
    Abort, "abort", "Abort",
        "The program stopped itself on purpose, having met a state that it can't go on from.";
    Assertion, "assertion", "Failed assertion",
        "A condition that the code relies on turned out to be false, and the program stopped itself.";
    UncaughtException, "uncaught-exception", "Uncaught exception",
        "An exception was thrown where nothing could catch it, which ends the program.";
    PureVirtual, "pure-virtual", "Pure virtual call",
        "A virtual method was called on an object that was still being built or was already being destroyed.";
    Leak, "leak", "Memory leak",
        "Memory was allocated, and the last pointer to it was lost before it was released.";
    DataRace, "data-race", "Data race",
        "Two threads used the same memory or locks without synchronisation, so the outcome depends on timing.";
    Uninitialized, "uninitialized", "Use of uninitialised memory",
        "The program acted on a value that was never set.";
    UndefinedBehavior, "undefined-behavior", "Undefined behaviour",
        "The program did something to which the language gives no meaning, such as overflowing a signed integer.";
    OutOfMemory, "out-of-memory", "Out of memory",
        "The program asked for more memory than it could get.";
    Panic, "panic", "Panic",
        "Rust or Go code met an error that it treats as a bug, and gave up.";
}

impl Kind {
    /// Whether it may leave the heap damaged, or come of that.
    pub(crate) fn may_damage_heap(self) -> bool {
        use Kind::*;
        matches!(
            self,
            DoubleFree | InvalidFree | HeapCorruption | UseAfterFree | BufferOverflow
        )
    }

    /// Whether it says more than the signal that ended the program.
    pub(crate) fn is_diagnosis(self) -> bool {
        use Kind::*;
        !matches!(
            self,
            Segfault | BusError | IllegalInstruction | Arithmetic | Abort
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
