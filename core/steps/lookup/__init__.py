"""The `lookup` step: `spec` declares its options, and the other modules execute it."""
