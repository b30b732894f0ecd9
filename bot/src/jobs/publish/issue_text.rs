//! Writes the title and the body of an issue of Alibi's, if they differ from what GitHub shows.

use crate::jobs::context::{JobResult, RepoContext};
use crate::messages;
use crate::model::github;

pub async fn show_new_title(
    ctx: &mut RepoContext<'_>,
    shown: &github::Issue,
    title: &str,
) -> JobResult {
    if shown.title != title {
        let mut writer = ctx.writer().await?;
        writer.retitle_issue(shown.number, title).await?;
    }
    Ok(())
}

/// Keeps what people have added above and below. Returns whether it wrote.
pub async fn show_body(
    ctx: &mut RepoContext<'_>,
    shown: &github::Issue,
    body: &str,
) -> JobResult<bool> {
    let body = &messages::with_notes_of(&shown.body, body);
    if shown.body != *body {
        let mut writer = ctx.writer().await?;
        writer.edit_issue_body(shown.number, body).await?;
        return Ok(true);
    }
    Ok(false)
}
