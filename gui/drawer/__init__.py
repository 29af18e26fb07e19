"""The right pane: the steps, and the options of the selected one."""
