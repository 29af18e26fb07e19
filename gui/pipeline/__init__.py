"""The pipeline above the preview, and the commands that add, move and remove steps."""
