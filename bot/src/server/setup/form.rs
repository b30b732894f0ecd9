//! The setup form's answers, and what follows from them.

use alibi_config::parse_base_url;
use serde::Deserialize;
use url::{Host, Url};

/// GitHub's limit.
const LONGEST_NAME: usize = 34;

/// As typed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answers {
    pub token: String,
    pub public_url: String,
    pub organization: String,
}

/// The App that the answers describe.
#[derive(Debug)]
pub struct Plan {
    pub public_url: Url,
    pub organization: Option<String>,
}

impl Answers {
    /// The error tells a person what to change.
    pub fn check(&self, github: &Url) -> Result<Plan, String> {
        let typed = self.public_url.trim().trim_end_matches('/');
        let public_url = parse_base_url(typed.strip_suffix("/webhook").unwrap_or(typed))
            .map_err(|why| format!("That public URL won't do: {why}."))?;
        // An Enterprise Server may well be on the same network.
        if github.host_str() == Some("github.com") && is_private(&public_url) {
            return Err(
                "GitHub can't reach that address. Give one that is open to the \
                        internet; for a trial, a tunnel will do."
                    .into(),
            );
        }

        let typed = self.organization.trim();
        let typed = typed.strip_prefix(github.as_str()).unwrap_or(typed);
        let organization = typed.trim_matches(['@', '/']);
        if !(organization.chars()).all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')) {
            return Err(
                "Give the organisation's name as it stands in its address on GitHub.".into(),
            );
        }
        Ok(Plan {
            public_url,
            organization: (!organization.is_empty()).then(|| organization.to_owned()),
        })
    }
}

impl Plan {
    /// A suggestion, since a name must be unique on all of GitHub.
    pub fn name(&self) -> String {
        let host = self.public_url.host_str().unwrap_or_default();
        let distinctive = host.split('.').find(|&label| label != "alibi");
        let owner = self.organization.as_deref().or(distinctive).unwrap_or(host);
        format!("Alibi for {owner}")
            .chars()
            .take(LONGEST_NAME)
            .collect()
    }

    /// GitHub's page that takes the manifest.
    pub fn registration_url(&self, github: &Url, state: &str) -> String {
        let owner = (self.organization.as_ref()).map(|name| format!("organizations/{name}/"));
        format!(
            "{github}{}settings/apps/new?state={state}",
            owner.unwrap_or_default()
        )
    }
}

fn is_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unique_local() || ip.is_unspecified(),
        Some(Host::Domain(name)) => !name.contains('.') || name.ends_with(".localhost"),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(public_url: &str, organization: &str) -> Result<Plan, String> {
        let answers = Answers {
            public_url: public_url.into(),
            organization: organization.into(),
            ..Answers::default()
        };
        answers.check(&"https://github.com".parse().unwrap())
    }

    #[test]
    fn answers_are_taken_as_people_paste_them() {
        let plan = check(
            " https://ci.acme.org/alibi/webhook ",
            "https://github.com/acme/",
        )
        .unwrap();
        assert_eq!(plan.public_url.as_str(), "https://ci.acme.org/alibi/");
        assert_eq!(plan.organization.as_deref(), Some("acme"));
        assert_eq!(
            check("https://alibi.acme.org", "").unwrap().name(),
            "Alibi for acme"
        );
    }

    #[test]
    fn what_github_would_refuse_is_caught_first() {
        for url in [
            "http://localhost:3000",
            "http://192.168.1.4",
            "http://[::1]",
        ] {
            assert!(check(url, "").unwrap_err().contains("tunnel"), "{url}");
        }
        assert!(
            check("alibi.acme.org", "")
                .unwrap_err()
                .contains("https://")
        );
        assert!(check("https://acme.org", "acme/widgets").is_err());
    }
}
