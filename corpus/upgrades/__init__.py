"""Real upgrades and real uses, with rustc and rustdoc as the judges."""
