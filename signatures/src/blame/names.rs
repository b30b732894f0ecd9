//! Splits a function's name into words.

use super::words::WORDS;

/// A name in lower-case words.
pub struct Name {
    /// The class or namespace that holds the function.
    pub owner: Vec<String>,
    /// The function itself. Empty for the special ones.
    pub action: Vec<String>,
    /// A constructor, a destructor or an operator.
    pub is_special: bool,
    /// An operator that reaches into a container.
    pub is_operator: bool,
    /// The owner is written as classes are.
    pub is_method: bool,
}

impl Name {
    pub fn split(function: &str) -> Self {
        let mut parts = function.rsplit("::");
        let (last, owner) = (
            parts.next().unwrap_or(function),
            parts.next().unwrap_or_default(),
        );
        let is_special = last == owner || last.starts_with('~') || last.starts_with("operator");
        let action = if is_special {
            Vec::new()
        } else {
            words(last).into_iter().flat_map(unglued).collect()
        };
        Self {
            owner: words(owner),
            action,
            is_special,
            is_operator: ["operator[]", "operator*", "operator->", "operator bool"].contains(&last),
            is_method: owner.contains(char::is_uppercase),
        }
    }

    pub fn is_in_namespace(&self) -> bool {
        !self.owner.is_empty() && !self.is_method
    }

    /// Whether the function's own name has such a word.
    pub fn says(&self, holds: impl Fn(&str) -> bool) -> bool {
        self.action.iter().any(|word| holds(word))
    }
}

/// Whether there is such a word, and no other but fillers.
pub fn say_only(words: &[String], holds: impl Fn(&str) -> bool) -> bool {
    words.iter().any(|word| holds(word))
        && (words.iter()).all(|word| holds(word) || WORDS.fillers.has(word))
}

/// Whether a word says what containers and handles do with memory.
pub fn manages(word: &str) -> bool {
    WORDS.makes.has(word) || WORDS.releases.has(word) || WORDS.manages.has(word)
}

/// Splits what C writes as one word: `dupstr`, `palloc0`, `lappend`, `errfinish`.
fn unglued(word: String) -> Vec<String> {
    if manages(&word) {
        return vec![word];
    }
    let belong = |verb: &str, noun: &str| WORDS.containers.has(noun) && manages(verb);
    let are_words = |&(head, tail): &(&str, &str)| match head.len() {
        1 => tail.len() > 4 && manages(tail),
        _ => {
            belong(head, tail)
                || belong(tail, head)
                || head == "err" && WORDS.reports.has(tail)
                || WORDS.allocates.has(head) && tail.parse::<u8>().is_ok()
        }
    };
    let mut halves = (1..word.len()).filter_map(|middle| word.split_at_checked(middle));
    match halves.find(are_words) {
        Some((head, tail)) if tail.parse::<u8>().is_ok() => vec![head.into()],
        Some((head, tail)) => vec![head.into(), tail.into()],
        None => vec![word],
    }
}

/// Splits `snake_case` and `CamelCase`.
pub fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for character in name.chars() {
        // One small letter belongs to what follows, as in `cJSON`.
        let is_after_word = after_lower && words.last().is_some_and(|word| word.len() > 1);
        if !character.is_alphanumeric() || character.is_uppercase() && is_after_word {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
        after_lower = character.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}
