"""A request to the teacher with the check of its reply, and what all replies are made of."""

import hashlib
import json
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from eccr.inputs.wording import examples
from eccr.teaching.client import BadReplyError, Request

PROMPTS = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text("utf-8"))
SLIPS = 0.05  # the share of a long reply that may be missing or wrong; asking again would cost more than it mends
_LONGEST_NAME = 60


def _strict(schema: dict[str, Any]) -> None:
    """Structured output wants every field required and no others. A reply that is read needs neither."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        part.pop("default", None)


class Shape(BaseModel):
    """The base of every reply's JSON."""

    model_config = ConfigDict(json_schema_extra=_strict, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Question:
    topic: str
    instruction: str
    text: str  # all that comes from the shop
    shape: type[Shape]
    table: Callable[[Any], pl.DataFrame]  # what a reply of that shape says; raises BadReplyError

    def request(self, model: str) -> Request:
        messages = {"system": f"{PROMPTS['role']}\n{self.instruction}", "user": self.text}
        schema = {"name": self.topic, "strict": True, "schema": self.shape.model_json_schema()}
        return {
            "model": model,
            "messages": [{"role": role, "content": content} for role, content in messages.items()],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }

    def key(self, model: str) -> str:
        """Equal only for the same question to the same teacher, so a stale reply is never taken for a new one's."""
        digest = hashlib.sha256(json.dumps([model, self.instruction, self.text]).encode()).hexdigest()
        return f"{self.topic}-{digest[:10]}"

    def read(self, reply: str) -> pl.DataFrame:
        try:  # from brace to brace, as models without structured output add fences and greetings
            parsed = self.shape.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
        except ValidationError as error:
            fault = error.errors()[0]
            place = f" at {'.'.join(map(str, fault['loc']))}" if fault["loc"] else ""
            raise BadReplyError(f"is not the JSON that was asked for ({fault['msg']}{place})") from error
        return self.table(parsed)


def instruction(topic: str, **parts: str) -> str:
    return str(PROMPTS[topic].format(**PROMPTS | parts))


def name_of(text: str) -> str:
    """One spelling for a kind, set or value, with nothing that could be markup or a separator."""
    words = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    kept = (letter if letter in ".,/&+'-" or unicodedata.category(letter)[0] in "LMN" else " " for letter in words)
    return " ".join("".join(kept).split())[:_LONGEST_NAME].strip()


def dimension_of(text: str) -> str:
    return re.sub(r"[ -]", "_", name_of(text))


def fit_of(text: str) -> str:
    """As `dimension:value`, or empty if either is missing."""
    dimension, _, value = text.partition(":")
    return f"{dimension_of(dimension)}:{name_of(value)}" if dimension_of(dimension) and name_of(value) else ""


def numbers_in(text: str, size: int) -> list[int]:
    """The rows, from 0, that a text such as "1-4 9" names among `size` numbered lines."""
    rows: list[int] = []
    for part in re.sub(r" ?[-–] ?", "-", " ".join(text.replace(",", " ").split())).split():
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= size:
            raise BadReplyError(f"has {examples([part])} where a number or range from 1 to {size} belongs")
        rows += range(int(found[1]) - 1, int(found[2] or found[1]))
    return rows


def one_each(groups: Iterable[tuple[str, str]], size: int) -> list[str | None]:
    """Each line's label, from labels with their numbers. A few lines may have none or several, and get None."""
    given = {(row, label) for label, numbers in groups if label for row in numbers_in(numbers, size)}
    times, labels = Counter(row for row, _ in given), dict(given)
    slips = [f"{row + 1} ({'repeated' if times[row] else 'missing'})" for row in range(size) if times[row] != 1]
    if len(slips) > SLIPS * size:
        raise BadReplyError(f"must give each number once, but {len(slips)} of {size} are not: {', '.join(slips[:12])}")
    return [labels[row] if times[row] == 1 else None for row in range(size)]
