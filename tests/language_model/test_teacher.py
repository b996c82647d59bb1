import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

import eccr
from eccr.errors import ConfigError
from eccr.language_model.experiments import train_on
from eccr.language_model.settings import TeacherSettings, TrainSettings
from eccr.language_model.teacher import Teacher

TITLES = pl.Series(["Kettle {item}", "Mug", "Teapot", "Tray"])
PAIRS = pl.DataFrame({"item": [0, 0, 0, 0], "other": [1, 2, 3, 1]})


class Endpoint(BaseHTTPRequestHandler):
    """Answers with the first line of the question, or with the status that `server.status` gives for it."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"key": self.headers["Authorization"]})
        line = request["messages"][-1]["content"].splitlines()[0]
        self.send_response(self.server.status(line))
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(
            self.server.body or json.dumps({"choices": [{"message": {"content": line + " on" * 60}}]}).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.status, server.body = [], lambda line: 200, None
        server.settings = TeacherSettings(model="any", url=f"http://127.0.0.1:{server.server_port}/v1", calls=7)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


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
    assert "another-service" not in request["key"]


def test_a_busy_server_is_asked_again(server, tmp_path):
    statuses = iter([429, 503, 200])
    server.status = lambda line: next(statuses)
    assert Teacher(server.settings, tmp_path / "cache").explain(PAIRS.head(1), TITLES)[0].startswith("Recommend: Mug")


def test_a_failed_run_resumes_without_repeating_calls(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ECCR_TEACHER_KEY", "synthetic-key")
    teacher, server.status = Teacher(server.settings, tmp_path / "cache"), lambda line: 401 if "Tray" in line else 200
    with pytest.raises(ConfigError, match="HTTP status 401"):
        teacher.explain(PAIRS, TITLES)
    with teacher.cache.open("a") as cache:
        cache.write('\n{"half a li')
    server.requests, server.status = [], lambda line: 200
    assert teacher.explain(PAIRS, TITLES) == teacher.explain(PAIRS, TITLES)
    assert [request["key"] for request in server.requests] == ["Bearer synthetic-key"]


@pytest.mark.parametrize("body", [b"<html>A web page</html>", b"{}", b'{"choices": [{}]}'])
def test_another_kind_of_server_gets_a_clear_error(server, tmp_path, body):
    server.body = body
    with pytest.raises(ConfigError, match="the teacher any failed"):
        Teacher(server.settings, tmp_path / "cache").explain(PAIRS, TITLES)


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
