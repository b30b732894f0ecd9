//! Jenkins: a classic or Blue Ocean link leads to the build's `consoleText`.

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::host::Host;
use super::link::{is_number, not_a_build, segments};
use super::{LogError, LogRef, Result, Sought};
use crate::clients::outbound::escape;

pub const PROBE: &str = "api/json?tree=mode";

#[derive(Deserialize)]
struct Build {
    #[serde(default)]
    building: bool,
    result: Option<String>,
}

pub async fn logs(host: &Host, link: &Url, sought: Sought) -> Result<Vec<LogRef>> {
    let paths = build_paths(host.below(link).unwrap_or_default());
    if paths.is_empty() {
        return Err(not_a_build());
    }
    for path in paths {
        match host
            .json(&format!("{path}/api/json?tree=building,result"))
            .await
        {
            Ok(Build { building: true, .. }) => return Err(LogError::NotYet),
            // One stage may pass in a build whose log has another's crash.
            Ok(Build { result, .. })
                if sought == Sought::Passed && result.as_deref() != Some("SUCCESS") =>
            {
                return Err(LogError::Refused(
                    "the build has not passed as a whole".into(),
                ));
            }
            Ok(_) => {
                let log = host.url(&format!("{path}/consoleText"))?;
                return Ok(vec![host.log_ref(None, vec![log])]);
            }
            Err(LogError::Gone) => {}
            Err(error) => return Err(error),
        }
    }
    Err(LogError::Gone)
}

/// The classic paths that the build may have, the likeliest first.
fn build_paths(link_path: &str) -> Vec<String> {
    match segments(link_path)[..] {
        [
            "blue",
            "organizations",
            _,
            pipeline,
            "detail",
            branch,
            number,
            ..,
        ] if is_number(number) => from_blue_ocean(pipeline, branch, number),
        ref classic => from_classic(classic).into_iter().collect(),
    }
}

/// Keeps the jobs, the number and a matrix's `axis=value`. Drops views and what follows the number.
fn from_classic(mut segments: &[&str]) -> Option<String> {
    let mut path = String::new();
    loop {
        segments = match segments {
            ["view", _, rest @ ..] => rest,
            ["job", name, rest @ ..] => {
                path += &format!("job/{name}/");
                rest
            }
            [number, axes, ..] if is_number(number) && axes.contains('=') => {
                return Some(format!("{path}{axes}/{number}"));
            }
            [number, ..] if is_number(number) => return Some(path + number),
            [axes, rest @ ..] if axes.contains('=') => {
                path += &format!("{axes}/");
                rest
            }
            _ => return None,
        }
    }
}

fn from_blue_ocean(pipeline: &str, branch: &str, number: &str) -> Vec<String> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy();
    let (pipeline, branch_name) = (decode(pipeline), decode(branch));
    let job = |name| format!("job/{}/", escape(name));
    let jobs: String = pipeline.split('/').map(job).collect();

    let mut paths = Vec::new();
    // A pipeline without branches repeats its own name.
    if pipeline.rsplit('/').next() == Some(&branch_name) {
        paths.push(format!("{jobs}{number}"));
    }
    // A branch's job is named with escapes, which a URL escapes again: only a few characters in
    // today's Jenkins, and all in old versions.
    for name in [&job_name(&branch_name), branch] {
        paths.push(format!("{jobs}job/{}/{number}", escape(name)));
    }
    paths.dedup();
    paths
}

fn job_name(branch: &str) -> String {
    let escaped = |c| match c {
        '#' | '%' | '/' | '?' | '[' | ']' | '\\' => format!("%{:02X}", c as u8),
        _ => c.to_string(),
    };
    branch.chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;
    use serde_json::json;

    use super::*;
    use crate::clients::ci::tests::Service;

    #[test]
    fn every_form_of_link_leads_to_its_build() {
        let blue = "blue/organizations/jenkins";
        let cases: [(&str, &[&str]); 9] = [
            ("job/a/job/b/32/display/redirect", &["job/a/job/b/32"]),
            ("view/all/job/7/32/console", &["job/7/32"]),
            ("job/a/job/x%252Fy/32", &["job/a/job/x%252Fy/32"]),
            ("job/a/32/os=linux/console", &["job/a/os=linux/32"]),
            ("job/a/lastBuild/", &[]),
            ("script", &[]),
            (
                &format!("{blue}/a%2Fb/detail/PR-7/32/pipeline/"),
                &["job/a/job/b/job/PR-7/32"],
            ),
            (
                &format!("{blue}/a/detail/x%2Fy/32"),
                &["job/a/job/x%252Fy/32"],
            ),
            (
                &format!("{blue}/a/detail/a/32/"),
                &["job/a/32", "job/a/job/a/32"],
            ),
        ];
        for (link, paths) in cases {
            assert_eq!(build_paths(link), paths, "{link}");
        }
    }

    #[tokio::test]
    async fn a_log_is_read_once_its_build_has_ended() {
        let jenkins = Service::start("jenkins", "/ci", "user = 'alibi'\ntoken = 'secret'").await;
        let link = "/ci/blue/organizations/jenkins/a/detail/a/32/pipeline";
        let state = "GET /ci/job/a/job/a/32/api/json";
        jenkins
            .server
            .answer("GET /ci/job/a/32/api/json", || StatusCode::NOT_FOUND);
        jenkins
            .server
            .answer("GET /ci/job/a/job/a/32/consoleText", || "Aborted");

        jenkins.server.json(state, json!({ "building": true }));
        assert_eq!(jenkins.read(link).await, Err(LogError::NotYet));
        jenkins.server.json(state, json!({ "building": false }));
        assert_eq!(jenkins.read(link).await.unwrap(), ["Aborted"]);
        jenkins.assert_always_sent("authorization", "Basic YWxpYmk6c2VjcmV0");
    }
}
