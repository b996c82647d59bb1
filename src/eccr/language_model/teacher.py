"""The explanations to learn from (section 4.2): evidence sentences, or a few-shot instruct model's."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from eccr.errors import ConfigError
from eccr.language_model.runtime import accelerator, mixed_precision, pretrained, pretrained_model, quietly
from eccr.language_model.settings import TeacherSettings
from eccr.language_model.tasks import PROMPTS
from eccr.progress import stage
from eccr.teaching.client import Client, without_thoughts
from eccr.teaching.journal import Journal

Chat = list[dict[str, str]]
MOST_WORDS = 50
_MOST_TOKENS, _AT_ONCE = 80, 4  # of a model that runs in the process
_MOST_FIRST_FAILURES = 12  # more than a few refused pairs would explain


def at_most_fifty_words(text: str) -> str:
    return " ".join(text.split()[:MOST_WORDS])


def _chat(item: str, other: str) -> Chat:
    prompt = PROMPTS["teacher"]
    chat = [{"role": "system", "content": prompt["instruction"]}]
    for example in prompt["examples"]:
        chat.append({"role": "user", "content": prompt["question"].format(**example)})
        chat.append({"role": "assistant", "content": example["answer"]})
    return [*chat, {"role": "user", "content": prompt["question"].format(item=item, others=other)}]


def _ask_endpoint(url: str, model: str, chats: dict[str, Chat], proven: bool) -> Iterator[tuple[str, str]]:
    """A pair that gets no usable reply has an empty text, unless the teacher has never given one."""
    client = Client(url, model)
    replies = client.ask({key: {"model": model, "messages": chat} for key, chat in chats.items()})
    for number, (key, reply) in enumerate(replies, 1):
        proven |= isinstance(reply, str)
        if not proven and number == min(len(chats), _MOST_FIRST_FAILURES):
            raise client.failure(f"its reply {reply}")
        yield key, reply if isinstance(reply, str) else ""


def _ask_locally(name: str, chats: list[Chat]) -> Iterator[str]:
    tokenizer, device = pretrained(AutoTokenizer, name, padding_side="left"), accelerator().device
    if not tokenizer.chat_template:
        raise ConfigError(f"{name}: a teacher must be an instruct model, and this one has no chat template.")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = pretrained_model(AutoModelForCausalLM, name).to(device)
    for start in range(0, len(chats), _AT_ONCE):
        read = tokenizer.apply_chat_template(
            chats[start : start + _AT_ONCE], add_generation_prompt=True, padding=True, return_tensors="pt"
        ).to(device)
        with quietly(), torch.no_grad(), mixed_precision(device):
            written = model.generate(**read, do_sample=False, max_new_tokens=_MOST_TOKENS)
        yield from tokenizer.batch_decode(written[:, read["input_ids"].shape[1] :], skip_special_tokens=True)


@dataclass(frozen=True)
class Teacher:
    settings: TeacherSettings
    cache: Path  # JSON Lines; each answer is added as it arrives
    announce: Callable[[str], None] = lambda line: None
    asks: bool = True  # if not, what the cache lacks is an empty text

    @property
    def name(self) -> str:
        return self.settings.model or "the evidence sentence"

    def explain(self, rows: pl.DataFrame, titles: pl.Series) -> list[str]:
        """A sentence for each row's `item` and `other`. A model is told their titles and nothing else."""
        model, url = self.settings.model, self.settings.url
        if model is None:
            return rows["reason"].cast(pl.String).fill_null("").to_list()
        chats = [_chat(*pair) for pair in zip(titles[rows["item"]], titles[rows["other"]], strict=True)]
        keys = [hashlib.sha256(json.dumps([model, chat]).encode()).hexdigest() for chat in chats]
        journal = Journal(self.cache)
        # Earlier releases kept empty and unfinished replies too.
        answers = {key: text for key, text in journal.texts.items() if text and text == without_thoughts(text)}
        missing = {key: chat for key, chat in zip(keys, chats, strict=True) if key not in answers}
        if missing and self.asks:
            cached = sum(key in answers for key in keys)
            self.announce(
                f"Making {len(missing):,} calls to {model} {f'at {url}' if url else 'here'} ({cached:,} cached)."
            )
            replies = (
                _ask_endpoint(url, model, missing, proven=bool(cached))
                if url
                else zip(missing, map(without_thoughts, _ask_locally(model, list(missing.values()))), strict=True)
            )
            with stage("Asking the teacher", len(missing)) as advance:
                for key, reply in replies:
                    if reply:
                        answers[key] = at_most_fifty_words(reply)
                        journal.add(key, answers[key])
                    advance(1)
        return [answers.get(key, "") for key in keys]
