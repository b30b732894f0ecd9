//! What a crash says about damage to the heap: who did it, or only who noticed.

use crate::{Crash, Kind, reporter::Reporter};

/// Where glibc's allocator follows its own records, and so dies if they were overwritten.
const ALLOCATOR_INTERNALS: [&str; 5] = [
    "_int_malloc",
    "_int_free",
    "malloc_consolidate",
    "unlink_chunk",
    "tcache_get",
];

impl Crash {
    /// Whether the allocator met what a stray write may have left, so that the stack need not show
    /// the fault.
    pub fn is_heap_damage(&self) -> bool {
        let innermost = self.frames.first().and_then(|it| it.function.as_deref());
        let is_damage = match self.kind {
            Kind::HeapCorruption | Kind::InvalidFree => true,
            Kind::DoubleFree => self.message.contains("corrupt"),
            Kind::Segfault => innermost
                .is_some_and(|name| ALLOCATOR_INTERNALS.iter().any(|it| name.starts_with(it))),
            _ => false,
        };
        is_damage && !Reporter::of(self).is_checker()
    }

    /// Whether a checker caught a write outside a block of the heap, or into one that was freed.
    pub fn is_bad_write(&self) -> bool {
        let is_write = ["WRITE of size", "Invalid write of"].map(|it| self.excerpt.contains(it));
        let is_elsewhere = ["stack-", "global-"].map(|it| self.message.contains(it));
        matches!(self.kind, Kind::BufferOverflow | Kind::UseAfterFree)
            && is_write.contains(&true)
            && !is_elsewhere.contains(&true)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Crash, Rules, scan_text};

    fn crash(log: &str) -> Crash {
        scan_text(log, &Rules::default()).crashes.remove(0)
    }

    fn asan(error: &str, access: &str) -> Crash {
        crash(&format!(
            "==7==ERROR: AddressSanitizer: {error} on address 0x602000000010\n\
             {access} of size 4 at 0x602000000010 thread T0\n    \
             #0 0x4f1b2c in Cache::Fill() /src/cache.cc:41:3\n"
        ))
    }

    #[test]
    fn the_allocators_complaints_are_damage_unless_they_name_the_fault() {
        for last_words in [
            "malloc(): corrupted top size",
            "free(): invalid pointer",
            "double free or corruption (out)",
            "Program received signal SIGSEGV, Segmentation fault.\n\
             #0  0x00007ffff7a9c2d1 in _int_malloc (av=0x1, bytes=24) at malloc.c:4004",
        ] {
            assert!(crash(last_words).is_heap_damage(), "{last_words}");
        }
        assert!(!crash("free(): double free detected in tcache 2").is_heap_damage());
        assert!(!crash("Segmentation fault (core dumped)").is_heap_damage());
        assert!(!asan("attempting free", "READ").is_heap_damage());
    }

    #[test]
    fn only_a_write_to_the_heap_can_damage_it() {
        assert!(asan("heap-buffer-overflow", "WRITE").is_bad_write());
        assert!(asan("heap-use-after-free", "WRITE").is_bad_write());
        assert!(!asan("heap-buffer-overflow", "READ").is_bad_write());
        assert!(!asan("stack-buffer-overflow", "WRITE").is_bad_write());
    }
}
