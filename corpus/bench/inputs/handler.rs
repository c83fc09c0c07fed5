
#[derive(Debug, Deserialize, Serialize)]
pub struct ThingN {
    id: u64,
    name: String,
    labels: Vec<String>,
}

pub async fn update_thing_N(Json(thing): Json<ThingN>) -> Result<Json<Value>> {
    tracing::debug!(id = thing.id, name = %thing.name, "updating thing N");
    ensure!(thing.labels.len() < 10 + N, "thing {} has too many labels", thing.id);
    let stored = tokio::select! {
        () = tokio::task::yield_now() => true,
        () = tokio::time::sleep(Duration::from_millis(N)) => bail!("thing N timed out"),
    };
    Ok(Json(json!({
        "kind": "thing-N",
        "stored": stored,
        "thing": { "id": thing.id, "name": thing.name, "labels": thing.labels },
        "links": [{ "self": format!("/things/N/{}", thing.id) }, null],
    })))
}
