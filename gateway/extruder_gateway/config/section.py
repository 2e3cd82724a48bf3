"""What every part of the config has in common."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo

from extruder_gateway.text import quoted

LONGEST_NAME = 64


class Section(BaseModel):
    """An attribute's docstring is its entry in the schema and in the manual."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path) or any(len(part.encode()) > 255 for part in path.parts):
        raise ValueError("is not a path that a file system takes. Shorten or retype it.")
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def _safe_everywhere(name: str) -> str:
    if not re.fullmatch(rf"\w[\w-]{{0,{LONGEST_NAME - 1}}}", name):
        example = re.sub(r"\W+", "_", name)[:LONGEST_NAME].strip("_") or "name"
        raise ValueError(
            f"{quoted(name)} cannot be part of a node id or an alarm's name. Use up to "
            f"{LONGEST_NAME} letters, digits, _ and -, as in {example}."
        )
    return name


ConfigRelativePath = Annotated[Path, AfterValidator(_beside_the_config)]
Name = Annotated[str, AfterValidator(_safe_everywhere)]
