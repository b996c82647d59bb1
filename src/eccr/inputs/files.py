"""A file's bytes and text, within the limits on what eccr reads."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO

import rs_chardet

from eccr.errors import InputError

LONGEST_CELL = 1_000_000  # characters
LONGEST_LINE = 8_000_000
MOST_COLUMNS = 5_000
DEEPEST_NESTING = 32
# Real exports expand 5 to 50 times. Below `SMALL` bytes, any ratio is harmless.
LARGEST_EXPANSION = 200
SMALL = 64 << 20
BLOCK = 1 << 20
PARQUET, WORKBOOKS = b"PAR1", (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # how such files start
# The web's names for these mean Windows' larger code pages, which Python calls otherwise.
_CODECS = {"windows-874": "cp874", "Shift_JIS": "cp932", "EUC-KR": "cp949", "GBK": "gb18030"}
# A pound sign outside a word is no evidence of a language, but the detector takes it for a Polish letter.
_POUND = re.compile(rb"(?<![\x80-\xff])\xa3(?![A-Za-z\x80-\xff])")
_LONG_WORD = re.compile(rb"[A-Za-z\x80-\xff]{4,}")
_LANGUAGES = Path(__file__).parents[1] / "knowledge" / "data" / "languages"  # as plain text, for their spelling
_CODE_PAGES = ("cp1252", "cp1250", "cp1254", "cp1251")  # in which Windows saves those languages
_LEAST_KNOWN = 0.1  # of a file's words with accents; fewer may be another language's by chance


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL, LARGEST_EXPANSION * packed):
        raise InputError(f"{path}: expands more than {LARGEST_EXPANSION} times. If it is real data, unpack it first.")


def check_cell(name: str, length: int) -> None:
    if length > LONGEST_CELL:
        raise InputError(f"{name}: has a cell of more than {LONGEST_CELL:,} characters.")


class _Gunzip(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._path, self._packed = path, path.open("rb")
        self._unpacked = gzip.GzipFile(fileobj=self._packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size = self._unpacked.readinto(buffer)
        check_expansion(self._path, self._packed.tell(), self._unpacked.tell())
        return size

    def close(self) -> None:
        self._packed.close()
        super().close()


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    """The file's content, unpacked if it is gzipped."""
    return io.BufferedReader(_Gunzip(path), BLOCK) if is_gzip(path) else path.open("rb")


def is_text(path: Path) -> bool:
    with open_bytes(path) as file:
        return file.read(4) not in (PARQUET, *WORKBOOKS)


def find_encoding(path: Path) -> str:
    """A guess from the first block that is not plain ASCII, however late in the file that comes."""
    with open_bytes(path) as file:
        sample = next((block for block in iter(lambda: file.read(BLOCK), b"") if not block.isascii()), b"")
        sample += file.readline(BLOCK)  # so as not to end inside a character
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # the detector is for files that do not say
        return "utf-16"
    with suppress(UnicodeError):  # the detector would say the same, but slowly
        sample.decode()
        return "utf-8"
    name: str = rs_chardet.detect_rs_enc_name(_POUND.sub("€".encode("cp1252"), sample))
    guess = codecs.lookup(_CODECS.get(name, name)).name
    return guess if guess == "utf-8" else _best_spelt(sample, guess)


def _best_spelt(sample: bytes, guess: str) -> str:
    """Firefox's detector weighs pairs of letters, so it can read Portuguese "colchão" as "colchăo". Words tell."""
    words = {word for word in _LONG_WORD.findall(sample) if not word.isascii()}
    known = {
        encoding: sum(word.decode(encoding, "replace").lower() in _shop_words() for word in words)
        for encoding in (guess, *_CODE_PAGES)
    }
    best = max(known, key=known.__getitem__)
    return best if known[best] >= _LEAST_KNOWN * len(words) else guess


@cache
def _shop_words() -> frozenset[str]:
    text = " ".join(path.read_text("utf-8") for path in _LANGUAGES.glob("*.txt"))
    return frozenset(re.findall(r"\w+", " ".join(word for word in set(text.split()) if not word.isascii()).lower()))


def text_pieces(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    """The file's lines, or parts of overlong ones. Files joined end to end have a byte-order mark on any line."""
    with io.TextIOWrapper(open_bytes(path), encoding, errors) as file:
        while line := file.readline(LONGEST_LINE):
            yield line.removeprefix("\ufeff")


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    for line in text_pieces(path, encoding):
        if len(line) >= LONGEST_LINE - 1:
            raise InputError(f"{path}: has a line of more than {LONGEST_LINE:,} characters.")
        yield line


def first_text(path: Path, encoding: str) -> str:
    """Enough of a file's start to tell its format by."""
    return "".join(islice(filter(None, map(str.strip, text_pieces(path, encoding, "ignore"))), 2))
