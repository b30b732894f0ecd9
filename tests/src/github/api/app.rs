//! The App's own resources: installations, tokens, deliveries and its registration.

use axum::http::StatusCode;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::github::http::{Answer, Reply, Request, number};
use crate::github::{
    CLIENT_SECRET, Caller, Delivery, InstallationId, InstallationState, Token, World,
};

const DELIVERIES_KEPT: SignedDuration = SignedDuration::from_hours(3 * 24);

pub fn installations(world: &World, request: &Request) -> Answer {
    let present =
        (world.installations.values()).filter(|it| it.state != InstallationState::Removed);
    Ok(request.page(present.map(|it| world.installation_json(it))))
}

pub fn new_token(world: &mut World, id: &str) -> Answer {
    let installation = InstallationId(number(id)?);
    match world.installations.get(&installation).map(|it| it.state) {
        Some(InstallationState::Active) => {}
        Some(InstallationState::Suspended) => {
            return Err(Reply::forbidden("This installation has been suspended"));
        }
        Some(InstallationState::Removed) | None => return Err(Reply::not_found()),
    }
    let secret = format!("ghs_{:036}", world.site.next_id());
    let token = Token {
        installation,
        expires_at: world.site.now() + SignedDuration::from_hours(1),
    };
    world.app.tokens.insert(secret.clone(), token);
    Ok(Reply::created(json!({
        "token": secret,
        "expires_at": token.expires_at,
        "permissions": world.app.permissions,
    })))
}

pub fn repositories(world: &World, request: &Request, caller: Caller) -> Answer {
    let repos = (world.repos.values()).filter(|repo| super::is_installed(caller, repo));
    Ok(request.page_under("repositories", repos.map(|repo| repo.json()).collect()))
}

pub fn rate_limit(world: &World, caller: Caller) -> Answer {
    let Caller::Installation(id) = caller else {
        return Err(Reply::not_found());
    };
    let quota = world.installations[&id].quota;
    let core = json!({
        "limit": quota.limit,
        "used": quota.used,
        "remaining": quota.remaining(),
        "reset": quota.resets_at.as_second(),
    });
    Ok(Reply::ok(
        json!({"resources": {"core": core}, "rate": core}),
    ))
}

pub fn hook_config(world: &World) -> Answer {
    Ok(Reply::ok(json!({
        "url": world.app.webhook_url,
        "content_type": "json",
        "secret": "********",
        "insecure_ssl": "0",
    })))
}

/// Newest first.
pub fn deliveries(world: &World, request: &Request) -> Answer {
    let oldest = world.site.now() - DELIVERIES_KEPT;
    let all = &world.site.outbox.lock().deliveries;
    let kept = all.iter().rev().take_while(|it| it.at >= oldest);
    Ok(request.page(kept.map(delivery_json)))
}

/// Unlike the list, it has the address.
pub fn delivery(world: &World, id: &str) -> Answer {
    let (id, outbox) = (number(id)?, world.site.outbox.lock());
    let delivery = outbox.deliveries.iter().find(|delivery| delivery.id == id);
    let delivery = delivery.ok_or_else(Reply::not_found)?;
    let mut json = delivery_json(delivery);
    json["url"] = json!(delivery.url);
    Ok(Reply::ok(json))
}

pub fn redeliver(world: &World, id: &str) -> Answer {
    let id = number(id)?;
    let mut outbox = world.site.outbox.lock();
    let delivery = outbox.deliveries.iter().find(|delivery| delivery.id == id);
    let webhook = delivery.ok_or_else(Reply::not_found)?.webhook.clone();
    outbox.waiting.push(webhook);
    Ok(Reply::json(StatusCode::ACCEPTED, json!({})))
}

/// Makes the App what a manifest asked for, and hands out its credentials. A code works once.
pub fn convert_manifest(world: &mut World, code: &str) -> Answer {
    let app = &mut world.app;
    let manifest = app.manifests.remove(code).ok_or_else(Reply::not_found)?;
    let text_at = |pointer| Some(manifest.pointer(pointer)?.as_str()?.to_owned());
    app.webhook_url = text_at("/hook_attributes/url").unwrap_or_default();
    app.setup_url = text_at("/setup_url");
    app.webhook_secret = format!("secret-for-{code}");
    app.events = serde_json::from_value(manifest["default_events"].clone()).unwrap_or_default();
    app.permissions =
        serde_json::from_value(manifest["default_permissions"].clone()).unwrap_or_default();
    world.sign_ins.callback_urls =
        serde_json::from_value(manifest["callback_urls"].clone()).unwrap_or_default();

    let mut registration = world.app_json();
    registration["pem"] = json!(world.app.private_key());
    registration["webhook_secret"] =
        json!((world.app.converts_with_secret).then_some(&world.app.webhook_secret));
    registration["client_secret"] = json!(CLIENT_SECRET);
    Ok(Reply::created(registration))
}

fn delivery_json(delivery: &Delivery) -> Value {
    let status = match delivery.status {
        Some(status) if status.is_success() => "OK".into(),
        Some(status) => format!("Invalid HTTP Response: {}", status.as_u16()),
        None => "timed out".into(),
    };
    let payload = &delivery.webhook.payload;
    json!({
        "id": delivery.id,
        "guid": delivery.webhook.guid,
        "delivered_at": delivery.at,
        "redelivery": delivery.is_redelivery,
        "status": status,
        "status_code": delivery.status.map_or(0, |status| status.as_u16()),
        "event": delivery.webhook.event,
        "action": payload["action"],
        "installation_id": payload["installation"]["id"],
        "repository_id": payload["repository"]["id"],
    })
}
