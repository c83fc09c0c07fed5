"""Trees back to text: written code is copied, the rest is laid out as rustfmt would."""
