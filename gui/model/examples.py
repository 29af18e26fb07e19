"""The bundled examples, one for each type of step, and the manual's recipes."""

from splitwright.core.config import load_config
from splitwright.gui.model.document import DocumentState
from splitwright.gui.widgets.theme import RESOURCES


def list_recipes() -> dict[str, str]:
    """Return each recipe's name for `load_example`, by title."""
    files = (RESOURCES / "examples" / "recipes").glob("*.json")
    return {str(load_config(file).name): f"recipes/{file.stem}" for file in files}


def load_example(name: str) -> DocumentState:
    """Load an example as an untitled document, so that saving never overwrites the installed files."""
    config = load_config(RESOURCES / "examples" / f"{name}.json")
    sample = config.directory / str(config.sample)
    untitled = config.replace(file=None, sample=None)
    return DocumentState(
        untitled, len(config.steps) - 1, sample_text=sample.read_text("utf-8"), sample_text_name=sample.name
    )
