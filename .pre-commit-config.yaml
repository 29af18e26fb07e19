# Install with `uvx pre-commit install`. The hooks use the tools in .venv, which `uv run` creates.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: lint
        name: import layers and mypy
        entry: .ci/lint
        language: script
        files: ^(core/|gui/|pyproject\.toml$)
        pass_filenames: false
