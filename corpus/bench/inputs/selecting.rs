use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::sleep;

async fn serve(mut jobs: mpsc::Receiver<u32>) -> u32 {
    let mut total = 0;
    loop {
        tokio::select! {
            Some(job) = jobs.recv() => total += job,
            () = sleep(Duration::from_millis(5)) => break,
        }
    }
    total
}

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let (sender, jobs) = mpsc::channel(4);
    for job in 1..4 {
        sender.try_send(job).unwrap();
    }
    println!("{}", runtime.block_on(serve(jobs)));
}
