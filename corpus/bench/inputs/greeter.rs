use std::time::Duration;

use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
struct Greeting {
    name: String,
    loud: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let greeting = Greeting { name: "world".into(), loud: false };
    let (text, ()) = tokio::join!(
        async { json!({ "hello": greeting, "tags": ["small", null] }) },
        tokio::time::sleep(Duration::from_millis(1)),
    );
    println!("{text}");
}
