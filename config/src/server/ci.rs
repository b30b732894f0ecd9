//! The `[[ci]]` tables: hosts outside GitHub from which logs may be fetched.

use std::path::{Path, PathBuf};

use regex::Regex;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::{fixed_url, parse_base_url, token};
use crate::document::{Document, read_text};
use crate::{Globs, SettingsError};

/// One CI service. The paths of all its URLs end in a slash.
#[derive(Clone, Debug)]
pub struct CiHost {
    /// Which system it is.
    pub kind: CiKind,
    /// What the links that it posts to GitHub begin with.
    pub url: Url,
    /// Where its logs are fetched, and the only place that gets the credentials.
    pub api_url: Url,
    /// Further places to which it may redirect, such as a bucket.
    pub redirects: Vec<Url>,
    /// The user that the token belongs to.
    pub user: Option<String>,
    /// `None` for a service that is open to read.
    pub token: Option<SecretString>,
}

/// A CI service whose logs are read only for some repositories.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LimitedCiHost {
    /// The service.
    pub host: CiHost,
    /// In lower case.
    repositories: Globs,
}

impl LimitedCiHost {
    /// Whether the repository `owner/name` may link there. As on GitHub, case does not matter.
    pub fn is_for(&self, repository: &str) -> bool {
        self.repositories.matches(&repository.to_ascii_lowercase())
    }
}

/// The systems whose links Alibi can follow to a log.
#[derive(Clone, Debug)]
pub enum CiKind {
    /// Jenkins, with classic or Blue Ocean links.
    Jenkins,
    /// Buildkite.
    Buildkite,
    /// CircleCI.
    CircleCi,
    /// Azure Pipelines.
    Azure,
    /// Any system whose log's URL follows from the link's text.
    Rewrite(RewriteRule),
}

/// Makes a log's URL from a link.
#[derive(Clone, Debug)]
pub struct RewriteRule {
    pattern: Regex,
    log_url: String,
}

impl RewriteRule {
    /// The log's URL, if the pattern is found in `link`.
    pub fn apply(&self, link: &str) -> Option<Url> {
        let mut log_url = String::new();
        let groups = self.pattern.captures(link)?;
        groups.expand(&self.log_url, &mut log_url);
        Url::parse(&log_url).ok()
    }

    fn new(pattern: &str, log_url: &str) -> Result<Self, String> {
        let pattern = Regex::new(pattern).map_err(|error| format!("pattern: {error}"))?;
        let is_group = |name: &str| match name.parse::<usize>() {
            Ok(number) => number < pattern.captures_len(),
            Err(_) => pattern.capture_names().any(|group| group == Some(name)),
        };
        // The regex crate would put nothing in the place of a misspelt group.
        if let Some(name) = references(log_url).find(|name| !is_group(name)) {
            return Err(format!("log_url: the pattern has no group `{name}`"));
        }
        let log_url = log_url.to_owned();
        Ok(Self { pattern, log_url })
    }

    /// The folder of `log_url` that no link can change.
    fn fixed_part(&self) -> Result<Url, String> {
        let fixed = self.log_url.split(['$', '?']).next().unwrap_or_default();
        let folder = fixed.rsplit_once('/').map_or("", |(folder, _)| folder);
        parse_base_url(folder)
            .map_err(|_| "log_url: expected https://HOST/ before the first `$`".into())
    }
}

/// The names after each `$` or inside each `${}`.
fn references(template: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    (template.split('$').skip(1))
        .filter_map(move |rest| rest.trim_start_matches('{').split(ends_name).next())
}

#[derive(Default)]
pub(super) struct Hosts {
    pub for_all: Vec<CiHost>,
    pub limited: Vec<LimitedCiHost>,
}

pub(super) fn hosts(document: Document, folder: &Path) -> Result<Hosts, SettingsError> {
    #[derive(Deserialize)]
    struct File {
        #[serde(default)]
        ci: Vec<Spanned<Table>>,
    }

    let mut hosts = Hosts::default();
    for table in document.parse::<File>()?.ci {
        let line = Some(document.line_at(table.span().start));
        let added = table.into_inner().add_to(&mut hosts, folder);
        added.map_err(|why| SettingsError {
            line,
            message: format!("[[ci]] {why}"),
        })?;
    }
    Ok(hosts)
}

/// A `[[ci]]` table as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    kind: KindName,
    url: String,
    api_url: Option<String>,
    #[serde(default)]
    redirects: Vec<String>,
    user: Option<String>,
    token: Option<SecretString>,
    token_file: Option<PathBuf>,
    pattern: Option<String>,
    log_url: Option<String>,
    repositories: Option<Vec<String>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum KindName {
    Jenkins,
    Buildkite,
    CircleCi,
    Azure,
    Rewrite,
}

impl Table {
    fn add_to(mut self, hosts: &mut Hosts, folder: &Path) -> Result<(), String> {
        let limit = self.repositories.take().map(repositories).transpose();
        let limit = limit.map_err(|why| format!("repositories: {why}"))?;
        let host = self.into_host(folder)?;
        match limit {
            Some(repositories) => hosts.limited.push(LimitedCiHost { host, repositories }),
            None => hosts.for_all.push(host),
        }
        Ok(())
    }

    fn into_host(self, folder: &Path) -> Result<CiHost, String> {
        let kind = self.kind()?;
        let url = named_url("url", &self.url)?;
        let token = self.token(folder)?;
        if self.user.is_some() && token.is_none() {
            return Err("`user` needs `token` or `token_file`".into());
        }
        if matches!(kind, CiKind::Jenkins) && self.user.is_none() && token.is_some() {
            return Err("a Jenkins token needs the `user` that it belongs to".into());
        }
        if matches!(kind, CiKind::CircleCi) && url.path().starts_with("/pipelines/") {
            return Err("url: write it as https://circleci.com/gh/ORGANISATION".into());
        }
        Ok(CiHost {
            api_url: self.api_url(&kind, &url)?,
            redirects: (self.redirects.iter())
                .map(|url| named_url("redirects", url))
                .collect::<Result<_, _>>()?,
            kind,
            url,
            user: self.user,
            token,
        })
    }

    fn kind(&self) -> Result<CiKind, String> {
        match (self.kind, &self.pattern, &self.log_url) {
            (KindName::Jenkins, None, None) => Ok(CiKind::Jenkins),
            (KindName::Buildkite, None, None) => Ok(CiKind::Buildkite),
            (KindName::CircleCi, None, None) => Ok(CiKind::CircleCi),
            (KindName::Azure, None, None) => Ok(CiKind::Azure),
            (KindName::Rewrite, Some(pattern), Some(log_url)) => {
                RewriteRule::new(pattern, log_url).map(CiKind::Rewrite)
            }
            (KindName::Rewrite, ..) => Err("a rewrite needs `pattern` and `log_url`".into()),
            _ => Err("`pattern` and `log_url` go with kind = \"rewrite\"".into()),
        }
    }

    fn api_url(&self, kind: &CiKind, url: &Url) -> Result<Url, String> {
        match (kind, &self.api_url) {
            (CiKind::Rewrite(rule), None) => rule.fixed_part(),
            (CiKind::Rewrite(_), Some(_)) => Err("a rewrite has `log_url`, not `api_url`".into()),
            (_, Some(api_url)) => named_url("api_url", api_url),
            (CiKind::Buildkite, None) => Ok(fixed_url("https://api.buildkite.com/")),
            (CiKind::CircleCi, None) => url.join("/api/").map_err(|error| error.to_string()),
            (CiKind::Jenkins | CiKind::Azure, None) => Ok(url.clone()),
        }
    }

    fn token(&self, folder: &Path) -> Result<Option<SecretString>, String> {
        let text = match (&self.token, &self.token_file) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => return Err("give `token` or `token_file`, not both".into()),
            (Some(token), None) => token.expose_secret().to_owned(),
            (None, Some(file)) => read_text(&folder.join(file))
                .map_err(|error| format!("token_file: can't read {}: {error}", file.display()))?,
        };
        token(text.trim()).map(Some)
    }
}

fn repositories(mut patterns: Vec<String>) -> Result<Globs, String> {
    if patterns.is_empty() {
        return Err("list at least one, or leave the key out for all".into());
    }
    if let Some(name) = patterns
        .iter()
        .find(|it| !it.contains(['/', '*']) || it.contains(':'))
    {
        return Err(format!("write `{name}` as OWNER/NAME or OWNER/*"));
    }
    patterns.iter_mut().for_each(|it| it.make_ascii_lowercase());
    Globs::try_from(patterns)
}

fn named_url(name: &str, text: &str) -> Result<Url, String> {
    parse_base_url(text).map_err(|why| format!("{name}: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limited_to(repositories: &str) -> Result<Hosts, SettingsError> {
        let table = "[[ci]]\nkind = 'jenkins'\nurl = 'https://ci.example'";
        let text = format!("{table}\nrepositories = {repositories}");
        hosts(Document::new(&text)?, Path::new(""))
    }

    #[test]
    fn a_limited_host_is_for_the_named_repositories_in_any_case() {
        let hosts = limited_to("['Acme/*', 'other/tools']").unwrap();
        assert!(hosts.for_all.is_empty());
        for (repository, expected) in [
            ("acme/widgets", true),
            ("ACME/Widgets", true),
            ("Other/Tools", true),
            ("other/tools-fork", false),
            ("acme-labs/widgets", false),
        ] {
            assert_eq!(
                hosts.limited[0].is_for(repository),
                expected,
                "{repository}"
            );
        }
    }

    #[test]
    fn a_list_that_names_no_repository_is_refused() {
        for (list, cause) in [
            ("[]", "at least one"),
            ("['acme']", "OWNER/NAME"),
            ("['https://github.com/acme/widgets']", "OWNER/NAME"),
            ("['acme/[']", "bad pattern"),
        ] {
            let message = limited_to(list).err().unwrap().message;
            assert!(message.contains(cause), "{message}");
        }
    }
}
