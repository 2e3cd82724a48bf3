"""A user name, and where its password is kept."""

import os
from typing import Any, Self

from pydantic import model_validator

from extruder_gateway.config.section import ConfigRelativePath, Section
from extruder_gateway.errors import UserError


class Login(Section):
    username: str | None = None
    """The user to log in as. Without one, we connect anonymously."""
    password_file: ConfigRelativePath | None = None
    """A file that holds the password. White space around it is ignored."""
    password_env: str | None = None
    """The name of an environment variable that holds the password."""

    @model_validator(mode="before")
    @classmethod
    def _no_password_in_the_config(cls, given: Any) -> Any:
        if isinstance(given, dict) and "password" in given:
            raise ValueError("A config holds no password. Use password_file or password_env.")
        return given

    @model_validator(mode="after")
    def _one_password_for_a_user(self) -> Self:
        if self.password_file and self.password_env:
            raise ValueError("Give password_file or password_env, not both.")
        if (self.password_file or self.password_env) and not self.username:
            raise ValueError("A password needs a username. Add one.")
        return self

    def read_password(self) -> str | None:
        # The messages leave out the setting's value, in case the password itself was put there.
        if self.password_env:
            if self.password_env not in os.environ:
                raise UserError(
                    f'The variable that password_env names for user "{self.username}" is not set. '
                    "Set it, or use password_file."
                )
            return os.environ[self.password_env]
        if self.password_file:
            try:
                if password := self.password_file.read_text(encoding="utf-8-sig").strip():
                    return password
                cause: str | None = "It is empty"
            except OSError as error:
                cause = error.strerror
            except UnicodeDecodeError:
                cause = "It is not UTF-8 text"
            raise UserError(
                f'Cannot read the password_file of user "{self.username}": {cause}. '
                "Check its path, its rights and that it is saved as UTF-8."
            )
        return None
