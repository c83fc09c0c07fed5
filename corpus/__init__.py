"""Real crates, the compiler as their judge, and the benchmarks."""
