"""Parsing the `template` of a map entry: text with paths in braces."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

from splitwright.core.errors import PathError

_PLACEHOLDER = re.compile(r'\{((?:\["(?:[^"\\]|\\.)*+"|[^{}])++)\}', re.DOTALL)
"""A quoted key in a placeholder may contain braces."""
_TOKEN = re.compile(r"\{\{|\}\}|" + _PLACEHOLDER.pattern + r"|[{}]|[^{}]+", re.DOTALL)


class Template(NamedTuple):
    literals: tuple[str, ...]
    """The text before each placeholder, and after the last."""
    placeholders: tuple[str, ...]

    def __str__(self) -> str:
        first, *rest = (literal.replace("{", "{{").replace("}", "}}") for literal in self.literals)
        return first + "".join(map(str.__add__, map(format_placeholder, self.placeholders), rest))


def format_placeholder(source: str) -> str:
    """Return the placeholder that reads the key or path `source`. A key with a brace is quoted."""
    return (
        f"{{{source}}}"
        if _PLACEHOLDER.fullmatch(f"{{{source}}}")
        else f"{{[{json.dumps(source, ensure_ascii=False)}]}}"
    )


@lru_cache(maxsize=256)
def parse_template(text: str) -> Template:
    """`"{a}-{{b}}"` has the literals `""` and `"-{b}"`, and the placeholder `a`. A stray brace raises a PathError."""
    literals, placeholders = [""], []
    for token in _TOKEN.finditer(text):
        if token[1]:
            placeholders.append(token[1])
            literals.append("")
        elif token[0] in ("{", "}"):
            raise PathError(
                f'The brace at character {token.start() + 1} encloses no path. Write "{token[0] * 2}" for a brace.'
            )
        else:
            literals[-1] += token[0][0] if token[0] in ("{{", "}}") else token[0]
    return Template(tuple(literals), tuple(placeholders))
