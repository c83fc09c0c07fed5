//! A rustc wrapper that writes down each command and its environment, NUL-separated, then runs it.
use std::{env, fs, path::Path, process};

fn main() {
    let command: Vec<String> = env::args().skip(1).collect();
    let variables: Vec<String> = env::vars().map(|(name, value)| format!("{name}={value}")).collect();
    let record = Path::new(&env::var("CBH_RECORDS").unwrap()).join(process::id().to_string());
    fs::write(record, command.join("\0") + "\0\0" + &variables.join("\0")).unwrap();
    let status = process::Command::new(&command[0]).args(&command[1..]).status().unwrap();
    process::exit(status.code().unwrap_or(1));
}
