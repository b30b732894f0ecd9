//! Compares the stacks of stripped builds.

use crate::fingerprint::Step;

/// Frames this close were compiled together, and keep their distance when other code changes.
const NEARBY_BYTES: u64 = 0x1000;

/// Whether two stripped stacks are of the same code in different builds.
pub fn have_one_shape(a: &[Step], b: &[Step]) -> bool {
    let distances = |steps: &[Step]| -> Vec<Option<i128>> {
        let distance = |pair: &[Step]| {
            let is_nearby = pair[0].module == pair[1].module
                && pair[0].offset.abs_diff(pair[1].offset) < NEARBY_BYTES;
            is_nearby.then(|| i128::from(pair[0].offset) - i128::from(pair[1].offset))
        };
        steps.windows(2).map(distance).collect()
    };
    let have_same_modules = a
        .iter()
        .map(|step| &step.module)
        .eq(b.iter().map(|step| &step.module));
    // The top frames may be helpers, so most of the way down has to be known.
    let ours = distances(a);
    let is_telling = ours.iter().flatten().count() >= 2.max(ours.len() * 2 / 3);
    a == b || have_same_modules && is_telling && ours == distances(b)
}
