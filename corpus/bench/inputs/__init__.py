"""What the benchmark runs on. The Rust in this folder is model-written."""
