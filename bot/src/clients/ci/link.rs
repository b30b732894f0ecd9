//! Reading links that a stranger may have written.

use percent_encoding::percent_decode_str;
use url::Url;

use super::LogError;

/// The rest of `url`'s path, if it lies below `base` however a server may read it.
pub fn below<'a>(base: &Url, url: &'a Url) -> Option<&'a str> {
    let has_user = !url.username().is_empty() || url.password().is_some();
    if url.origin() != base.origin() || has_user || climbs(url.path()) {
        return None;
    }
    url.path().strip_prefix(base.path())
}

/// Parsing has resolved every plain `..`, but servers also know `..%2F`, `%252e%252e` and `..;`.
fn climbs(path: &str) -> bool {
    let mut decoded = path.to_owned();
    for _ in 0..3 {
        decoded = percent_decode_str(&decoded)
            .decode_utf8_lossy()
            .into_owned();
    }
    decoded
        .split(['/', '\\', ';'])
        .any(|part| part.trim() == "..")
}

pub fn not_a_build() -> LogError {
    LogError::Refused("the link names no build".into())
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_uuid(text: &str) -> bool {
    text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

pub fn segments(path: &str) -> Vec<&str> {
    path.split('/').filter(|it| !it.is_empty()).collect()
}

pub fn query_value(link: &Url, name: &str) -> Option<String> {
    let (_, value) = link.query_pairs().find(|(key, _)| key == name)?;
    Some(value.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_truly_below_the_prefix_passes() {
        let base = Url::parse("https://ci.example/team/").unwrap();
        let rest = |link| below(&base, &Url::parse(link).unwrap()).map(str::to_owned);
        assert_eq!(
            rest("HTTPS://CI.example:443/team/a%252Fb").unwrap(),
            "a%252Fb"
        );
        for link in [
            "http://ci.example/team/a",
            "https://ci.example:8443/team/a",
            "https://ci.example.evil.example/team/a",
            "https://ci.example@evil.example/team/a",
            "https://someone@ci.example/team/a",
            "https://ci.example/teams/a",
            "https://ci.example/team/../a",
            "https://ci.example/team/%2e%2e/a",
            "https://ci.example/team/..%2Fa",
            "https://ci.example/team/..%5ca",
            "https://ci.example/team/%252e%252e/a",
            "https://ci.example/team/..;/a",
        ] {
            assert_eq!(rest(link), None, "{link}");
        }
    }
}
