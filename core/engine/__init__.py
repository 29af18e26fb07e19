"""Code that the operators share: path traversal, splitting, batching, added fields, and the pipeline."""
