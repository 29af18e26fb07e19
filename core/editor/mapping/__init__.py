"""Builds a `map` step from selected columns, a header line, an example payload or a changed sample."""
