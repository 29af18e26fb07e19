"""The left pane: the sample and the schema."""
