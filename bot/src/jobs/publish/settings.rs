//! Tells the maintainers that their settings file is broken, by a failed check on the default branch.

use alibi_config::RepoSettings;

use crate::clients::github::FailedCheck;
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages;
use crate::messages::{SETTINGS_CHECK, WriteAction};
use crate::model::BrokenSettings;

pub async fn broken_settings(ctx: &mut RepoContext<'_>, broken: BrokenSettings) -> JobResult {
    let is_mended = ctx.repo.reported_settings.is_none();
    let head = ctx.github.branch_head(&ctx.repo.default_branch).await?;
    let Some(commit) = head.filter(|_| !is_mended) else {
        return Ok(());
    };
    let title = messages::broken_settings_title(broken.line);
    let summary =
        messages::broken_settings_summary(broken.line, &broken.message, ctx.repo.is_on_hold());
    if ctx.github.has_own_check(&commit, SETTINGS_CHECK).await? {
        return Ok(());
    }
    let Some(writer) = ctx
        .live_writer(WriteAction::ReportSettings, &summary)
        .await?
    else {
        return Ok(());
    };
    let (name, path) = (SETTINGS_CHECK.to_owned(), RepoSettings::PATH.to_owned());
    let check = FailedCheck {
        name,
        commit,
        title,
        summary,
        path,
        line: broken.line.unwrap_or(1),
    };
    Ok(writer.create_failed_check(&check).await?)
}
