import json

import polars as pl
import pytest
from teaching.school import completion, endpoint

import eccr
from eccr.errors import ConfigError
from eccr.language_model.experiments import train_on
from eccr.language_model.settings import TeacherSettings, TrainSettings
from eccr.language_model.teacher import Teacher

TITLES = pl.Series(["Kettle {item}", "Mug", "Teapot", "Tray"])
PAIRS = pl.DataFrame({"item": [0, 0, 0, 0], "other": [1, 2, 3, 1]})


def first_line(request):
    return request["messages"][-1]["content"].splitlines()[0]


def echo(request):
    return completion(first_line(request) + " on" * 60)


@pytest.fixture
def server():
    with endpoint(echo) as server:
        server.settings = TeacherSettings(model="any", url=server.url, calls=7)
        yield server


def test_two_examples_then_the_titles_and_calls_are_counted_first(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-another-service")
    said = []
    teacher = Teacher(server.settings, tmp_path / "cache", lambda line: said.append((line, len(server.requests))))
    texts = teacher.explain(PAIRS, TITLES)
    assert [text.split()[1] for text in texts] == ["Mug", "Teapot", "Tray", "Mug"]
    assert {len(text.split()) for text in texts} == {50}
    assert said == [(f"Making 3 calls to any at {server.settings.url} (0 cached).", 0)]
    request = server.requests[0]
    assert [turn["role"] for turn in request["messages"]] == ["system", *["user", "assistant"] * 2, "user"]
    assert "Kettle {item}" in request["messages"][-1]["content"]
    assert set(request) == {"model", "messages"} and "another-service" not in str(server.headers)


def test_a_busy_server_is_asked_again(server, tmp_path):
    statuses = iter([429, 503])
    server.respond = lambda request: next(statuses, echo(request))
    assert Teacher(server.settings, tmp_path / "cache").explain(PAIRS.head(1), TITLES)[0].startswith("Recommend: Mug")


def test_a_failed_run_resumes_without_repeating_calls(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ECCR_TEACHER_KEY", "synthetic-key")
    teacher = Teacher(server.settings, tmp_path / "cache")
    server.respond = lambda request: 401 if "Tray" in first_line(request) else echo(request)
    with pytest.raises(ConfigError, match="HTTP status 401"):
        teacher.explain(PAIRS, TITLES)
    with teacher.cache.open("a") as cache:
        cache.write('\n{"half a li')
    server.headers, server.respond = [], echo
    assert teacher.explain(PAIRS, TITLES) == teacher.explain(PAIRS, TITLES)
    assert [headers["Authorization"] for headers in server.headers] == ["Bearer synthetic-key"]


@pytest.mark.parametrize("body", [b"<html>A web page</html>", b"{}", b'{"choices": [{}]}'])
def test_another_kind_of_server_gets_a_clear_error(server, tmp_path, body):
    server.respond = lambda request: body
    with pytest.raises(ConfigError, match="the teacher any failed"):
        Teacher(server.settings, tmp_path / "cache").explain(PAIRS, TITLES)


@pytest.mark.parametrize("bad", [400, completion(""), completion("<think>Hm"), completion("Half a", "length")])
def test_an_unusable_reply_is_not_kept_and_stops_no_run(server, tmp_path, bad):
    teacher = Teacher(server.settings, tmp_path / "cache")
    server.respond = lambda request: bad if "Tray" in first_line(request) else echo(request)
    for _ in range(2):
        assert list(map(bool, teacher.explain(PAIRS, TITLES))) == [True, True, False, True]
    server.respond = lambda request: completion([{"type": "text", "text": "<think>Hm</think> Carries it."}])
    assert teacher.explain(PAIRS, TITLES)[2] == "Carries it."


def test_unusable_replies_in_an_older_cache_are_asked_again(server, tmp_path):
    teacher = Teacher(server.settings, tmp_path / "cache")
    texts = teacher.explain(PAIRS, TITLES)
    keys = [key for line in teacher.cache.read_text().split("\n")[1:] for key in json.loads(line)]
    teacher.cache.write_text(json.dumps(dict(zip(keys, ["", "<think>Hm", ""], strict=True))))
    assert teacher.explain(PAIRS, TITLES) == texts


def test_training_keeps_to_the_number_of_calls(server, datasets, tiny):
    predictor = train_on(datasets, TrainSettings(backbone=tiny["t5"], steps=4, teacher=server.settings))
    assert (len(server.requests), predictor.teacher, predictor.samples["explanation"]) == (7, "any", 7)


def test_a_stored_model_is_scored_without_calling_its_teacher(server, folder, tiny):
    model = eccr.train(folder, backbone=tiny["t5"], steps=4, patience=0.001, teacher=server.settings)
    assert any(line.startswith("Reasons for best sellers") for line in model.version.json("training")["account"])
    server.requests, cache = [], (folder / "teacher-cache.jsonl").read_bytes()
    assert eccr.evaluate(model, "paper", queries=50)["eccr-lm"]["test"]["explanations"] > 0
    assert (server.requests, (folder / "teacher-cache.jsonl").read_bytes()) == ([], cache)


def test_a_local_instruct_model_answers_once(tiny, tmp_path):
    said = []
    teacher = Teacher(TeacherSettings(model=tiny["llama"]), tmp_path / "cache", said.append)
    texts = teacher.explain(PAIRS, TITLES)
    assert all(texts) and teacher.explain(PAIRS, TITLES) == texts
    assert len(said) == 1
