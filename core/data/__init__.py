"""JSON values, many at a time, and the paths that lead into them."""
