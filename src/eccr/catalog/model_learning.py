"""Model names learnt from a catalog's own titles, without any list of brands or devices."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

import polars as pl

from eccr.catalog.models import FILLERS, SUFFIXES, Lexicon, grammar, is_designator, texts, years
from eccr.catalog.names import is_english_name
from eccr.catalog.words import having, neighbour

_LONGEST_TARGET, _SMALL_SHOP = 6, 300
_CUES_AFTER = frozenset("用対")  # Japanese puts its cue after a name, which it writes in Latin letters


def _targets(words: Sequence[str]) -> Iterator[list[str]]:
    """The runs of words that follow a cue such as "for", up to the first ordinary word or mark."""
    cues, ordinary = grammar().cues, grammar().ordinary
    for at in [at for at, word in enumerate(words) if word in cues]:
        target: list[str] = []
        for following in words[at + 1 : at + 1 + _LONGEST_TARGET]:
            if target or not (following in FILLERS or years(following)):
                if following in ordinary or not following[0].isalnum():
                    break
                target.append(following)
        if target:
            yield target
    for at in [at for at, word in enumerate(words) if word in _CUES_AFTER]:
        if target := [*takewhile(lambda word: word.isascii() and word.isalnum(), reversed(words[:at]))]:
            yield target[::-1]


def _name_words(words: pl.DataFrame, anywhere: Counter[str], heads: list[str]) -> tuple[dict[str, list[str]], set[str]]:
    """Each name word with those that precede it, and the ones that are seldom anything but a name."""
    can_name = Lexicon().can_name
    cued = having(words, pl.col("word").is_in(grammar().cues | _CUES_AFTER))
    targets = [target for _, title in texts(cued) for target in _targets(title.words)]
    inside = Counter(word for target in targets for word in target)
    leading, ending = (Counter(target[end] for target in targets) for end in (0, -1))
    steps = Counter(pair for target in targets for pair in pairwise(target))

    designators = set(filter(is_designator, anywhere))
    pairs = words.select("word", "kind", following=neighbour("word", 1))
    pairs = pairs.filter(pl.col("following").is_in(designators | {following for _, following in steps}))
    counts = pairs.group_by("word", "following").agg(pl.len(), several=pl.min("kind") < pl.max("kind"))
    adjacent: Counter[tuple[str, str]] = Counter()
    designated: Counter[str] = Counter()
    spanning: Counter[str] = Counter()
    for word, following, count, several_kinds in counts.iter_rows():
        adjacent[word, following] = count
        if following in designators:
            designated[word] += count
            # Shops that never write "for" still put the same name and designator on several kinds of product.
            if several_kinds and "." not in following:  # "USB 3.0" is a version
                spanning[word] += count

    # In a small shop, one "for Nova 20" is all that there is to learn from. In a large one it may be chance.
    small = words["row"].n_unique() <= _SMALL_SHOP
    numbered_targets = {target[0] for target in targets if any(not word.isalpha() for word in target[1:3])}
    parents: dict[str, list[str]] = {
        word: []
        for word in sorted(leading | spanning)
        if (
            leading[word] >= max(1 if small and word in numbered_targets else 2, 0.15 * anywhere[word])
            or spanning[word] >= max(2 if small else 4, 0.5 * anywhere[word])
        )
        and can_name(word)
        and word not in SUFFIXES
    }
    named = pl.DataFrame({"word": list(inside)}, {"word": pl.String}).filter(is_english_name(pl.col("word")))
    nouns = {*named["word"], *(head.split()[-1] for head in heads)}
    things = {word for word in nouns if designated[word] < 0.3 * anywhere[word]}
    # A word continues a name when targets seldom have it after anything else.
    links = [
        (word, following)
        for (word, following), count in sorted(steps.items())
        if can_name(following)
        and following not in SUFFIXES
        and following not in things
        and count >= 0.25 * inside[following]
        and (count >= 2 - small or (ending[word] < 0.3 * inside[word] and inside[word] >= 5))
        and adjacent[word, following] >= (0.1 if count < 10 else 0) * anywhere[following]
    ]
    for _ in range(3):
        for word, following in links:
            if word in parents and word not in parents.setdefault(following, []):
                parents[following].append(word)
    plain = {
        word
        for word, before in parents.items()
        if sum(adjacent[parent, word] for parent in before) + leading[word] >= (0.7 if before else 0.4) * anywhere[word]
    }
    return parents, plain


def _respellings(seen: Counter[str], parents: dict[str, list[str]]) -> dict[str, str]:
    """Keys that skip or add a step of a commoner one's name: "Samsung S4" for "Galaxy S4"."""
    longer: defaultdict[str, list[str]] = defaultdict(list)
    for key in sorted(seen):
        name, _, tail = key.partition(" ")
        # A bare number belongs to its name: "Droid 2" is not "Droid Incredible 2".
        if len(tail) > 1 and is_designator(tail.split()[0]) and not tail[0].isdigit():
            for parent in parents.get(name, ()):
                longer[f"{parent} {tail}"].append(key)
    found = {}
    for short, keys in longer.items():
        if seen[short]:
            rare, common = sorted((max(keys, key=seen.__getitem__), short), key=seen.__getitem__)
            found[rare] = common
    return {rare: found.get(common, common) for rare, common in found.items()}


def learn_lexicon(words: pl.DataFrame, heads: list[str]) -> Lexicon:
    """From `plain_words`, each with the `kind` of its product."""
    anywhere = Counter(dict(words["word"].value_counts().iter_rows()))
    parents, plain = _name_words(words, anywhere, heads)
    draft = Lexicon(heads, parents)
    seen: Counter[str] = Counter()
    cued: Counter[str] = Counter()
    followed: Counter[tuple[str, str]] = Counter()
    starts: Counter[str] = Counter()  # of keys that begin this way
    cued_starts: Counter[str] = Counter()
    named = texts(having(words, pl.col("word").is_in(list(parents))))
    for mention in (mention for _, title in named for mention in draft.read(title, learning=True)):
        seen[mention.key] += 1
        cued[mention.key] += mention.cued
        followed[mention.key, mention.following] += 1
    for key, count in seen.items():
        steps = key.split()
        for length in range(1, len(steps) + 1):
            starts[" ".join(steps[:length])] += count
            cued_starts[" ".join(steps[:length])] += cued[key]

    # A line of models, such as "iPhone", is nearly always followed by one of many designators.
    designators = Counter(key.split()[0] for key in seen if " " in key)
    children = Counter(parent for before in parents.values() for parent in before)
    whole = {
        name: name in plain
        for name, before in parents.items()
        if (children[name] < 3 if before else name in plain and not children[name] and not designators[name])
        and (cued[name] >= 0.2 * cued_starts[name] or designators[name] <= 2 * (seen[name] > 0))
    }
    # "Ultra" after a model may start "ultra slim case".
    suffixed = [
        key
        for key, count in sorted(starts.items())
        if (parts := key.rpartition(" "))[0]
        and (parts[2] in SUFFIXES or "." in parts[2])
        and ((cued_starts[key] and cued_starts[key] >= 0.3 * count) or count >= max(2, 0.1 * starts[parts[0]]))
    ]
    # A word that mostly follows one model, but not most of the time, names a sibling: "Galaxy S2 Skyrocket".
    siblings = [
        (f"{key} {word}", word in parents)
        for (key, word), count in sorted(followed.items())
        if max(2, 0.3 * anywhere[word]) <= count <= 0.6 * seen[key]
        and (key in whole or " " in key)
        and (word in parents or draft.can_name(word))
        and word not in SUFFIXES
    ]
    suffixed += [key for key, is_name in siblings if not is_name]
    qualified = [key for key, is_name in siblings if is_name]
    return Lexicon(heads, parents, whole, suffixed, qualified, _respellings(seen, parents))
