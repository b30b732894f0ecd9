//! Keeps the tokens of the listed CI hosts, which the scanner does not know, out of commands.

use alibi_signatures::Reproduction;

use crate::jobs::app::App;
use crate::model::ScannedJobRun;

/// A command with a hole in it would not run, so all of it goes.
pub fn drop_commands_with_tokens(app: &App, scanned: &mut ScannedJobRun) {
    for crash in &mut scanned.crashes {
        let reproduction = &mut crash.finding.reproduction;
        let text = serde_json::to_string(reproduction).unwrap_or_default();
        let mut redacted = text.clone();
        app.ci.redact(&mut redacted);
        if redacted != text {
            *reproduction = Reproduction::default();
        }
    }
}
