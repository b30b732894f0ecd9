//! How fast the real server acknowledges webhooks. It starts that server itself, on loopback.
//!
//!     cargo bench --bench webhooks [-- DELIVERIES]    # many of them
//!     cargo bench --bench webhooks -- port            # a few, while others crowd the port

mod port;
mod throughput;

// The other benchmark's made-up history gives the dashboard something to show.
#[allow(dead_code)]
#[path = "../scale/crashes.rs"]
mod crashes;
#[allow(dead_code)]
#[path = "../scale/history.rs"]
mod history;
#[allow(dead_code)]
#[path = "../scale/timing.rs"]
mod timing;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    if std::env::args().any(|argument| argument == "port") {
        return port::run().await;
    }
    let deliveries = std::env::args().find_map(|argument| argument.parse().ok());
    throughput::run(deliveries.unwrap_or(10_000)).await
}
