//! The `alibi-run` program once more, since Cargo builds only a package's own programs for its tests.

fn main() {
    alibi_run::main()
}
