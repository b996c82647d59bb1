"""The explanations to learn from (section 4.2): evidence sentences, or a few-shot instruct model's."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from eccr.errors import ConfigError
from eccr.language_model.runtime import accelerator, mixed_precision, pretrained, pretrained_model, quietly
from eccr.language_model.settings import TeacherSettings
from eccr.language_model.tasks import PROMPTS
from eccr.progress import stage

Chat = list[dict[str, str]]
MOST_WORDS = 50
_MOST_TOKENS, _AT_ONCE, _RETRIES = 80, 4, 5
_KEY = "ECCR_TEACHER_KEY"  # not OPENAI_API_KEY, which must never go to another address


def at_most_fifty_words(text: str) -> str:
    return " ".join(text.split()[:MOST_WORDS])


def _chat(item: str, other: str) -> Chat:
    prompt = PROMPTS["teacher"]
    chat = [{"role": "system", "content": prompt["instruction"]}]
    for example in prompt["examples"]:
        chat.append({"role": "user", "content": prompt["question"].format(**example)})
        chat.append({"role": "assistant", "content": example["answer"]})
    return [*chat, {"role": "user", "content": prompt["question"].format(item=item, others=other)}]


def _ask_endpoint(url: str, model: str, chats: list[Chat]) -> Iterator[str]:
    import openai

    client = openai.OpenAI(base_url=url, api_key=os.environ.get(_KEY) or "none", max_retries=_RETRIES, timeout=120)

    def ask(chat: Any) -> str:
        try:
            reply = client.chat.completions.create(model=model, messages=chat, temperature=0, max_tokens=_MOST_TOKENS)
            return reply.choices[0].message.content or ""
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise openai.OpenAIError("its reply is no chat completion") from error

    try:
        with client, ThreadPoolExecutor(_AT_ONCE) as pool:
            yield from pool.map(ask, chats)
    except openai.OpenAIError as error:
        # A refusal's text can quote the key.
        cause = f"HTTP status {error.status_code}" if isinstance(error, openai.APIStatusError) else str(error)
        raise ConfigError(
            f"{url}: the teacher {model} failed ({cause}). Check the address, the name and {_KEY}. "
            "Its answers so far are kept."
        ) from error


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

    def _cached(self) -> dict[str, str]:
        answers: dict[str, str] = {}
        for line in self.cache.read_bytes().splitlines() if self.cache.exists() else ():
            with suppress(ValueError):  # a kill can leave half a line
                answers.update(json.loads(line))
        return answers

    def explain(self, rows: pl.DataFrame, titles: pl.Series) -> list[str]:
        """A sentence for each row's `item` and `other`. A model is told their titles and nothing else."""
        model, url = self.settings.model, self.settings.url
        if model is None:
            return rows["reason"].cast(pl.String).fill_null("").to_list()
        chats = [_chat(*pair) for pair in zip(titles[rows["item"]], titles[rows["other"]], strict=True)]
        keys = [hashlib.sha256(json.dumps([model, chat]).encode()).hexdigest() for chat in chats]
        answers = self._cached()
        missing = {key: chat for key, chat in zip(keys, chats, strict=True) if key not in answers}
        if missing and self.asks:
            cached = sum(key in answers for key in keys)
            self.announce(
                f"Making {len(missing):,} calls to {model} {f'at {url}' if url else 'here'} ({cached:,} cached)."
            )
            asked = list(missing.values())
            replies = _ask_endpoint(url, model, asked) if url else _ask_locally(model, asked)
            with stage("Asking the teacher", len(missing)) as advance, self.cache.open("a", encoding="utf-8") as cache:
                for key, reply in zip(missing, replies, strict=True):
                    answers[key] = at_most_fifty_words(reply)
                    print(f"\n{json.dumps({key: answers[key]})}", end="", file=cache, flush=True)
                    advance(1)
        return [answers.get(key, "") for key in keys]
