//! The stylesheets and the icon, which are compiled into the program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;

use super::Problem;

#[derive(Hash)]
struct Asset {
    name: &'static str,
    media_type: &'static str,
    text: &'static str,
}

const ASSETS: &[Asset] = &[
    Asset {
        name: "base.css",
        media_type: "text/css; charset=utf-8",
        text: include_str!("../../../assets/base.css"),
    },
    Asset {
        name: "dashboard.css",
        media_type: "text/css; charset=utf-8",
        text: include_str!("../../../assets/dashboard.css"),
    },
    Asset {
        name: "week.css",
        media_type: "text/css; charset=utf-8",
        text: include_str!("../../../assets/week.css"),
    },
    Asset {
        name: "dry-run.css",
        media_type: "text/css; charset=utf-8",
        text: include_str!("../../../assets/dry-run.css"),
    },
    Asset {
        name: "track-record.css",
        media_type: "text/css; charset=utf-8",
        text: include_str!("../../../assets/track-record.css"),
    },
    Asset {
        name: "icon.svg",
        media_type: "image/svg+xml",
        text: include_str!("../../../assets/icon.svg"),
    },
];

/// Part of every asset's address, so that a browser can keep one until an upgrade changes it.
pub static VERSION: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    hasher.finish()
});

pub async fn serve(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let asset = ASSETS.iter().find(|asset| asset.name == name);
    let asset = asset.ok_or_else(Problem::not_found)?;
    let headers = [
        (CONTENT_TYPE, asset.media_type),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
    ];
    Ok((headers, asset.text))
}
