"""The desktop application, built on PySide6."""
