"""Reusable widgets with no dependency on the document or the steps."""
