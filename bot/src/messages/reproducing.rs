//! Where an issue's report came from: its commit, its command, and the lines of its frames.

use url::Url;

use super::crash::CrashView;
use super::markdown::{block, code, commands, link};
use super::phrases::{Site, bullets, paragraphs};
use crate::model::{ReportSource, Sha, Tested};

/// For the links of one stack.
const MAX_LINK_BYTES: usize = 3000;
const MAX_OPTIONS_CHARS: usize = 2000;

pub(super) fn how_to_reproduce(view: &CrashView, source: &ReportSource, site: &Site) -> String {
    let shown = &view.reproduction;
    let job = link(&code(&source.job), source.url.as_deref());
    let platform = (shown.platform.as_deref()).map(|it| format!(" on {}", code(it)));
    let commit = site.commit(&source.commit);
    let tested = match &source.tested {
        Tested::Commit => format!("at {commit}"),
        Tested::Merge { base } => format!("at a merge of {commit} into {}", site.commit(base)),
        Tested::Unstated { .. } => format!("at {commit} or a merge of it"),
        Tested::OtherCode => format!("which ran for {commit} but checked out other code"),
    };
    let file = view.whereabouts().map(|it| format!(" {it}"));
    let origin = format!(
        "This report is from {job}{}, {tested}.{}",
        platform.unwrap_or_default(),
        file.unwrap_or_default()
    );

    let options = || block(&shown.options.join(" "), MAX_OPTIONS_CHARS);
    let program = shown.program.as_deref().map(code);
    let command = shown.command.as_ref().and_then(|it| commands(&[it]));
    let (sentence, details) = match (command, program) {
        (Some(command), _) => (" Build it as that job does, and run:".to_owned(), command),
        (None, Some(program)) if shown.options.is_empty() => {
            (format!(" The program was {program}."), String::new())
        }
        (None, Some(program)) => (format!(" The program was {program}, with:"), options()),
        (None, None) if shown.options.is_empty() => return origin,
        (None, None) => (" The log shows these settings:".to_owned(), options()),
    };
    let caveat = match shown.is_partial {
        true => "The log shows further options, which Alibi does not know to be safe to repeat.",
        false => "",
    };
    paragraphs([origin + &sentence, details, caveat.to_owned()])
}

/// Links to the lines of the project's frames. Those of a merge may differ from the commit's.
pub(super) fn source_links(view: &CrashView, source: &ReportSource, site: &Site) -> String {
    if source.tested != Tested::Commit {
        return String::new();
    }
    let stacks = view.lines_in_repo().into_iter();
    bullets(
        stacks
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(role, lines)| {
                let mut room = MAX_LINK_BYTES;
                let links = lines.iter().map_while(|&(path, line)| {
                    let url = line_url(site, &source.commit, path, line);
                    let link = link(
                        &code(&format!("{path}:{line}")),
                        url.as_ref().map(Url::as_str),
                    );
                    room = room.checked_sub(link.len())?;
                    Some(link)
                });
                let links: Vec<_> = links.collect();
                let more = if links.len() < lines.len() {
                    " ← …"
                } else {
                    ""
                };
                let heading = role.map_or("Source".to_owned(), |it| it.to_string());
                format!("{heading}: {}{more}", links.join(" ← "))
            }),
    )
}

fn line_url(site: &Site, commit: &Sha, path: &str, line: u32) -> Option<Url> {
    let mut url = Url::parse(&site.repo_url).ok()?;
    (url.path_segments_mut().ok()?)
        .extend(["blob", commit.as_str()])
        .extend(path.split('/'));
    url.set_fragment(Some(&format!("L{line}")));
    Some(url)
}
