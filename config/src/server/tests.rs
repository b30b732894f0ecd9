//! Loading server settings from real files.

use super::*;

const KEY: &str = "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----";

fn load(file: &str, variables: &[(&str, &str)]) -> Result<ServerSettings> {
    load_with_flags(ServerFlags::default(), file, variables)
}

fn load_with_flags(
    mut flags: ServerFlags,
    file: &str,
    variables: &[(&str, &str)],
) -> Result<ServerSettings> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("server.toml");
    std::fs::write(&path, file).unwrap();
    std::fs::write(folder.path().join("app.pem"), format!("{KEY}\n")).unwrap();
    flags.config = Some(path.display().to_string());
    ServerSettings::load_with(&flags, variables.iter().copied())
}

#[test]
fn flags_beat_variables_which_beat_the_file() {
    let flags = ServerFlags {
        listen: Some("127.0.0.1:1".into()),
        ..ServerFlags::default()
    };
    let file = "listen = '127.0.0.1:3'\ndata_dir = '/file'\nwrite_interval_ms = 3";
    let variables = [
        ("ALIBI_LISTEN", "127.0.0.1:2"),
        ("ALIBI_DATA_DIR", "/variable"),
        ("ALIBI_WRITE_INTERVAL_MS", ""),
        ("ALIBI_PORT", "tcp://10.0.0.1:80"),
    ];
    let settings = load_with_flags(flags, file, &variables).unwrap();
    assert_eq!(settings.listen.port(), 1);
    assert_eq!(settings.data_dir, PathBuf::from("/variable"));
    assert_eq!(settings.write_interval, Duration::from_millis(3));
}

#[test]
fn a_key_comes_from_a_file_beside_the_settings_or_from_one_line() {
    let file = "app_id = 7\nwebhook_secret = 'hunter2'\nprivate_key_file = 'app.pem'";
    let one_line = KEY.replace('\n', "\\n");
    for variables in [&[][..], &[("ALIBI_PRIVATE_KEY", one_line.as_str())]] {
        let settings = load(file, variables).unwrap();
        assert!(!format!("{settings:?}").contains("hunter2"));
        assert_eq!(settings.app.unwrap().private_key.expose_secret(), KEY);
    }
}

#[test]
fn the_example_lists_every_kind_of_host() {
    let settings = load(include_str!("../../examples/server.toml"), &[]).unwrap();
    let api_urls: Vec<_> = settings.ci.iter().map(|it| it.api_url.as_str()).collect();
    let expected = [
        "https://jenkins.example.org/",
        "https://api.buildkite.com/",
        "https://circleci.com/api/",
        "https://dev.azure.com/example/",
        "https://storage.googleapis.com/example-logs/",
    ];
    assert_eq!(api_urls, expected);
}

#[test]
fn the_web_url_follows_from_the_api() {
    for (api, web) in [
        ("", "https://github.com/"),
        ("https://ghe.example/api/v3", "https://ghe.example/"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com/"),
        ("http://127.0.0.1:9", "http://127.0.0.1:9/"),
    ] {
        let settings = load("", &[("ALIBI_GITHUB_API_URL", api)]).unwrap();
        assert_eq!(settings.github_web_url().as_str(), web);
    }
}

#[test]
fn a_bad_variable_is_named_and_no_secret_is_shown() {
    for (name, value, mend) in [
        ("ALIBI_LISTEN", "3000", "such as 0.0.0.0:3000"),
        ("ALIBI_APP_ID", "Iv23abc", "App ID"),
        ("ALIBI_PRIVATE_KEY", "hunter2", ".pem file"),
        ("ALIBI_PRIVATE_KEY_FILE", KEY, "expected a path"),
        ("ALIBI_PRIVATE_KEY_FILE", "/no/such.pem", "can't read"),
        ("ALIBI_DATABASE_URL", "mysql://a:hunter2@db", "postgres://"),
        ("ALIBI_PUBLIC_URL", "https://a:hunter2@b", "password"),
        ("ALIBI_PUBLIC_URL", "localhost:3000", "https://"),
        ("ALIBI_GITHUB_API_URL", "https://github.com", "api.github"),
    ] {
        let error = load("", &[(name, value)]).unwrap_err().to_string();
        assert!(error.starts_with(name) && error.contains(mend), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_mistake_in_the_file_is_named_and_no_secret_is_shown() {
    let jenkins = "\n[[ci]]\nkind = 'jenkins'\nurl = 'https://ci.example'\n";
    let rewrite = "[[ci]]\nkind = 'rewrite'\nurl = 'https://ci.example'\npattern = '(.*)'\n";
    for (file, cause) in [
        ("\nlisten_on = 'x'", "line 2: unknown setting `listen_on`"),
        ("\nlisten = 'x'", "line 2: listen: `x`"),
        ("admin_token = hunter2", "line 1"),
        ("app_id = 7", "ALIBI_PRIVATE_KEY_FILE: not set"),
        (
            "admin_token = 'hunter2'\nadmin_token_file = 'a'",
            "keep one",
        ),
        ("[[ci]]\nkind = 'travis'", "line 2: unknown variant"),
        (
            "[[ci]]\nkind = 'circleci'\nurl = 'https://app.circleci.com/pipelines/github/acme'",
            "circleci.com/gh/",
        ),
        (&format!("{jenkins}token = 'hunter2'"), "line 2: [[ci]] a"),
        (&format!("{jenkins}tokn = 'hunter2'"), "line 5: unknown"),
        (&format!("{rewrite}log_url = 'https://a$1'"), "before the"),
        (
            &format!("{rewrite}log_url = 'https://a/$2'"),
            "no group `2`",
        ),
    ] {
        let error = load(file, &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn files_are_read_as_windows_saves_them_and_invalid_bytes_are_refused() {
    let load_saved = |save: fn(&str) -> Vec<u8>| {
        let folder = tempfile::tempdir().unwrap();
        let settings = "admin_token_file = 'token'\r\n\
            [[ci]]\r\nkind = 'buildkite'\r\nurl = 'https://buildkite.com/acme'\r\ntoken_file = 'token'\r\n";
        let path = folder.path().join("server.toml");
        std::fs::write(&path, save(settings)).unwrap();
        std::fs::write(
            folder.path().join("token"),
            save("hunter2-hunter2-hunter2\r\n"),
        )
        .unwrap();
        let variables = [("ALIBI_CONFIG", path.display().to_string())];
        ServerSettings::load_with(&ServerFlags::default(), variables)
    };
    let utf_8: fn(&str) -> Vec<u8> = |text| format!("\u{feff}{text}").into();
    let utf_16 = |text: &str| {
        let units = [0xFEFF].into_iter().chain(text.encode_utf16());
        units.flat_map(u16::to_le_bytes).collect()
    };
    for save in [utf_8, utf_16] {
        let settings = load_saved(save).unwrap();
        for token in [&settings.admin_token, &settings.ci[0].token] {
            assert_eq!(
                token.as_ref().unwrap().expose_secret(),
                "hunter2-hunter2-hunter2"
            );
        }
    }
    let error = load_saved(|text| [b"# caf\xe9\n", text.as_bytes()].concat()).unwrap_err();
    assert!(error.to_string().contains("save it as UTF-8"), "{error}");
}
