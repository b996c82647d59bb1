"""A shop in an invented language, which only a teacher can understand, and a scripted teacher that does."""

import json
import re
import threading
import tomllib
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

import polars as pl

EXAM = tomllib.loads(files("eccr.teaching").joinpath("exam.toml").read_text("utf-8"))
KINDS = {
    "Vorpel": "hose",
    "Quindle": "nozzle",
    "Brastow": "reel",
    "Mulgrin": "brewer",
    "Tessock": "sieve",
    "Plonket": "warmer",
}
GOES_WITH = {"hose": ["nozzle", "reel"], "nozzle": ["hose"], "brewer": ["sieve", "warmer"], "sieve": ["brewer"]}
GOES_WITH |= {kind: [other] for kind, other in EXAM["groups"]}


def catalog(each=6, words=tuple(KINDS)[:5]):
    rows = [
        {"item_id": f"{word.lower()}-{n}", "title": f"{word} Zo{chr(97 + n % 26)}{n} {(13, 19)[n % 2]} mm"}
        for word in words
        for n in range(each)
    ]
    return pl.DataFrame(rows)


def numbered(text):
    return re.findall(r"^(\d+) (.*)$", text, re.MULTILINE)


def label(line):
    if known := [product for product in EXAM["products"] if product["title"] == line]:
        return known[0]
    kind = KINDS.get(line.split()[0], "unknown")
    return {"kind": kind, "fits": f"Hose mm: {19 if '19 mm' in line else 13}" if kind in ("hose", "nozzle") else None}


def answer(body):
    """The right reply to a request, as an object."""
    text = body["messages"][-1]["content"]
    if text.startswith("The shop's kinds"):
        groups = {column: defaultdict(list) for column in ("kind", "fits", "restricted")}
        for number, line in numbered(text):
            for column, found in groups.items():
                found[label(line).get(column)].append(number)
        kinds, fits, restricted = (
            [{"name": name, "numbers": " ".join(numbers)} for name, numbers in found.items() if name]
            for found in groups.values()
        )
        return {"kinds": kinds, "fits": fits, "sets": [], "restricted": restricted}
    if text.startswith("Kinds that you are asked about"):
        asked = re.findall(r"^(.+?) \(\d+\)", text, re.MULTILINE)
        listed = {*asked, *text.partition("go with them too: ")[2].split("; ")}
        entries = [
            {
                "name": kind,
                "why": f"Does what a {kind} does.",
                "goes_with": [other for other in GOES_WITH.get(kind, ()) if other in listed],
                "shown_under": [other for other in listed if kind in GOES_WITH.get(other, ())],
            }
            for kind in asked
        ]
        return {"kinds": entries, "whys": [], "any_fit": []}
    if text.startswith("kinds: "):
        return {"kinds": [], "fits": [], "sets": []}
    if "A | B" in body["messages"][0]["content"]:
        return {"both": "", "only_b_under_a": f"1-{len(numbered(text))}", "only_a_under_b": "", "neither": ""}
    return {"language": "Vorpish", "kinds": [label(line)["kind"] for _, line in numbered(text)], "dimensions": []}


def completion(reply, ending="stop"):
    content = json.dumps(reply) if isinstance(reply, dict) else reply
    return {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": ending}]}


def answer_file(questions, out, teacher=answer):
    asked = [json.loads(line) for line in questions.read_text("utf-8").splitlines()]
    lines = [
        {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": completion(teacher(line["body"]))}}
        for line in reversed(asked)
    ]
    out.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return asked


class _Endpoint(BaseHTTPRequestHandler):
    """`server.respond` gives a request's status, bytes or JSON. With None, the connection breaks in the reply."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(dict(self.headers))
        reply = self.server.respond(body)
        status, reply = reply if isinstance(reply, tuple) else (reply, {}) if isinstance(reply, int) else (200, reply)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content) + 100 * (reply is None)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def endpoint(respond):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Endpoint) as server:
        server.requests, server.headers, server.respond = [], [], respond
        server.url, server.handle_error = f"http://127.0.0.1:{server.server_port}/v1", lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
