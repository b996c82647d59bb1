"""Derive from WordNet how often each English word means a physical good, and write it with WordNet's licence.

Usage: python scripts/build_goods_table.py [WORDNET_FOLDER]   (Debian's wordnet-base installs the default folder)
"""

import argparse
import gzip
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "src/eccr/knowledge/data"
# How far a sense counts as a good, by lexicographer file: artifact, food, natural object, plant, substance.
GOODNESS = {"06": 1.0, "13": 1.0, "17": 0.3, "20": 0.5, "27": 0.5}
# The digit for each part of speech in a sense key. Satellite adjectives (5) are numbered with the other adjectives.
PARTS = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
# Uses credited to a first sense on top of its tagged count; the nth sense gets 1/n of it. Most words were never
# tagged, and a thing's name is often a rare verb too (to mug, to kettle).
SMOOTHING = {"noun": 1.0, "verb": 0.25, "adj": 1.0, "adv": 1.0}


def records(path: Path) -> Iterator[list[str]]:
    """The fields of each line after the licence, which is indented."""
    return (line.split() for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" "))


def noun_goodness(wordnet: Path) -> dict[str, float]:
    synsets = list(records(wordnet / "data.noun"))
    # "As much as a mug holds" is listed before the mug itself, and is a use of the same thing.
    containerful = next(fields[0] for fields in synsets if fields[4] == "containerful")
    return {fields[0]: 1.0 if containerful in fields else GOODNESS.get(fields[1], 0.0) for fields in synsets}


def shares(wordnet: Path) -> dict[str, float]:
    goodness = noun_goodness(wordnet)
    tagged: Counter[tuple[str, str, int]] = Counter()
    for key, number, count in records(wordnet / "cntlist.rev"):
        word, _, place = key.partition("%")
        tagged[word, PARTS[place[0]], int(number)] += int(count)

    uses: dict[str, float] = {}
    as_good: dict[str, float] = {}
    for part, smoothing in SMOOTHING.items():
        for word, _, senses, *rest in records(wordnet / f"index.{part}"):
            if not word.isalpha():
                continue
            for sense, synset in enumerate(rest[-int(senses) :], start=1):
                weight = tagged[word, part, sense] + smoothing / sense
                uses[word] = uses.get(word, 0.0) + weight
                as_good[word] = as_good.get(word, 0.0) + (weight * goodness[synset] if part == "noun" else 0.0)
    return {word: as_good[word] / uses[word] for word in sorted(uses)}


def licence(wordnet: Path) -> str:
    lines = (wordnet / "data.noun").read_text(encoding="utf-8").splitlines()
    return "".join(" ".join(line.split()[1:]) + "\n" for line in lines if line.startswith(" "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", nargs="?", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--out", type=Path, default=DATA)
    arguments = parser.parse_args()
    table = "word\tshare\n" + "".join(f"{word}\t{share:.2f}\n" for word, share in shares(arguments.wordnet).items())
    (arguments.out / "goods.tsv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))
    (arguments.out / "WORDNET_LICENSE").write_text(licence(arguments.wordnet), encoding="utf-8")


if __name__ == "__main__":
    main()
