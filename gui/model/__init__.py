"""The document, and the background computations that keep its preview up to date."""
