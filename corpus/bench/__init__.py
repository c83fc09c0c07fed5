"""The benchmark: the installed product beside cargo, rustdoc and grep, on the same inputs in one run."""
