"""Runs tasks off the UI thread."""
