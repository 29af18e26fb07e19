"""The middle pane: a preview of the config's output."""
