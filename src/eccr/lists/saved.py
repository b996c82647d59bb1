"""The profiles, the profiler and the ranker in a version. Each part is read when it is first needed."""

from dataclasses import asdict
from functools import cached_property

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.fit_rules import FitRules
from eccr.catalog.models import Lexicon
from eccr.catalog.profiler import Profiler
from eccr.catalog.profiles import TABLES, Profiles
from eccr.catalog.recognition import ShopSense
from eccr.catalog.terms import TermIndex
from eccr.knowledge.shipped import ENGLISH
from eccr.lists import format_1
from eccr.lists.scoring import Scorer
from eccr.lists.stages import VERDICTS, Understood
from eccr.lists.wording import Wording
from eccr.ranking.ranker import Ranker
from eccr.ranking.signals import Signals, from_arrays, to_arrays
from eccr.sparse import Matrix
from eccr.store.shops import stored_knowledge
from eccr.store.versions import Draft, Version

_RULE_TABLES = ("names", "bindings", "column_values")


def write_saved(draft: Draft, understood: Understood, scorer: Scorer, ranker: Ranker, verdicts: pl.DataFrame) -> None:
    profiles, profiler, titles, *_ = understood
    rules, signals = profiler.fit_rules, scorer.paths.signals
    assert scorer.graphs is not None
    tables = profiles.to_tables() | {f"fit_{name}": getattr(rules, name) for name in _RULE_TABLES}
    tables |= {
        "bought": sparse.to_table(sparse.upper(scorer.graphs.co_purchase.counts)),
        "learnt_relations": signals.kind_rates.learnt_table(),
        "title_terms": titles.terms.to_frame("term"),
        "verdicts": verdicts,
    }
    for name, table in tables.items():
        draft.write_table(name, table)
    words = {"lexicon": asdict(rules.lexicon), "not_models": rules.not_models, "makers": rules.makers}
    draft.write_json("profiler", {"languages": profiler.languages, "sense": asdict(profiler.sense)} | words)
    for name, arrays in (("signals", to_arrays(signals)), ("ranker", ranker.weights)):
        np.savez(draft.path(f"{name}.npz"), allow_pickle=False, **arrays)


class Saved:
    def __init__(self, version: Version) -> None:
        self.version = version

    def _table(self, name: str) -> pl.DataFrame:
        return format_1.table(self.version, name) if self.version.format == 1 else self.version.table(name)

    def _arrays(self, name: str) -> dict[str, np.ndarray]:
        with np.load(self.version.path(f"{name}.npz")) as arrays:
            return dict(arrays)

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles.from_tables({name: self._table(name) for name in TABLES})

    @cached_property
    def learnt_relations(self) -> pl.DataFrame:
        return self._table("learnt_relations")

    @cached_property
    def bought(self) -> Matrix:
        """How many orders or links hold each pair, once, with the lower number first."""
        size = len(self.profiles.kinds)
        return sparse.from_table(self.version.table("bought"), (size, size))

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        return self.version.table("verdicts") if self.version.has("verdicts") else VERDICTS.to_frame()

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.version.json("about").get("language", ENGLISH), stored_knowledge(self.version))

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker() if self.version.format == 1 else Ranker(self._arrays("ranker"))

    @cached_property
    def reading(self) -> tuple[Profiles, Profiler, TermIndex, Signals]:
        """All that it takes to judge a pair or a product that no list holds."""
        if self.version.format == 1:
            return format_1.read_again(self.version)
        saved, signals = self.version.json("profiler"), from_arrays(self._arrays("signals"))
        tables = {name: self.version.table(f"fit_{name}") for name in _RULE_TABLES}
        rules = FitRules(Lexicon(**saved["lexicon"]), **tables, not_models=saved["not_models"], makers=saved["makers"])
        profiler = Profiler(saved["languages"], ShopSense(**saved["sense"]), rules)
        return self.profiles, profiler, TermIndex(self.version.table("title_terms")["term"], signals.terms), signals
