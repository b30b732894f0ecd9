//! A fingerprint's id, and the keys that find its like in an index.

use super::{Basis, Call, Calls, Fingerprint};
use crate::{FingerprintId, IndexKey, Kind, ids::stable_hash, test_names};

/// Inlining may hide so many functions in a row.
pub const MAX_INLINED: usize = 3;

impl Fingerprint {
    /// A hash of the fingerprint, its version included. Who is blamed has no part in it.
    pub fn id(&self) -> FingerprintId {
        // Where there are frames, they say where the check is, and its line may move.
        let (line, culprit) = match self.basis {
            Basis::Calls(_) => (None, &None),
            _ => (self.line, &self.culprit),
        };
        let texts = [
            culprit,
            &self.test,
            &self.scope,
            &self.file,
            &self.subject,
            &self.reason,
            &self.diagnosis,
            &self.library,
        ];
        let (version, kind, by_checker) = (self.version, self.kind, self.by_checker);
        let mut parts = vec![format!(
            "{version} {kind} {by_checker} {}",
            line.unwrap_or(0)
        )];
        parts.extend(texts.map(|text| text.clone().unwrap_or_default()));
        parts.push(self.basis.text());
        FingerprintId(stable_hash(parts.iter().map(String::as_str)))
    }

    /// The keys under which to index it, and to look for its like. The most telling come first,
    /// and the very first is its id.
    pub fn keys(&self) -> Vec<IndexKey> {
        let mut keys = vec![IndexKey(self.id().0)];
        let mut add = |parts: &[&str]| {
            let key = IndexKey(stable_hash(parts.iter().copied()));
            if !keys.contains(&key) {
                keys.push(key);
            }
        };
        if let Some(test) = &self.test {
            add(&["test", &test_names::short(test)]);
        }
        if let Some(subject) = &self.subject
            && (self.file.is_some() || self.basis == Basis::Place)
        {
            add(&["place", self.file.as_deref().unwrap_or_default(), subject]);
        }
        match &self.basis {
            Basis::Calls(calls) => (calls.keys(self.kind).iter()).for_each(|key| add(key)),
            Basis::Offsets(steps) => {
                let modules: Vec<&str> = steps.iter().map(|step| step.module.as_str()).collect();
                add(&["modules", &modules.join("\t")]);
            }
            Basis::Script(calls) => add(&["script", calls.first().map_or("", String::as_str)]),
            Basis::Place | Basis::Test | Basis::Message { .. } => {}
        }
        keys
    }
}

impl Basis {
    fn text(&self) -> String {
        let call = |Call { function, file, .. }: &Call| {
            format!("{function} {}\t", file.as_deref().unwrap_or_default())
        };
        match self {
            Basis::Calls(calls) => {
                let paths = calls
                    .paths()
                    .map(|path| String::from_iter(path.iter().map(call)));
                let (is_whole, hidden) = (calls.is_whole, calls.hidden);
                format!("calls {is_whole} {hidden}\n{}", paths.join("\n"))
            }
            Basis::Place => "place".to_owned(),
            Basis::Test => "test".to_owned(),
            Basis::Offsets(steps) => steps
                .iter()
                .map(|step| format!("{}+{:x}\n", step.module, step.offset))
                .collect(),
            Basis::Script(calls) => format!("script\n{}", calls.join("\n")),
            Basis::Message { text, program } => {
                let program = program.as_deref().unwrap_or_default();
                format!("message\n{text}\n{program}")
            }
        }
    }
}

impl Calls {
    /// The innermost functions in pairs, which a common helper doesn't crowd, and then singly.
    fn keys(&self, kind: Kind) -> Vec<Vec<&str>> {
        let depth = match kind {
            Kind::StackOverflow => self.functions.len(),
            _ => MAX_INLINED + 1,
        };
        let paths = [&self.functions, &self.site];
        let pairs = paths.map(|path| path.windows(2).take(MAX_INLINED));
        let pairs = (pairs.into_iter().flatten())
            .map(|pair| vec!["calls", &pair[0].function, &pair[1].function]);
        let top = (self.functions.iter().take(depth))
            .chain(self.site.iter().take(MAX_INLINED))
            .chain(self.origin.first());
        let singles = top.flat_map(|call| [call.function.as_str(), call.split().1]);
        (pairs.chain(singles.map(|name| vec!["function", name]))).collect()
    }
}
