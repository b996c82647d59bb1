"""Every setting of `fit`, read strictly from TOML."""

import tomllib
from collections.abc import Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from eccr.errors import ConfigError
from eccr.inputs.settings import InputSettings
from eccr.settings import BehaviourSettings, Settings


class KindSettings(Settings):
    infer: bool = Field(
        default=True, description="Infer kinds from titles and categories; else only product types count."
    )
    products: dict[str, str] = Field(default={}, description="The kind of single products, by item id.")
    types: dict[str, str] = Field(
        default={}, description="The kind of whole product types; give two the same to merge them."
    )
    not_products: list[str] = Field(default=[], description="Ids of fees and services that were taken for products.")
    real_products: list[str] = Field(default=[], description="Ids of products that were taken for fees or services.")


class FitSettings(Settings):
    infer: bool = Field(default=True, description="Read device models from titles, options and descriptions.")
    columns: list[str] = Field(default=[], description="More attribute columns whose values two products must share.")
    ignore: list[str] = Field(default=[], description="Models and columns that say nothing about fit.")
    aliases: dict[str, str] = Field(default={}, description="Other names of a model, each mapped to its usual name.")
    universal: list[str] = Field(default=[], description="Item ids, kinds and product types that fit anything.")
    products: dict[str, list[str]] = Field(default={}, description="The models that single products fit, by item id.")


class MatchSettings(Settings):
    infer: bool = Field(default=True, description="Mine brands, colours, patterns and ranges from titles.")
    important: dict[str, list[str]] = Field(
        default={}, description="The attributes that count, by product type or kind."
    )
    ignore: list[str] = Field(default=[], description="Attributes and values that are never a match.")


class ListSettings(Settings):
    depth: int = Field(default=50, ge=1, le=100, description="How many recommendations are kept for each product.")
    min_confidence: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="The least chance that a shopper finds a pair sensible, for it to be shown.",
    )
    variety: float = Field(
        default=0.8, ge=0, lt=1, description="How much each repeat of a kind lowers a claim to the first places."
    )


class ReasonSettings(Settings):
    language: str | None = Field(
        default=None,
        pattern=r"^[a-z]{2,3}$",
        description="The language of reasons, such as de. By default, the catalog's.",
    )


class Config(Settings):
    seed: int = Field(default=0, ge=0, lt=2**31)
    inputs: InputSettings = InputSettings()
    behaviour: BehaviourSettings = BehaviourSettings()
    kinds: KindSettings = KindSettings()
    fit: FitSettings = FitSettings()
    matches: MatchSettings = MatchSettings()
    lists: ListSettings = ListSettings()
    reasons: ReasonSettings = ReasonSettings()

    @property
    def named_columns(self) -> list[str]:
        """The attributes that the merchant made public by naming them."""
        return [*self.inputs.public_columns, *self.fit.columns, *chain(*self.matches.important.values())]


ConfigSource = Config | Mapping[str, Any] | str | PathLike[str] | None


def read_config(source: ConfigSource) -> Config:
    """The config from a TOML file, a mapping of the same shape, or the defaults."""
    if isinstance(source, Config):
        return source
    name = "config" if source is None or isinstance(source, Mapping) else str(source)
    try:
        if source is not None and not isinstance(source, Mapping):
            source = tomllib.loads(Path(source).read_text("utf-8-sig"))
        return Config.model_validate(dict(source or {}), strict=True)
    except OSError as error:
        raise ConfigError(f"{name}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ConfigError(f"{name}: not valid UTF-8 TOML: {error}") from error
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("unknown setting" if fault["type"] == "extra_forbidden" else fault["msg"].lower())
            for fault in error.errors()
        )
        raise ConfigError(f"{name}: {'; '.join(faults)}") from error
