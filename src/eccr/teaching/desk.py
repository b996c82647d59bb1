"""The replies of an unfinished lesson, and which questions are still open."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from eccr.errors import ConfigError
from eccr.teaching import exam
from eccr.teaching.client import BadReplyError, Request, tokens_in
from eccr.teaching.journal import Journal
from eccr.teaching.questions import Question

_TRIES = 2
# A question that fails twice is halved, which gets past a small context and isolates a refused product.
_HALVINGS = 3
_MOST_LOST = 0.2  # the share of a round that may stay unanswered; the student covers that much


class Desk:
    """The rounds are replayed from the start against it, so its two files are all the state that a lesson needs."""

    def __init__(self, folder: Path, teacher: str) -> None:
        self.teacher = teacher
        self.replies, self._failures = Journal(folder / "replies.jsonl"), Journal(folder / "failures.jsonl")
        self.start()

    def start(self) -> None:
        self.asked: dict[str, Question] = {}  # every question met in this replay
        self.open: dict[str, Request] = {}
        self.tokens = 0  # of the questions answered or failed so far, with their accepted replies

    def examine(self) -> None:
        for question in exam.exam():
            if isinstance(cause := self._outcome(question), str):
                raise self.refusal(cause)

    def refusal(self, cause: str) -> ConfigError:
        return self.giving_up(
            f"The teacher {self.teacher} failed the exam, a few questions with known answers: its reply {cause}. "
            "Use a stronger model."
        )

    def giving_up(self, message: str) -> ConfigError:
        self._failures.clear()  # so that the next run tries again
        return ConfigError(f"{message} The model is unchanged.")

    def answers(self, ask: Callable[[pl.DataFrame], Question], rows: pl.DataFrame, per_call: int) -> list[pl.DataFrame]:
        """What has been said of the rows, in even batches. The batches that lack a reply join `open`."""
        tables, lost = [], list[tuple[int, str]]()

        def settle(part: pl.DataFrame, halvings: int) -> None:
            outcome = self._outcome(ask(part))
            if isinstance(outcome, pl.DataFrame):
                tables.append(outcome)
            elif outcome and halvings and len(part) > 1:
                for half in _batches(part, 2):
                    settle(half, halvings - 1)
            elif outcome:
                lost.append((len(part), outcome))

        for batch in _batches(rows, -(-len(rows) // per_call)):
            settle(batch, _HALVINGS)
        if sum(size for size, _ in lost) > _MOST_LOST * len(rows):
            topic = ask(rows.head(1)).topic
            raise self.giving_up(
                f"The teacher {self.teacher} could not answer about {topic}, even in small batches: its reply "
                f"{lost[0][1]}. Run the command again, or use a model that is stronger or has a longer context."
            )
        return tables

    def take(self, key: str, reply: str | BadReplyError, attempt: str) -> str | None:
        """Keep a reply to an `asked` question, or return what is wrong with it. An `attempt` counts only once."""
        try:
            if isinstance(reply, BadReplyError):
                raise reply
            self.asked[key].read(reply)
        except BadReplyError as error:
            self._failures.add(f"{key} {attempt}", str(error))
            return str(error)
        self.replies.add(key, reply)
        return None

    def _outcome(self, question: Question) -> pl.DataFrame | str | None:
        """The reply's table, or why the question is given up, or None while it is open."""
        key, request = question.key(self.teacher), question.request(self.teacher)
        self.asked[key] = question
        causes = [cause for attempt, cause in self._failures.texts.items() if attempt.startswith(key)]
        self.tokens += len(causes) * tokens_in(request)
        if (reply := self.replies.texts.get(key)) is not None:
            self.tokens += tokens_in(request) + tokens_in(reply)
            return question.read(reply)
        if len(causes) >= _TRIES:
            return causes[-1]
        if causes and question.topic != exam.TOPIC:  # the exam's faults would give its answers away
            request["messages"][0]["content"] += f"\nTake care: an earlier reply was rejected, as it {causes[-1]}."
        self.open[key] = request
        return None


def _batches(rows: pl.DataFrame, count: int) -> list[pl.DataFrame]:
    return [rows[len(rows) * part // count : len(rows) * (part + 1) // count] for part in range(count)]
