"""A run: its tasks, the processes that do them, and its report."""
