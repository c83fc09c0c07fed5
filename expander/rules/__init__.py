"""One `macro_rules!`: reading its rules, matching a call against them, and transcribing the one that fits."""
