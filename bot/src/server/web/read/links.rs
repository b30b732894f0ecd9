//! Addresses on GitHub and on CI systems.

use url::Url;

use crate::model::{IssueNumber, Repo, Sha, Tracker};

/// Makes the addresses of what belongs to a repository.
#[derive(Clone, Debug)]
pub struct Links {
    pub repo: String,
    pub full_name: String,
    /// GitHub's own address, with a final slash.
    site: String,
}

impl Links {
    pub fn of(repo: &Repo) -> Self {
        Self::new(&repo.full_name, &repo.html_url)
    }

    pub fn new(full_name: &str, html_url: &str) -> Self {
        let address = web_address(html_url).unwrap_or_default();
        let site = address.strip_suffix(full_name).unwrap_or_default();
        Self {
            full_name: full_name.to_owned(),
            site: site.to_owned(),
            repo: address,
        }
    }

    pub fn issue(&self, number: &IssueNumber) -> String {
        format!("{}/issues/{number}", self.repo)
    }

    pub fn pull(&self, number: &IssueNumber) -> String {
        format!("{}/pull/{number}", self.repo)
    }

    pub fn commit(&self, sha: &Sha) -> String {
        format!("{}/commit/{sha}", self.repo)
    }

    pub fn comparison(&self, base: &Sha, head: &Sha) -> String {
        format!("{}/compare/{base}...{head}", self.repo)
    }

    pub fn tracker(&self, tracker: &Tracker) -> String {
        match tracker {
            Tracker::Here(number) => self.issue(number),
            Tracker::Elsewhere { repo, number } => format!("{}{repo}/issues/{number}", self.site),
        }
    }
}

/// Whoever reports a status chooses its link, so `javascript:` and the like are dropped.
pub fn web_address(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_addresses_become_links() {
        let build = "https://ci.example.org/job/7/";
        assert_eq!(web_address(build).as_deref(), Some(build));
        for text in [
            "javascript:alert(1)",
            " JavaScript:alert(1)",
            "data:text/html,x",
            "job/7",
        ] {
            assert_eq!(web_address(text), None, "{text}");
        }
    }
}
