"""What a crate says beside its API: its README, guides and examples, and the keys of its attributes."""
