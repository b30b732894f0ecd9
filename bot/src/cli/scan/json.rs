//! The output of `alibi scan --json`: one object a line.

use std::io::{self, Write};

use alibi_signatures::{
    Evidence, FingerprintId, Frame, FrameNote, FurtherRuns, Kind, LaterTests, Limit, Reproduction,
    Role, SignatureId, Stack, TestSource,
};
use serde::Serialize;

use super::{Log, MatchedCrash};

pub fn write(
    out: &mut impl Write,
    log: &Log,
    crashes: &[MatchedCrash],
    explain: bool,
) -> io::Result<()> {
    for matched in crashes {
        serde_json::to_writer(&mut *out, &Record::new(log, matched, explain))?;
        writeln!(out)?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Record<'a> {
    file: &'a str,
    line: u64,
    signature: SignatureId,
    fingerprint: FingerprintId,
    evidence: Evidence,
    kind: Kind,
    culprit: Option<&'a str>,
    test: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_source: Option<TestSource>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    other_tests: &'a [String],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    passed_on_retry: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    on_purpose: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    further_runs: Option<FurtherRuns>,
    #[serde(skip_serializing_if = "Option::is_none")]
    later_tests: Option<&'a LaterTests>,
    title: String,
    message: &'a str,
    tool: &'a str,
    frames: Vec<FrameRecord<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    other_stacks: &'a [Stack],
    #[serde(skip_serializing_if = "Option::is_none")]
    leaked_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Reproduction::is_empty")]
    reproduction: &'a Reproduction,
    /// Why it has the signature of an earlier crash.
    #[serde(skip_serializing_if = "Option::is_none")]
    matched: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    near: Vec<NearRecord<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    limits_hit: &'a [Limit],
}

#[derive(Serialize)]
struct FrameRecord<'a> {
    #[serde(flatten)]
    frame: &'a Frame,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<String>,
}

#[derive(Serialize)]
struct NearRecord<'a> {
    signature: SignatureId,
    reason: &'a str,
}

impl<'a> Record<'a> {
    fn new(log: &'a Log, matched: &'a MatchedCrash, explain: bool) -> Self {
        let MatchedCrash {
            finding,
            fingerprint,
            filed,
            notes,
            ..
        } = matched;
        let crash = &finding.crash;
        let frame = |note: &'a FrameNote| FrameRecord {
            frame: &note.frame,
            role: explain.then(|| role(note.role)),
        };
        let near = filed.matched.near.iter();
        Self {
            file: log.name,
            line: crash.line,
            signature: filed.signature,
            fingerprint: fingerprint.id(),
            evidence: matched.evidence(),
            kind: crash.kind,
            culprit: fingerprint.culprit(),
            test: fingerprint.test(),
            test_source: fingerprint.test().map(|_| finding.test_source),
            other_tests: &finding.other_tests,
            passed_on_retry: finding.passed_on_retry,
            on_purpose: finding.is_on_purpose(),
            further_runs: finding.further_runs,
            later_tests: finding.later_tests.as_ref(),
            title: fingerprint.title(),
            message: &crash.message,
            tool: &crash.tool,
            frames: notes.iter().map(frame).collect(),
            other_stacks: &crash.other_stacks,
            leaked_bytes: crash.leaked_bytes,
            reproduction: &finding.reproduction,
            matched: filed.matched.join.as_ref().map(|join| join.reason.as_str()),
            near: near
                .map(|near| NearRecord {
                    signature: near.signature,
                    reason: &near.reason,
                })
                .collect(),
            limits_hit: &log.findings.limits_hit,
        }
    }
}

fn role(role: Role) -> String {
    match role {
        Role::Blamed => "blamed".to_owned(),
        Role::Kept => "kept".to_owned(),
        Role::Dropped(reason) => format!("dropped: {reason}"),
    }
}
