fn main() {
    alibi_run::main()
}
