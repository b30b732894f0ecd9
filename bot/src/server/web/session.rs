//! The operator's session: a cookie that holds its expiry time, signed with the admin token.
//!
//! So nothing is stored, every replica accepts it, and a new token ends all sessions.

use alibi_config::ServerSettings;
use aws_lc_rs::digest::{SHA512, digest};
use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use cookie::time::Duration;
use cookie::{Cookie, CookieJar, Key, SameSite};
use jiff::Timestamp;
use secrecy::ExposeSecret;

const NAME: &str = "alibi_session";
const LENGTH: Duration = Duration::WEEK;

pub struct Sessions {
    key: Key,
    https_only: bool,
}

impl Sessions {
    /// None without an admin token.
    pub fn of(settings: &ServerSettings) -> Option<Self> {
        let token = settings.admin_token.as_ref()?.expose_secret();
        Some(Self {
            key: Key::from(digest(&SHA512, token.as_bytes()).as_ref()),
            https_only: (settings.public_url.as_ref()).is_some_and(|url| url.scheme() == "https"),
        })
    }

    /// The `Set-Cookie` header that signs in.
    pub fn begin(&self, now: Timestamp) -> String {
        let expiry = now.as_second() + LENGTH.whole_seconds();
        let mut jar = CookieJar::new();
        (jar.signed_mut(&self.key)).add(self.cookie(expiry.to_string(), LENGTH));
        jar.iter().map(Cookie::to_string).collect()
    }

    /// The `Set-Cookie` header that signs out.
    pub fn end(&self) -> String {
        self.cookie(String::new(), Duration::ZERO).to_string()
    }

    /// Whether a request carries a session that has not expired.
    pub fn is_live(&self, headers: &HeaderMap, now: Timestamp) -> bool {
        let jar = CookieJar::new();
        (headers.get_all(COOKIE).iter())
            .filter_map(|header| header.to_str().ok())
            .flat_map(|header| Cookie::split_parse(header).flatten())
            .filter(|cookie| cookie.name() == NAME)
            .filter_map(|cookie| jar.signed(&self.key).verify(cookie.into_owned()))
            .any(|it| {
                it.value()
                    .parse()
                    .is_ok_and(|expiry| now.as_second() < expiry)
            })
    }

    fn cookie(&self, value: String, age: Duration) -> Cookie<'static> {
        Cookie::build((NAME, value))
            .max_age(age)
            .path("/")
            .http_only(true)
            // With `Strict`, a link from a comment on GitHub would arrive signed out.
            .same_site(SameSite::Lax)
            .secure(self.https_only)
            .build()
    }
}
