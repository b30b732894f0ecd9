//! Knows C's constructors, through which every leak of their type passes.

use super::{names::Name, words::WORDS};

/// How many functions at the top build one type, as `cart_alloc` and `cart_new_traced` do.
/// A single one counts only if other code than the type's own called it.
pub fn count_constructors(functions: &[&str]) -> usize {
    let names: Vec<Name> = functions.iter().map(|name| Name::split(name)).collect();
    let Some(first) = names.first() else {
        return 0;
    };
    let is_akin = |name: &&Name| {
        is_constructor(name) && (is_of_its_type(first, name) || is_of_its_type(name, first))
    };
    match (names.iter().take_while(is_akin).count(), names.get(1)) {
        (1, Some(caller)) if is_of_its_type(first, caller) => 0,
        (count, _) => count,
    }
}

pub fn is_constructor(name: &Name) -> bool {
    product(name).is_some()
}

/// Whether the other function's name mentions the type that a constructor builds.
fn is_of_its_type(constructor: &Name, other: &Name) -> bool {
    let is_shared = |word: &String| other.action.contains(word) || WORDS.fillers.has(word);
    product(constructor).is_some_and(|product| product.iter().all(is_shared))
}

/// `cart`, for `cart_new_from_file` and for `make_cart`.
fn product(name: &Name) -> Option<&[String]> {
    let builds = |word: &String| WORDS.makes.has(word) || WORDS.allocates.has(word);
    let product = match name.action.iter().position(builds)? {
        0 => name.action.get(1..2)?,
        verb => &name.action[..verb],
    };
    name.owner.is_empty().then_some(product)
}
