//! Puts untrusted text into Markdown so that it mentions nobody, links nothing and forges no marker.

use alibi_signatures::redact;
use url::Url;

const MAX_SPAN_CHARS: usize = 160;
const MAX_TITLE_CHARS: usize = 200;
const MAX_URL_BYTES: usize = 400;

/// One line of code.
pub fn code(text: &str) -> String {
    let line = clip(
        &defused(&redact(text)).replace('\n', " ").replace('`', "'"),
        MAX_SPAN_CHARS,
    );
    match line.trim() {
        "" => "`?`".to_owned(),
        line => format!("`{line}`"),
    }
}

/// A table's row. A bar would end its cell even inside code, and a backslash could undo its escape.
pub fn row(cells: &[String]) -> String {
    let escaped = |part: &str| match part.strip_suffix('|') {
        Some(before) => format!("{}\\|", before.trim_end_matches('\\')),
        None => part.to_owned(),
    };
    let cell = |text: &String| String::from_iter(text.split_inclusive('|').map(escaped));
    let cells = Vec::from_iter(cells.iter().map(cell));
    format!("| {} |", cells.join(" | "))
}

/// A block of code, cut to `max_chars`.
pub fn block(text: &str, max_chars: usize) -> String {
    // A fence is closed only by as many backticks, so none may be as long as ours.
    let text = clip(defused(text).trim_end(), max_chars).replace("```", "'''");
    let lines: Vec<_> = text.lines().map(uncommanded).collect();
    format!("```text\n{}\n```", lines.join("\n"))
}

/// Commands to paste. There are none if a line would have to be changed to stay text.
pub fn commands(lines: &[impl AsRef<str>]) -> Option<String> {
    let is_plain =
        |line: &&str| !line.contains(['\n', '`']) && uncommanded(&defused(&redact(line))) == *line;
    let lines = Vec::from_iter(lines.iter().map(AsRef::as_ref));
    (lines.iter().all(is_plain)).then(|| format!("```sh\n{}\n```", lines.join("\n")))
}

/// A block that opens on a click. `summary` must be our own words.
pub fn folded(summary: &str, content: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{content}\n\n</details>")
}

/// `label` linked to `url`, if that is a web address.
pub fn link(label: &str, url: Option<&str>) -> String {
    let url = url.and_then(|url| Url::parse(url).ok());
    let is_fit =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= MAX_URL_BYTES;
    let Some(url) = url.filter(is_fit) else {
        return label.to_owned();
    };
    let escaped = |c: char| match c {
        '(' | ')' | '`' | '\\' | '|' | '<' | '>' | ' ' => format!("%{:02X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!(
        "[{label}]({})",
        url.as_str().chars().map(escaped).collect::<String>()
    )
}

/// An issue's title, where no code span can be relied on.
pub fn title(text: &str) -> String {
    let line = defused(text)
        .replace('\n', " ")
        .replace('@', "＠")
        .replace('#', "＃");
    clip(&line.replace("://", ":∕∕"), MAX_TITLE_CHARS)
}

/// Other automation reads raw text, so markers are broken up even inside code.
fn defused(text: &str) -> String {
    let is_hidden = |c: char| {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        reorders || (c.is_control() && !matches!(c, '\n' | '\t'))
    };
    text.replace(is_hidden, "").replace("<!--", "<! --")
}

/// Bots that ignore fences would obey a line such as `/retest`.
fn uncommanded(line: &str) -> String {
    let word = line
        .trim_start()
        .strip_prefix('/')
        .and_then(|rest| rest.split_whitespace().next());
    match word {
        Some(word) if word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {
            format!("· {line}")
        }
        _ => line.to_owned(),
    }
}

fn clip(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_cannot_be_left() {
        assert_eq!(code("a` @someone\n\n#12 `"), "`a' @someone  #12 '`");
        assert_eq!(code(" "), "`?`");
    }

    #[test]
    fn a_block_cannot_be_left_and_gives_no_command() {
        let block = block("`````\n/retest\n/lib/libc.so.6(abort+0x12)", 100);
        assert_eq!(
            block,
            "```text\n'''``\n· /retest\n/lib/libc.so.6(abort+0x12)\n```"
        );
    }

    #[test]
    fn a_command_is_shown_whole_or_not_at_all() {
        assert_eq!(
            commands(&["./a_test -v"]).unwrap(),
            "```sh\n./a_test -v\n```"
        );
        for line in ["a\n```", "a '<!-- b'", "/retest", "TOKEN=hunter22 ./a_test"] {
            assert_eq!(commands(&["true", line]), None, "{line}");
        }
    }

    #[test]
    fn no_marker_survives() {
        for forgery in [
            "<!-- alibi:pull-request -->",
            "<!\u{0}-- alibi:x -->",
            "<!----- alibi:x -->",
        ] {
            for text in [code(forgery), block(forgery, 100), title(forgery)] {
                assert!(!text.contains("<!--"), "{text}");
            }
        }
    }

    #[test]
    fn a_link_cannot_be_left() {
        assert_eq!(
            link("job", Some("https://ci.example/a) b")),
            "[job](https://ci.example/a%29%20b)"
        );
        assert_eq!(link("job", Some("javascript:alert(1)")), "job");
    }

    #[test]
    fn a_bar_stays_in_its_cell() {
        assert_eq!(
            row(&[code("operator|"), code("a\\|b")]),
            "| `operator\\|` | `a\\|b` |"
        );
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(clip("héllo", 2), "hé…");
    }
}
