import json
import shutil
from pathlib import Path

import pytest
from teaching.school import answer, answer_file, catalog
from typer.testing import CliRunner

import eccr
import eccr.cli.teach
from eccr.cli.app import app
from eccr.errors import ConfigError, InputError
from eccr.store.shops import stored_knowledge
from eccr.store.versions import open_version


@pytest.fixture
def files(tmp_path):
    return tmp_path / "questions.jsonl", tmp_path / "answers.jsonl"


def command(folder, *options):
    result = CliRunner().invoke(app, ["teach", "--model", *map(str, (folder, *options))], catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def test_four_rounds_of_files_teach_a_shop_even_with_a_fit_between(folder, files):
    questions, answers = files
    rounds, said = [], ""
    command(folder, "--questions", questions, "--teacher", "some-model")
    while "Done" not in said:
        first = questions.read_bytes()
        assert "Next: have them answered" in command(folder, "--questions", questions)
        assert questions.read_bytes() == first and b"order-" not in first and b"vorpel-" not in first
        asked = answer_file(questions, answers)
        assert {(line["url"], line["body"]["model"]) for line in asked} == {("/v1/chat/completions", "some-model")}
        rounds.append([line["custom_id"].partition("-")[0] for line in asked])
        if len(rounds) == 2:
            eccr.fit(catalog().head(29), model=folder, allow_shrink=True)
        said = command(folder, "--answers", answers, "--questions", questions)
    assert rounds == [["exam", "exam", "kinds"], ["products"], ["relations"], ["pairs"]]
    assert stored_knowledge(open_version(folder)).products["kind"].count() >= 29
    assert questions.read_bytes() == b""
    assert "nothing to ask" in command(folder, "--answers", answers)


def test_rejected_replies_are_named_and_can_be_mended(folder, files):
    questions, answers = files
    eccr.teach(folder, questions=questions)
    asked = answer_file(questions, answers, lambda body: answer(body) | {"language": None})
    key = asked[-1]["custom_id"]
    with answers.open("a") as file:
        file.write('\n{"custom_id": "other", "response": null, "error": {}}\n{"half a li')
    for _ in range(3):
        with pytest.raises(InputError, match=f"(?s)line 6 is not.*'other'.*{key} is not the JSON.*language.*Mend them"):
            eccr.teach(folder, answers=answers)
    eccr.teach(folder, questions=questions)
    (again,) = answer_file(questions, answers)
    assert again["custom_id"] == key and "an earlier reply was rejected" in json.dumps(again)
    answers.write_bytes(answers.read_text().replace("\n", "\r\n").encode("utf-16"))
    said = []
    assert not eccr.teach(folder, answers=answers, announce=said.append).done
    assert "Accepted 1 new reply" in said[0] and "(products: 1) with --questions" in said[1]


def test_nothing_is_kept_from_a_teacher_that_fails_the_exam(folder, files):
    questions, answers = files
    eccr.teach(folder, questions=questions)
    first = questions.read_bytes()
    answer_file(questions, answers, lambda body: answer(body) if "Vorpel" in str(body) else {"kinds": []})
    with pytest.raises(ConfigError, match="failed the exam"):
        eccr.teach(folder, answers=answers)
    eccr.teach(folder, questions=questions)
    assert questions.read_bytes() == first


def test_mistaken_files_and_options_get_a_clear_error(folder, files):
    questions, answers = files
    eccr.teach(folder, questions=questions)
    answers.touch()
    for options, message in [
        ({"answers": questions}, "line 1 is a question"),
        ({"answers": answers}, "is empty"),
        ({"answers": folder / "none.jsonl"}, "no such file"),
        ({"answers": answers, "questions": answers}, "is an input"),
        ({"questions": folder / "eccr-model.json"}, "must end in .jsonl"),
        ({}, "give either"),
        ({"url": "http://127.0.0.1:1/v1"}, "name of its model"),
        ({"teacher": "any", "url": "http://name:secret@127.0.0.1:1/v1"}, "url: string should match"),
        ({"questions": questions, "budget": 0}, "budget"),
    ]:
        with pytest.raises(eccr.EccrError, match=message):
            eccr.teach(folder, **options)


def test_a_model_of_the_first_release_can_be_taught(tmp_path, files):
    questions, answers = files
    folder = shutil.copytree(Path(__file__).parents[1] / "released/format-1", tmp_path / "old")
    result = eccr.teach(folder, questions=questions)
    while not result.done:
        answer_file(questions, answers, lambda body: json.dumps(answer(body)).replace("unknown", "gadget"))
        result = eccr.teach(folder, questions=questions, answers=answers)
    assert result.model.product("case-20").kind == "gadget"
