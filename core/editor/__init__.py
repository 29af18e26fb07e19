"""The editor's logic, without any UI: sample statistics, previews, suggestions and config edits."""
