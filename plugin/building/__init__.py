"""What the operations add around the runner: downloads, upgrades, hints and the compiler's expansion."""
