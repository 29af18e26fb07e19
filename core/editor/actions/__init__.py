"""The context menu actions for a column, a cell or a node of the source tree."""
