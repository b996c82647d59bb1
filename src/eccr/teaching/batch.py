"""Questions and replies as files, in OpenAI's batch format."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from eccr.errors import InputError
from eccr.exports import replacing
from eccr.inputs.files import find_encoding, text_lines
from eccr.teaching.client import BadReplyError, Request, text_of

REPLY_LINE = (
    '{"custom_id": "...", "response": {"status_code": 200, "body": {"choices": [{"message": {"content": "..."}}]}}}'
)


class Reply(NamedTuple):
    key: str
    text: str | BadReplyError
    attempt: str  # the same for the same line, so that reading a file twice is no second failure


def write_questions(requests: Mapping[str, Request], out: Path) -> None:
    with replacing(out) as aside, aside.open("w", encoding="utf-8", newline="\n") as file:
        for key, body in requests.items():
            line = {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}
            print(json.dumps(line, ensure_ascii=False), file=file)


def _text(response: Any) -> str | BadReplyError:
    if not isinstance(response, dict):
        return BadReplyError("is an error of the batch service")
    if isinstance(status := response.get("status_code"), int) and status != 200:
        return BadReplyError(f"has HTTP status {status}")
    try:
        return text_of(response.get("body"))
    except BadReplyError as error:
        return error


def read_replies(file: Path) -> tuple[list[Reply], list[str]]:
    """The replies, and what is wrong with each line that holds none."""
    if not file.is_file():
        raise InputError(f"{file}: no such file.")
    replies, faults = [], []
    for number, line in enumerate(text_lines(file, find_encoding(file)), 1):
        try:
            entry = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            faults.append(f"line {number} is not one whole JSON object")
            continue
        if isinstance(entry, dict) and "custom_id" in entry and entry.keys() & {"response", "error"}:
            attempt = hashlib.sha256(json.dumps(entry).encode()).hexdigest()[:16]
            replies.append(Reply(str(entry["custom_id"]), _text(entry.get("response")), attempt))
        elif line.strip():
            is_request = isinstance(entry, dict) and "method" in entry
            faults.append(f"line {number} {'is a question' if is_request else 'lacks a custom_id or a response'}")
    if not replies:
        cause = f"holds no replies: {faults[0]}" if faults else "is empty"
        raise InputError(f"{file}: {cause}. Each line must be like this:\n  {REPLY_LINE}")
    return replies, faults
