"""What users call: the operations and their front ends."""

VERSION = "0.1.0"
