#!/usr/bin/env bash
# Compares the CPU time of `alibi scan` with that of ripgrep, which only counts the lines that hold
# one of 40 crash words. The log is a made-up CI job: `ci-job` has one crash at its end, and
# `busy-job` another after each megabyte.
#
#   signatures/benches/ripgrep.sh [MEGABYTES [RUNS [LOG]]]
#
# Set ALIBI to a binary to measure that one instead of a release build.
set -euo pipefail

megabytes=${1:-200}
runs=${2:-7}
log=${3:-ci-job}
command -v rg >/dev/null || { echo "ripgrep.sh: install ripgrep first" >&2; exit 2; }

root=$(cd "$(dirname "$0")/../.." && pwd)
manifest=(--manifest-path "$root/Cargo.toml")
if [ -z "${ALIBI:-}" ]; then
    cargo build --quiet --release "${manifest[@]}" --bin alibi
    ALIBI=${CARGO_TARGET_DIR:-$root/target}/release/alibi
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cargo bench --quiet "${manifest[@]}" --package alibi-signatures --bench scan \
    -- write "$log" "$megabytes" >"$scratch/ci.log"
printf '%s\n' \
    {Address,Leak,Thread,Memory,UndefinedBehavior}Sanitizer SIG{SEGV,ABRT,BUS,ILL,FPE} \
    'free(): ' 'malloc(): ' 'realloc(): ' 'munmap_chunk' 'double free' 'corrupted ' \
    'smashing detected' 'overflow detected' 'terminate called' 'uncaught exception' 'pure virtual' \
    'Assertion ' 'Check failed' 'panicked at' 'runtime error:' 'definitely lost' 'uninitialised' \
    'Invalid '{read,write,free} 'Segmentation fault' 'Bus error' 'Illegal instruction' \
    'Floating point exception' 'core dumped' 'Abort trap' {Received,Caught}' signal' \
    'Fatal Python error' 'Backtrace:' >"$scratch/words"

cpu_seconds() {
    local TIMEFORMAT='%3U %3S'
    { time "$@" >"$scratch/output"; } 2>&1 | awk '{ print $1 + $2 }'
}

for _ in $(seq "$runs"); do
    ours=$(cpu_seconds "$ALIBI" scan --json "$scratch/ci.log")
    grep -q CartTest.Case0 "$scratch/output" || { echo "ripgrep.sh: the crash was missed" >&2; exit 1; }
    theirs=$(cpu_seconds rg --no-mmap --count --fixed-strings --file "$scratch/words" "$scratch/ci.log")
    awk -v ours="$ours" -v theirs="$theirs" 'BEGIN { print ours / theirs, ours, theirs }'
done | sort -n | awk -v megabytes="$megabytes" -v median=$(((runs + 1) / 2)) 'NR == median {
    printf "%d MB: alibi %.3f s, ripgrep %.3f s: %.2f times the time, %d MB/s\n", megabytes, $2, $3, $1, megabytes / $2
}'
