//! The released interface of `alibi-config`.

use std::error::Error;
use std::fmt::Debug;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use alibi_config::{
    AppCredentials, CiHost, CiKind, Globs, OpenIssue, RepoSettings, RewriteRule, Route,
    ServerFlags, ServerSettings, ServerSettingsError, SettingsError, parse_base_url,
};
use alibi_signatures::{Frame, Kind, Rules};
use clap::{Args, FromArgMatches};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

has_fields! {
    RepoSettings {
        open_issue: OpenIssue,
        trunks: Globs,
        ignore_jobs: Globs,
        kinds: Vec<Kind>,
        dry_run: bool,
        retry: bool,
        labels: Vec<String>,
        issues_per_day: u32,
        comment_on_new: bool,
        routes: Vec<Route>,
        rules: Rules,
    }
}
has_fields! { Route { paths: Globs, modules: Globs, labels: Vec<String>, assignees: Vec<String> } }
has_fields! { SettingsError { line: Option<usize>, message: String } }
has_fields! {
    ServerSettings {
        listen: SocketAddr,
        data_dir: PathBuf,
        app: Option<AppCredentials>,
        github_api_url: Url,
        public_url: Option<Url>,
        database_url: Option<SecretString>,
        admin_token: Option<SecretString>,
        write_interval: Duration,
        ci: Vec<CiHost>,
    }
}
has_fields! { AppCredentials { id: u64, private_key: SecretString, webhook_secret: SecretString } }
has_fields! {
    CiHost {
        kind: CiKind,
        url: Url,
        api_url: Url,
        redirects: Vec<Url>,
        user: Option<String>,
        token: Option<SecretString>,
    }
}
has_fields! {
    ServerFlags {
        config: Option<String>,
        listen: Option<String>,
        data_dir: Option<String>,
        public_url: Option<String>,
        github_api_url: Option<String>,
        app_id: Option<String>,
        private_key_file: Option<String>,
        webhook_secret_file: Option<String>,
        database_url_file: Option<String>,
        admin_token_file: Option<String>,
        write_interval_ms: Option<String>,
    }
}

type Loaded = Result<ServerSettings, ServerSettingsError>;

const _: &str = RepoSettings::PATH;
const _: fn(&str) -> Result<RepoSettings, SettingsError> = RepoSettings::parse;
const _: fn() -> String = RepoSettings::schema;
const _: fn(&Globs, &str) -> bool = Globs::matches;
const _: fn(&Globs) -> bool = Globs::is_empty;
const _: fn(&Globs) -> &[String] = Globs::patterns;
const _: fn(&Route, &Frame) -> bool = Route::matches;
const _: fn(&ServerFlags) -> Loaded = ServerSettings::load;
const _: fn(&ServerFlags, Vec<(String, String)>) -> Loaded = ServerSettings::load_with;
const _: fn(&ServerSettings) -> Url = ServerSettings::github_web_url;
const _: fn(RewriteRule) -> CiKind = CiKind::Rewrite;
const _: fn(&RewriteRule, &str) -> Option<Url> = RewriteRule::apply;
const _: fn(&str) -> Result<Url, String> = parse_base_url;

implements! {
    [Globs, OpenIssue, RepoSettings, Route]: Clone + Debug + Default + DeserializeOwned + JsonSchema
}
implements! { [AppCredentials, CiHost, CiKind, RewriteRule, ServerSettings]: Clone + Debug }
implements! { [Globs]: TryFrom<Vec<String>, Error = String> }
implements! { [OpenIssue]: Copy + Eq + Serialize }
implements! { [ServerFlags]: Clone + Debug + Default + Args }
implements! { [SettingsError]: Clone + Eq + Error }
implements! { [ServerSettingsError]: Error }

#[test]
fn a_repositorys_file_gives_the_same_settings_as_a_literal() {
    let file = r#"
        open_issue = "first-sighting"
        trunks = ["release/*"]
        ignore_jobs = ["fuzz-*"]
        kinds = ["segfault"]
        dry_run = true
        retry = true
        labels = ["bug"]
        issues_per_day = 2
        comment_on_new = false
        route = [{ paths = ["src/gpu"], modules = ["libcuda*"], labels = ["gpu"], assignees = ["dana"] }]
    "#;
    let globs = |pattern: &str| Globs::try_from(vec![pattern.to_owned()]).unwrap();
    let literal = RepoSettings {
        open_issue: OpenIssue::FirstSighting,
        trunks: globs("release/*"),
        ignore_jobs: globs("fuzz-*"),
        kinds: vec![Kind::Segfault],
        dry_run: true,
        retry: true,
        labels: vec!["bug".into()],
        issues_per_day: 2,
        comment_on_new: false,
        routes: vec![Route {
            paths: globs("src/gpu"),
            modules: globs("libcuda*"),
            labels: vec!["gpu".into()],
            assignees: vec!["dana".into()],
        }],
        rules: Rules::default(),
    };
    let in_gpu_code = Frame {
        file: Some("/build/src/gpu/pool.cc".into()),
        ..Frame::default()
    };

    for settings in [RepoSettings::parse(file).unwrap(), literal] {
        assert_eq!(name_of(settings.open_issue), "first-sighting");
        assert!(settings.trunks.matches("release/1.2") && !settings.trunks.matches("main"));
        assert_eq!(settings.ignore_jobs.patterns(), ["fuzz-*"]);
        assert_eq!(settings.kinds, [Kind::Segfault]);
        assert!(settings.dry_run && settings.retry && !settings.comment_on_new);
        assert_eq!(settings.labels, ["bug"]);
        assert_eq!(settings.issues_per_day, 2);
        assert!(settings.routes[0].matches(&in_gpu_code));
        assert_eq!(settings.routes[0].assignees, ["dana"]);
    }
    assert_eq!(name_of(OpenIssue::default()), "witnessed");
    assert_eq!(RepoSettings::PATH, ".github/alibi.toml");
}

#[test]
fn a_mistake_in_a_repositorys_file_has_a_line() {
    let SettingsError { line, message } = RepoSettings::parse("\ndryrun = true").unwrap_err();

    assert_eq!(line, Some(2));
    assert!(message.contains("`dryrun`"), "{message}");
}

#[test]
fn server_settings_come_from_a_callers_flags_and_variables() {
    let command = ServerFlags::augment_args(clap::Command::new("caller"));
    let arguments = ["caller", "--listen=127.0.0.1:8080", "--data-dir=data"];
    let flags = ServerFlags::from_arg_matches(&command.try_get_matches_from(arguments).unwrap());
    let variables = [
        ("ALIBI_GITHUB_API_URL", "https://git.example/api/v3"),
        ("ALIBI_ADMIN_TOKEN", "sesame"),
    ];

    let settings = ServerSettings::load_with(&flags.unwrap(), variables).unwrap();

    assert_eq!(settings.listen.port(), 8080);
    assert_eq!(settings.data_dir, PathBuf::from("data"));
    assert_eq!(
        Ok(settings.github_web_url()),
        parse_base_url("https://git.example")
    );
    assert_eq!(settings.admin_token.unwrap().expose_secret(), "sesame");
}

#[test]
fn each_kind_of_ci_host_is_read_from_the_servers_file() {
    let file = r#"
        data_dir = "data"
        ci = [
            { kind = "jenkins", url = "https://jenkins.example" },
            { kind = "buildkite", url = "https://buildkite.example/acme" },
            { kind = "circleci", url = "https://circleci.example/gh/acme" },
            { kind = "azure", url = "https://azure.example/acme" },
            { kind = "rewrite", url = "https://ci.example", pattern = '/(\d+)$', log_url = "https://ci.example/logs/$1" },
        ]
    "#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("alibi.toml");
    std::fs::write(&path, file).unwrap();

    let settings = ServerSettings::load_with(
        &ServerFlags::default(),
        [("ALIBI_CONFIG", path.to_string_lossy())],
    );

    let describe = |host: CiHost| match host.kind {
        CiKind::Jenkins => "Jenkins".to_owned(),
        CiKind::Buildkite => "Buildkite".to_owned(),
        CiKind::CircleCi => "CircleCI".to_owned(),
        CiKind::Azure => "Azure".to_owned(),
        CiKind::Rewrite(rule) => rule.apply("https://ci.example/7").unwrap().into(),
    };
    let hosts = Vec::from_iter(settings.unwrap().ci.into_iter().map(describe));
    let log = "https://ci.example/logs/7";
    assert_eq!(hosts, ["Jenkins", "Buildkite", "CircleCI", "Azure", log]);
}

fn name_of(open_issue: OpenIssue) -> &'static str {
    match open_issue {
        OpenIssue::Witnessed => "witnessed",
        OpenIssue::FirstSighting => "first-sighting",
    }
}
