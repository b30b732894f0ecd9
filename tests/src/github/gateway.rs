//! What every call passes through: faults, credentials, rate limits, ETags and the record.

use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use axum::body::Body;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use jiff::SignedDuration;
use parking_lot::Mutex;

use super::faults::Stalls;
use super::http::{Answer, Reply, Request};
use super::{Call, Caller, Fault, Installation, InstallationState, World, api, logs, sign_in, web};

/// A personal token that may read every repository.
pub const USER_TOKEN: &str = "stand-in-user-token";

const SECONDARY_PAUSE: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Copy)]
pub enum Host {
    GitHub,
    Blobs,
    Jenkins,
}

pub async fn serve(
    host: Host,
    world: Arc<Mutex<World>>,
    stalls: Stalls,
    request: axum::extract::Request,
) -> Response {
    let base = world.lock().site.hosts.github.clone();
    let Some(request) = Request::read(request, &base).await else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let fault = world.lock().faults.strike(&route_of(&request));
    if fault == Some(Fault::Stall) {
        stalls.hold().await;
    }
    let reply = answer_and_record(host, &mut world.lock(), &request, fault);
    if fault == Some(Fault::StallAfterEffect) {
        stalls.hold().await;
    }

    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    let body = match fault {
        Some(Fault::Disconnect) => Body::from_stream(stream::once(async { reset() })),
        Some(Fault::CutShort) => cut_short(&reply.body),
        _ => Body::from(reply.body),
    };
    response.body(body).expect("bad header")
}

fn answer_and_record(
    host: Host,
    world: &mut World,
    request: &Request,
    fault: Option<Fault>,
) -> Reply {
    let caller = identify(world, request);
    let answer = match (fault, host) {
        (Some(Fault::Error), _) => Err(bad_gateway()),
        (Some(Fault::NotFound), _) => Err(Reply::not_found()),
        (Some(Fault::Forbidden), _) => Err(Reply::forbidden("Resource not accessible")),
        (_, Host::Blobs) => logs::blob(world, request),
        (_, Host::Jenkins) => logs::jenkins(world, request),
        (_, Host::GitHub) => github(world, request, caller, fault),
    };
    let (Ok(mut reply) | Err(mut reply)) = answer;
    if fault == Some(Fault::ErrorAfterEffect) {
        reply = bad_gateway();
    }

    let call = Call {
        route: route_of(request),
        uri: request.uri.to_string(),
        caller: caller.unwrap_or(Caller::Anonymous),
        status: reply.status,
        at: world.site.clock.now(),
    };
    if reply.status == StatusCode::NOT_IMPLEMENTED {
        world.misconduct.push(format!("an unknown call: {call}"));
    }
    world.calls.push(call);
    world.call_answered.send_replace(());
    reply
}

fn github(
    world: &mut World,
    request: &Request,
    caller: Option<Caller>,
    fault: Option<Fault>,
) -> Answer {
    if let Some(page) = sign_in::answer(world, request).or_else(|| web::answer(world, request)) {
        return page;
    }
    let caller = caller.ok_or(Reply::error(StatusCode::UNAUTHORIZED, "Bad credentials"))?;
    let Caller::Installation(id) = caller else {
        return api::answer(world, request, caller).map(|reply| tag(request, reply));
    };

    let now = world.site.now();
    let installation = world.installation(id);
    installation.quota.renew(now);
    match fault {
        Some(Fault::PrimaryLimit) => installation.quota.used = installation.quota.limit,
        Some(Fault::SecondaryLimit) => installation.paused_until = now + SECONDARY_PAUSE,
        _ => {}
    }
    admit(installation, now).map_err(|refusal| with_quota(refusal, installation))?;

    let (Ok(reply) | Err(reply)) = api::answer(world, request, caller);
    let reply = tag(request, reply);
    let installation = world.installation(id);
    installation.quota.used += u32::from(reply.status != StatusCode::NOT_MODIFIED);
    Ok(with_quota(reply, installation))
}

/// `None` for credentials that are wrong or have expired.
fn identify(world: &World, request: &Request) -> Option<Caller> {
    let Some(authorization) = request.header(header::AUTHORIZATION) else {
        return Some(Caller::Anonymous);
    };
    let (_scheme, secret) = authorization.split_once(' ')?;
    if let Some(token) = world.app.tokens.get(secret) {
        let is_valid = world.site.now() < token.expires_at
            && world.installations[&token.installation].state != InstallationState::Removed;
        return is_valid.then_some(Caller::Installation(token.installation));
    }
    if secret == USER_TOKEN {
        return Some(Caller::User);
    }
    world.app.signed(secret).then_some(Caller::App)
}

fn admit(installation: &Installation, now: jiff::Timestamp) -> Result<(), Reply> {
    if installation.state == InstallationState::Suspended {
        return Err(Reply::forbidden("This installation has been suspended"));
    }
    if now < installation.paused_until {
        let wait = installation.paused_until.duration_since(now).as_secs();
        let refusal = Reply::forbidden("You have exceeded a secondary rate limit");
        return Err(refusal.with("retry-after", wait));
    }
    if installation.quota.remaining() == 0 {
        return Err(Reply::forbidden("API rate limit exceeded for installation"));
    }
    Ok(())
}

fn with_quota(reply: Reply, installation: &Installation) -> Reply {
    let quota = installation.quota;
    reply
        .with("x-ratelimit-limit", quota.limit)
        .with("x-ratelimit-used", quota.used)
        .with("x-ratelimit-remaining", quota.remaining())
        .with("x-ratelimit-reset", quota.resets_at.as_second())
        .with("x-ratelimit-resource", "core")
}

/// Gives a read its ETag, or answers 304 if the caller has that one.
fn tag(request: &Request, reply: Reply) -> Reply {
    if request.method != Method::GET || reply.status != StatusCode::OK {
        return reply;
    }
    let etag = format!(r#"W/"{}""#, hex::encode(digest(&SHA256, &reply.body)));
    if request.header(header::IF_NONE_MATCH) == Some(&etag) {
        return Reply::empty(StatusCode::NOT_MODIFIED).with("etag", etag);
    }
    reply.with("etag", etag)
}

fn route_of(request: &Request) -> String {
    let path = request.path();
    let below_repo = match path.as_slice() {
        ["repos", _, _, rest @ ..] | ["repositories", _, rest @ ..] => rest,
        all => all,
    };
    let steps: Vec<_> = (below_repo.iter())
        .map(|step| step.parse::<u64>().map_or(*step, |_| "N"))
        .collect();
    format!("{} /{}", request.method, steps.join("/"))
}

fn bad_gateway() -> Reply {
    Reply::new(StatusCode::BAD_GATEWAY, "text/html", "<h1>Unicorn!</h1>")
}

fn cut_short(body: &Bytes) -> Body {
    let half = stream::iter([Ok(body.slice(..body.len() / 2))]);
    Body::from_stream(half.chain(stream::once(async {
        // Without a pause here, the first half is never sent.
        tokio::task::yield_now().await;
        reset()
    })))
}

fn reset() -> std::io::Result<Bytes> {
    Err(std::io::ErrorKind::ConnectionReset.into())
}
