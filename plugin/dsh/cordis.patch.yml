- insert:
    - id: cbh
      name: cargo-by-harness
    - id: preset-cbh
      name: cargo-by-harness/preset
