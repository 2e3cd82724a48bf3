"""Who is told of alarms."""

import os
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from extruder_gateway.config.files import MEGABYTE, encoding_of, read_start
from extruder_gateway.config.section import ConfigRelativePath, Name, Section
from extruder_gateway.errors import UserError


class NotifyConfig(Section):
    url_file: ConfigRelativePath | None = None
    """A file of Apprise URLs, one to a line, such as `mailtos://user:password@host?to=address`."""
    url_env: str | None = None
    """The name of an environment variable that holds them, in place of the file."""
    priority: int = Field(default=2, ge=1, le=3)
    """1 sends overpressures, 2 also lost signals and other failures, and 3 every alarm."""
    lines: list[str] | None = Field(default=None, min_length=1)
    """Whose alarms are sent. By default those of all lines."""

    @model_validator(mode="after")
    def _has_one_place_for_its_urls(self) -> Self:
        if (self.url_file is None) == (self.url_env is None):
            raise ValueError("Give either url_file or url_env.")
        return self

    def read_urls(self) -> list[str]:
        if self.url_file is None:
            place, text = f"The variable {self.url_env}", os.environ.get(self.url_env or "", "")
        else:
            content = read_start(self.url_file, MEGABYTE, MEGABYTE, "Name the file of URLs.")
            place = str(self.url_file)
            text = content.decode(encoding_of(content) or "utf_8", errors="replace")
        lines = (line.strip(" \t\ufeff\"'") for line in text.splitlines())
        if urls := [line for line in lines if line and not line.startswith("#")]:
            return urls
        raise UserError(f"{place} holds no URL. Put one in it.")


def _names_with_no_url(given: object) -> object:
    """Ahead of all other checks, whose messages would repeat the URL."""
    example = "as in `notify: {night_shift: {url_file: secrets/night-shift}}`"
    if "://" in str(given):
        raise ValueError(
            "A config holds no URL, since most have a password or a token in them. "
            f"Put it in a file, {example}."
        )
    if isinstance(given, list) or (isinstance(given, dict) and {"url_file", "url_env"} & {*given}):
        raise ValueError(f"Give each entry a name of your own, {example}.")
    return given


NotifySection = Annotated[dict[Name, NotifyConfig], BeforeValidator(_names_with_no_url)]
