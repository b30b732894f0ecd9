//! The dashboard's two cookies. No script can read them.

use alibi_config::ServerSettings;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use jiff::SignedDuration;

#[derive(Clone, Copy)]
pub struct CookieName(&'static str);

pub const SESSION: CookieName = CookieName("alibi_session");
/// Lasts from sending a browser to GitHub until it is back.
pub const SIGN_IN: CookieName = CookieName("alibi_sign_in");

impl CookieName {
    pub fn read(self, headers: &HeaderMap) -> Option<String> {
        (headers.get_all(COOKIE).iter())
            // Another site's cookie on this host may hold any bytes.
            .map(|header| String::from_utf8_lossy(header.as_bytes()))
            .flat_map(|header| Cookie::split_parse(header).flatten())
            .find(|cookie| cookie.name() == self.0)
            .map(|cookie| cookie.value().to_owned())
    }

    pub fn set(
        self,
        value: String,
        age: SignedDuration,
        settings: &ServerSettings,
    ) -> (HeaderName, String) {
        let cookie = Cookie::build((self.0, value))
            .max_age(Duration::seconds(age.as_secs()))
            .path("/")
            .http_only(true)
            // With `Strict`, a link from a comment on GitHub would arrive signed out.
            .same_site(SameSite::Lax)
            .secure((settings.public_url.as_ref()).is_some_and(|url| url.scheme() == "https"));
        (SET_COOKIE, cookie.to_string())
    }

    pub fn remove(self, settings: &ServerSettings) -> (HeaderName, String) {
        self.set(String::new(), SignedDuration::ZERO, settings)
    }
}
