"""Makes an expansion mean the same as plain text, which has no hygiene, no `$crate` and one edition."""
