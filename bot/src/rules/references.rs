//! What descriptions, commit titles and paths refer to.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use crate::model::{CherryPick, IssueNumber, Sha, github};

/// Stands for what was taken out of a text, so that the words around it do not join up.
const GAP: &str = "…";

static REVERTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^This reverts commit ([0-9a-f]{7,64})\b").expect("the pattern is valid")
});

/// The issues of `repo` that a description or a commit message closes by GitHub's keywords.
pub fn closed_issues(text: &str, repo: &str) -> Vec<IssueNumber> {
    closed_in(text, |named| {
        named.is_none_or(|it| it.eq_ignore_ascii_case(repo))
    })
}

/// Whether it closes that issue of another repository, which a bare number never does.
pub fn closes_foreign_issue(text: &str, repo: &str, number: IssueNumber) -> bool {
    closed_in(text, |named| {
        named.is_some_and(|it| it.eq_ignore_ascii_case(repo))
    })
    .contains(&number)
}

fn closed_in(text: &str, is_repo: impl Fn(Option<&str>) -> bool) -> Vec<IssueNumber> {
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+";
        let target = r"(?:(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+))?(?:#|GH-|/issues/)(\d+)\b";
        Regex::new(&format!("{keyword}{target}")).expect("the pattern is valid")
    });
    let prose = visible_prose(text);
    CLOSING
        .captures_iter(&prose)
        .filter(|found| is_repo(found.get(1).map(|it| it.as_str())))
        .filter_map(|found| found[2].parse().ok().map(IssueNumber))
        .collect()
}

/// A text without its code and its HTML comments, in which a keyword closes nothing.
fn visible_prose(text: &str) -> String {
    let (mut prose, mut copied) = (String::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        let source = &text[range.clone()];
        let visible = match event {
            // A commit message is no Markdown. There, an indent, a compiler's `~~~^` and stray
            // backticks on two lines make no code.
            Event::Code(_) if !source.contains('\n') => GAP.to_owned(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
                if source.starts_with("```") && source.trim_end().ends_with("```") =>
            {
                GAP.to_owned()
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => match without_comments(source) {
                // An HTML block runs to the end of its comment's line, which may hold code.
                rest if rest != source => visible_prose(&rest),
                rest => rest,
            },
            _ => continue,
        };
        prose.extend([&text[copied..range.start], &visible]);
        copied = range.end;
    }
    prose + &text[copied..]
}

fn without_comments(mut html: &str) -> String {
    let mut visible = String::new();
    while let Some((before, comment)) = html.split_once("<!--")
        && let Some((_, after)) = comment.split_once("-->")
    {
        visible.extend([before, GAP]);
        html = after;
    }
    visible + html
}

/// The `T` of a commit called `Revert "T"`, without the number that a squash added to it.
pub fn reverted_title(message: &str) -> Option<&str> {
    let (_, quoted) = message.lines().next()?.split_once("Revert \"")?;
    let (title, _) = quoted.rsplit_once('"')?;
    Some(without_number(title)).filter(|it| !it.is_empty())
}

fn without_number(title: &str) -> &str {
    squashed(title).map_or(title, |(title, _)| title).trim()
}

pub fn is_revert(message: &str) -> bool {
    reverted_title(message).is_some() || REVERTS.is_match(message)
}

/// Whether a commit's message says that it reverts one of these commits, or a change of this title.
pub fn reverts_any(message: &str, commits: &[github::Commit], titles: &[String]) -> bool {
    let mut hashes = REVERTS.captures_iter(message);
    let by_hash =
        hashes.any(|hash| (commits.iter()).any(|it| it.sha.as_str().starts_with(&hash[1])));
    let firsts = commits.iter().filter_map(|it| it.message.lines().next());
    let mut titles = firsts
        .chain(titles.iter().map(String::as_str))
        .map(without_number);
    by_hash || reverted_title(message).is_some_and(|it| titles.any(|title| title == it))
}

/// The lines that `git cherry-pick -x` has added to a commit's message.
pub fn cherry_picks(commit: &Sha, message: &str) -> Vec<CherryPick> {
    let pick = |line: &str| {
        let hash = line.trim().strip_prefix("(cherry picked from commit ")?;
        Some(CherryPick {
            original: hash.strip_suffix(')')?.parse().ok()?,
            commit: commit.clone(),
        })
    };
    message.lines().filter_map(pick).collect()
}

pub fn cherry_picks_in(commits: &[github::Commit]) -> Vec<CherryPick> {
    (commits
        .iter()
        .flat_map(|it| cherry_picks(&it.sha, &it.message)))
    .collect()
}

/// Whether `text` holds `title` as whole words, in any case.
pub fn holds_title(text: &str, title: &str) -> bool {
    let (text, title) = (text.to_lowercase(), title.to_lowercase());
    text.match_indices(&title).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + title.len()..]);
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

/// The pull request that a squash or merge commit names.
pub fn merged_pull(message: &str) -> Option<IssueNumber> {
    let title = message.lines().next()?;
    match title.strip_prefix("Merge pull request #") {
        Some(rest) => rest.split(' ').next()?.parse().ok().map(IssueNumber),
        None => squashed(title).map(|(_, number)| number),
    }
}

fn squashed(title: &str) -> Option<(&str, IssueNumber)> {
    let (title, number) = title.strip_suffix(')')?.rsplit_once(" (#")?;
    Some((title, IssueNumber(number.parse().ok()?)))
}

/// Whether a frame's file, which is a path of the build machine, is this file of the repository.
pub fn is_same_file(in_frame: &str, in_repo: &str) -> bool {
    let parts =
        |path| str::rsplit(path, ['/', '\\']).take_while(|part| !matches!(*part, "" | "." | ".."));
    parts(in_frame).next().is_some()
        && parts(in_frame)
            .zip(parts(in_repo))
            .all(|(one, other)| one == other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_keywords_name_an_issue_of_this_repository() {
        let closes = |text| closed_issues(text, "acme/widgets").contains(&IssueNumber(12));
        assert!(closes("Fixes #12"));
        assert!(closes("resolved: Acme/Widgets#12."));
        assert!(closes("Closes https://github.com/acme/widgets/issues/12"));
        assert!(!closes("Fixes #123, see #12"));
        assert!(!closes("Fixes other/widgets#12"));
        assert!(!closes("prefixes #12"));
        assert!(!closes("<!-- Write: fixes #12 --> or `fixes #12`"));
    }

    #[test]
    fn only_code_and_comments_hide_a_keyword() {
        let closes = |text| closed_issues(text, "acme/widgets") == [IssueNumber(12)];
        assert!(closes("<!-- Say: fixes #1\n\nfixes #2 -->Fixes #12"));
        assert!(closes(
            "See <!-- fixes #1 --> and `fixes #2`.\r\n\r\nFixes #12"
        ));
        assert!(closes("Guard `grab'\nFixes #12\nas in `drop'"));
        assert!(closes("- Log:\n  ```\n  fixes #1\n  ```\n<p>Fixes #12</p>"));
        assert!(closes("  v[i] = 0;\n  ~~~^\n\nFixes #12"));
        assert!(closes("  v[i] = 0;\n  ~~~^\n\nFixes #12\n\n```\nlog\n```"));
        assert!(closes("Squashed:\n\n    Fixes #12"));
        assert!(closes(
            "Squashed:\n\n    Fixes #12\n    ```\n    log\n    ```"
        ));
        assert!(!closes("Fixes `the cache` #12"));
    }

    #[test]
    fn a_revert_names_the_original_title() {
        assert_eq!(
            reverted_title("Revert \"Add a cache (#12)\" (#13)\n\nIt leaks."),
            Some("Add a cache")
        );
        assert_eq!(
            reverted_title("[1.x] Revert \"Use \"fast\" math\""),
            Some("Use \"fast\" math")
        );
        assert_eq!(reverted_title("Revert to the old parser"), None);
    }

    #[test]
    fn a_title_is_held_as_whole_words() {
        assert!(holds_title("Reland \"Port to CUDA 1\"", "Port to CUDA 1"));
        assert!(holds_title("Reland: add a cache", "Add a cache"));
        assert!(!holds_title("Port to CUDA 12", "Port to CUDA 1"));
    }

    #[test]
    fn squash_and_merge_commits_name_their_pull() {
        assert_eq!(
            merged_pull("Add a cache (#12)\n\nSee (#3)"),
            Some(IssueNumber(12))
        );
        assert_eq!(
            merged_pull("Merge pull request #13 from a/b"),
            Some(IssueNumber(13))
        );
        assert_eq!(merged_pull("Mention #14"), None);
    }

    #[test]
    fn files_are_compared_from_the_end() {
        assert!(is_same_file("/build/acme/src/pool.cc", "src/pool.cc"));
        assert!(is_same_file("..\\src\\pool.cc", "lib/src/pool.cc"));
        assert!(!is_same_file("/build/acme/gpu/pool.cc", "src/pool.cc"));
        assert!(!is_same_file("/build/src/spool.cc", "src/pool.cc"));
    }
}
