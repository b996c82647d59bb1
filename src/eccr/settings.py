"""The base of every section of the config, and the section that the engines read."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from eccr.errors import ConfigError


class Settings(BaseModel):
    """Refuses unknown keys, so that a misspelt setting is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


_Section = TypeVar("_Section", bound=Settings)


def validated(section: type[_Section], given: Mapping[str, object], command: str) -> _Section:
    """A command's options, or an error that names each wrong one and repeats no value."""
    try:
        return section.model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors())
        raise ConfigError(f"{command}: {'; '.join(fault.removeprefix(': ') for fault in faults)}") from error


class BehaviourSettings(Settings):
    largest_order: int = Field(
        default=500, ge=2, description="Orders and sessions with more products than this are left out."
    )
    memory_limit: str = Field(
        default="1GB", pattern=r"^\d+(\.\d+)? ?[KMGT]i?B$", description="DuckDB spills beyond this."
    )
    spark_master: str = Field(
        default="local[*]", description="Where `--engine spark` runs, unless a session is active."
    )
