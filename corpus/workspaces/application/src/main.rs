//! Takes orders from a channel, checks them against the stock, and prints a receipt for each.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure, Context, Result};
use bitflags::bitflags;
use lazy_static::lazy_static;
use serde_json::{json, Value};
use tokio::sync::{mpsc, oneshot};
use tracing::{field, span, Event, Instrument, Level, Metadata, Subscriber};

bitflags! {
    /// How an order is to be shipped.
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Shipping: u8 {
        const EXPRESS = 1;
        const FRAGILE = 1 << 1;
        const GIFT = 1 << 2;
        const BY_HAND = Self::EXPRESS.bits() | Self::FRAGILE.bits();
    }
}

macro_rules! catalogue {
    ($($name:literal => $cents:expr, $count:expr;)*) => {
        BTreeMap::from([$(($name, Article { cents: $cents, count: $count })),*])
    };
}

struct Article {
    cents: u64,
    count: u64,
}

lazy_static! {
    static ref STOCK: Mutex<BTreeMap<&'static str, Article>> = Mutex::new(catalogue! {
        "kettle" => 2_400 + 99, 3;
        "teapot" => 1_850, 1;
    });
    /// Surcharges, in cents.
    pub static ref FEES: Value = json!({ "EXPRESS": 500, "FRAGILE": 2 * 125, "GIFT": null });
}

tokio::task_local! {
    static ORDER_NUMBER: usize;
}

fn reserve(name: &str, count: u64) -> Result<u64> {
    let mut stock = STOCK.lock().map_err(|error| anyhow!("the stock is unusable: {error}"))?;
    let Some(article) = stock.get_mut(name) else {
        bail!("we do not sell {name:?}");
    };
    ensure!(count > 0);
    ensure!(article.count >= count, "only {} of {name} left", article.count);
    article.count -= count;
    log::debug!(target: "stock", "{name}: {} left", article.count);
    Ok(article.cents * count)
}

async fn fees(shipping: Shipping) -> Result<u64> {
    tokio::task::yield_now().await;
    ensure!(!shipping.contains(Shipping::BY_HAND | Shipping::GIFT), "no gift wrap by hand");
    Ok(shipping.iter_names().filter_map(|(name, _)| FEES[name].as_u64()).sum())
}

async fn fulfil(order: &Value) -> Result<Value> {
    let name = order["article"].as_str().context("the order names no article")?;
    let count = order["count"].as_u64().unwrap_or(1);
    let shipping = Shipping::from_bits_truncate(order["shipping"].as_u64().unwrap_or(0) as u8);
    tracing::info!(name, count, ?shipping, "checking order {}", ORDER_NUMBER.get());
    let (fees, price) = tokio::try_join!(fees(shipping), async { reserve(name, count) })?;
    let object = name.to_uppercase(); // `json!` has a local of this name too
    Ok(json!({
        "number": ORDER_NUMBER.get(),
        (object): { "count": count, "price": price },
        "shipping": shipping.iter_names().map(|(name, _)| name).collect::<Vec<_>>(),
        "lines": [price, fees, { "total": price + fees }, [true, null]],
    }))
}

async fn serve(mut orders: mpsc::Receiver<Value>, closing: oneshot::Receiver<&str>) -> usize {
    let deadline = tokio::time::sleep(Duration::from_secs(30));
    tokio::pin!(deadline, closing);
    let mut number = 0;
    loop {
        tokio::select! {
            biased;
            Some(order) = orders.recv() => {
                number += 1;
                let span = tracing::info_span!("order", number, article = %order["article"]);
                match ORDER_NUMBER.scope(number, fulfil(&order)).instrument(span).await {
                    Ok(receipt) => println!("{receipt}"),
                    Err(error) => tracing::warn!(target: "refusals", %error, order.number = number),
                }
            }
            reason = &mut closing, if number > 0 => {
                log::info!("closing: {}", reason.unwrap_or("no reason"));
                break number;
            }
            () = &mut deadline => {
                log::error!("nobody closed the shop");
                break number;
            }
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    log::set_logger(&Console).map_err(|error| anyhow!("{error}"))?;
    log::set_max_level(log::LevelFilter::Debug);
    tracing::subscriber::set_global_default(Console)?;

    let (sender, orders) = mpsc::channel(2);
    let (close, closing) = oneshot::channel();
    let customer = async move {
        for order in [
            json!({ "article": "kettle", "count": 2, "shipping": Shipping::BY_HAND.bits() }),
            json!({ "article": "teapot", "count": 1 + 1 }),
            json!({ "article": "teapot", "count": 0 }),
            json!({ "article": "samovar" }),
            json!({ "article": "teapot", "shipping": Shipping::all().bits() }),
            json!([]),
        ] {
            log::trace!("never shown: {order}");
            sender.send(order).await?;
        }
        close.send("end of day").map_err(|reason| anyhow!(reason))
    };
    let (served, sent) = tokio::join!(serve(orders, closing), customer);
    sent?;
    tracing::event!(Level::INFO, served, debugging = log::log_enabled!(log::Level::Debug), "done");
    Ok(())
}

/// Prints log records and tracing events with the places that their macros record.
struct Console;

impl log::Log for Console {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        // Not the record's line: log takes it from `Location::caller`, which moves with the text.
        let module = record.module_path().unwrap_or("?");
        println!("{} {} [{module}] {}", record.level(), record.target(), record.args());
    }

    fn flush(&self) {}
}

fn print_fields(metadata: &Metadata, record: impl FnOnce(&mut dyn field::Visit)) {
    let mut line = format!("{} {} [{}]", metadata.level(), metadata.target(), metadata.name());
    record(&mut |field: &field::Field, value: &dyn fmt::Debug| write!(line, " {field}={value:?}").unwrap());
    println!("{line}");
}

impl Subscriber for Console {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn new_span(&self, span: &span::Attributes) -> span::Id {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        print_fields(span.metadata(), |visitor| span.record(visitor));
        span::Id::from_u64(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    fn event(&self, event: &Event) {
        print_fields(event.metadata(), |visitor| event.record(visitor));
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
