//! Exports that are stopped, and imports of what people make of an export.

use std::fs::{self, File};
use std::io::Write;

use axum::http::{Method, StatusCode};
use flate2::write::GzEncoder;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::process::Command;

use crate::data_folder::{names_in, stopped_with_a_backup};
use crate::operators::{alibi, refusal};
use crate::prelude::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

#[tokio::test]
async fn an_export_is_imported_however_it_was_saved() {
    let (bot, _) = stopped_with_a_backup().await;
    let (deployment, file) = (bot.deployment(), bot.deployment().folder().join("saved"));
    let backup = alibi(deployment, &["export"]).await.0;
    let on_windows = format!("\u{feff}{}", backup.replace('\n', "\r\n"));
    let (head, tail) = backup.as_bytes().split_at(999);

    for saved in [
        gzip(backup.as_bytes()),
        [gzip(head), gzip(tail)].concat(),
        gzip(on_windows.as_bytes()),
        on_windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        backup.trim_end().into(),
    ] {
        fs::write(&file, saved).unwrap();
        alibi(deployment, &["import", "--replace", "saved"]).await;
        assert_eq!(alibi(deployment, &["export"]).await.0, backup);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn an_export_is_gzipped_by_its_name_and_goes_where_a_link_or_a_shell_sends_it() {
    let (bot, _) = stopped_with_a_backup().await;
    let (deployment, folder) = (bot.deployment(), bot.deployment().folder());
    let backup = alibi(deployment, &["export"]).await.0;
    std::os::unix::fs::symlink("today.gz", folder.join("latest.gz")).unwrap();
    fs::write(folder.join("all"), "earlier\n").unwrap();

    alibi(deployment, &["export", "latest.gz"]).await;
    let all = File::options()
        .append(true)
        .open(folder.join("all"))
        .unwrap();
    let mut appending = deployment.command(&["export", "/dev/stdout"]);
    assert!(appending.stdout(all).status().await.unwrap().success());

    let unpacked = flate2::read::GzDecoder::new(File::open(folder.join("today.gz")).unwrap());
    assert_eq!(std::io::read_to_string(unpacked).unwrap(), backup);
    assert_eq!(
        fs::read_to_string(folder.join("all")).unwrap(),
        format!("earlier\n{backup}")
    );
}

#[tokio::test]
async fn a_gzipped_export_comes_through_standard_input_and_the_admin_api() {
    let bot = TestBot::start().await;
    let (deployment, url) = (bot.deployment(), bot.url().await);
    bot.track(LEDGER).await;
    let packed = gzip(bot.export().await.as_bytes());
    let file = deployment.folder().join("backup.jsonl.gz");
    fs::write(&file, &packed).unwrap();

    bot.trunk_run(LEDGER).await;
    let mut piped = deployment.command(&["import", "--replace", "--server", &url]);
    let piped = piped.stdin(File::open(file).unwrap()).output();
    assert!(piped.await.unwrap().status.success());
    assert_eq!(bot.sightings().await, 1);

    let request = bot.request(Method::POST, "/api/v1/admin/import?replace=true");
    let cut = packed[..packed.len() - 4].to_vec();
    let answer = request.await.bearer_auth(ADMIN_TOKEN).body(cut).send();
    let answer = answer.await.unwrap();
    assert_eq!(answer.status(), StatusCode::BAD_REQUEST);
    Text(answer.text().await.unwrap()).has("the gzip data cannot be read");
}

#[tokio::test]
async fn a_record_that_could_not_be_read_back_is_refused_with_its_line() {
    let (bot, _) = stopped_with_a_backup().await;
    let deployment = bot.deployment();
    let backup = alibi(deployment, &["export"]).await.0;

    for (table, good, bad, cause) in [
        (
            "sightings",
            &b"\"began\""[..],
            &b"\"begun\""[..],
            "missing field `began`",
        ),
        (
            "signatures",
            b"\",\"value\"",
            b"00\",\"value\"",
            "its key is malformed",
        ),
        (
            "queue.job",
            b"\"work\":",
            b"\"work\":\"nap\",\"was\":",
            "unknown variant `nap`",
        ),
        ("repos", b"repos", b"repoz", "has no table `repoz`"),
        ("repos", b"widgets", b"w\xefdgets", "valid UTF-8"),
    ] {
        let start = backup.find(&format!("{{\"table\":\"{table}\"")).unwrap();
        let (before, rest) = backup.as_bytes().split_at(start);
        let at = rest.windows(good.len()).position(|it| it == good).unwrap();
        let edited = [before, &rest[..at], bad, &rest[at + good.len()..]].concat();
        fs::write(deployment.folder().join("edited"), edited).unwrap();

        let complaint = refusal(deployment, &["import", "--replace", "edited"]).await;

        let line = backup[..start].lines().count() + 1;
        complaint.has(format!("line {line}: ")).has(cause);
        assert_eq!(names_in(&deployment.data_dir()), ["format", "store"]);
        assert_eq!(alibi(deployment, &["export"]).await.0, backup);
    }
}

#[tokio::test]
async fn a_stopped_export_leaves_only_the_earlier_backup() {
    let bot = TestBot::stopped(alibi_bot::Clock::system()).await;
    let (deployment, folder) = (bot.deployment(), bot.deployment().folder());
    fs::write(folder.join("backup.jsonl"), "earlier").unwrap();
    let before = names_in(folder);
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());

    for signal in [Some("INT"), Some("TERM"), Some("KILL"), None] {
        let mut export = deployment.command(&["export", "backup.jsonl", "--server", &url]);
        let mut export = export.spawn().unwrap();
        let (mut link, _) = server.accept().await.unwrap();
        link.read_u8().await.unwrap();
        let head = "HTTP/1.1 200 OK\r\nContent-Length: 99000000\r\n\r\n";
        link.write_all(head.as_bytes()).await.unwrap();
        // This is more than the system buffers, so the command is writing by now.
        link.write_all(&vec![b'x'; 32 << 20]).await.unwrap();

        if let Some(signal) = signal {
            let kill = format!("kill -{signal} {}", export.id().unwrap());
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .await
                .unwrap();
        }
        drop(link);

        assert!(!export.wait().await.unwrap().success());
        assert_eq!(names_in(folder), before, "{signal:?}");
        assert_eq!(fs::read(folder.join("backup.jsonl")).unwrap(), b"earlier");
    }
}
