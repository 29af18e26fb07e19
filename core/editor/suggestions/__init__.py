"""Suggestions from the sample: the list to split, its options, and the fields to unpack or exclude."""
