//! Any other system: the operator's rule turns the link into the log's URL.

use alibi_config::RewriteRule;
use url::Url;

use super::host::Host;
use super::link::not_a_build;
use super::{LogRef, Result};

pub fn covers(host: &Host, rule: &RewriteRule, link: &Url) -> bool {
    host.below(link).is_some() && rule.apply(link.as_str()).is_some()
}

pub fn logs(host: &Host, rule: &RewriteRule, link: &Url) -> Result<Vec<LogRef>> {
    let log = rule.apply(link.as_str()).filter(|log| host.serves(log));
    Ok(vec![host.log_ref(None, vec![log.ok_or_else(not_a_build)?])])
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;

    use crate::clients::ci::LogError;
    use crate::clients::ci::tests::Service;

    async fn prow(file: &str) -> Service {
        let rule = format!("pattern = 'run=(.+)'\nlog_url = 'HOST/bucket/${{1}}/{file}'");
        Service::start("rewrite", "/view", &rule).await
    }

    #[tokio::test]
    async fn a_log_is_awaited_until_it_is_uploaded() {
        let prow = prow("log.txt").await;
        assert_eq!(prow.read("/view/?run=unit/7").await, Err(LogError::NotYet));
        prow.server
            .answer("GET /bucket/unit/7/log.txt", || "Aborted");
        assert_eq!(prow.read("/view/?run=unit/7").await.unwrap(), ["Aborted"]);
    }

    #[tokio::test]
    async fn a_compressed_log_is_unpacked() {
        let prow = prow("log.gz").await;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(b"Aborted").unwrap();
        let packed = gzip.finish().unwrap();
        prow.server
            .answer("GET /bucket/7/log.gz", move || packed.clone());
        assert_eq!(prow.read("/view/?run=7").await.unwrap(), ["Aborted"]);
    }

    #[tokio::test]
    async fn a_link_cannot_lead_out_of_the_bucket() {
        let prow = prow("log.txt").await;
        for link in ["/view/?run=../private", "/view/?run=..%2Fprivate"] {
            assert!(matches!(prow.read(link).await, Err(LogError::Refused(_))));
        }
        assert!(prow.server.requests().is_empty());
    }
}
