"""Vectors whose product says how likely two things are to be bought together. P2V only says what is alike."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from eccr import sparse
from eccr.catalog.profiles import Profiles
from eccr.language_model.repeatable import backward
from eccr.language_model.runtime import mixed_precision
from eccr.language_model.terms import WIDTH, best_linked, leading_directions, times
from eccr.paper.study import Study
from eccr.progress import stage
from eccr.sparse import Flags, Ints, Matrix

_FIRST_STEPS, _FURTHER_STEPS, _ANCHORS, _NEIGHBOURS = 120, 80, 1024, 100
_HIDDEN_PAIRS, _HIDDEN_PRODUCTS, _DROPPED_TERMS = 0.12, 0.05, 0.1


def surely_recommendable(profiles: Profiles, items: Ints, others: Ints) -> Flags:
    """Shoppers also buy wrong fits, so a pair whose fit is in doubt must not count as a right answer."""
    fitting = (profiles.fit(items, others) > 0) | ~profiles.fits.doubtful(items, others)
    return profiles.recommendable(items, others) & fitting


def purchase_graph(study: Study) -> Matrix:
    strongest = sparse.best_entries(study.graphs.co_purchase.strength("weight"), _NEIGHBOURS)
    return strongest.maximum(strongest.T).tocsr()


class Companions(nn.Module):
    """Reads a product's terms, those of what it was bought with, and those of what they were bought with."""

    def __init__(self, terms: int) -> None:
        super().__init__()
        self.terms = nn.Parameter(torch.zeros(terms, WIDTH))
        self.direct = nn.Linear(3 * WIDTH + 2, 2 * WIDTH)
        self.deep = nn.Sequential(nn.Linear(3 * WIDTH + 2, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, 2 * WIDTH))

    def forward(self, text: Matrix, bought: Matrix) -> tuple[Tensor, Tensor]:
        """Each product's vector as an anchor, and as a candidate."""
        own, step = times(text, self.terms), sparse.shares(bought, 1e-3)
        near = functional.normalize(times(step, own))
        far = functional.normalize(times(step, near))
        links = torch.tensor(np.diff(bought.indptr)).float()[:, None]
        read = torch.cat([own, near, far, links.log1p() / 3, (links == 0).float()], 1)
        with mixed_precision(read.device):
            asking, offering = (self.direct(read) + self.deep(read)).float().chunk(2, 1)
        return asking, offering

    def learn(self, text: Matrix, bought: Matrix, profiles: Profiles, random: np.random.Generator) -> None:
        """Each step hides some pairs, and some products' pairs altogether, and learns to find them again."""
        sure = surely_recommendable(profiles, sparse.row_numbers(bought), bought.indices)
        text, signed = best_linked(text, sparse.with_values(bought, np.where(sure, bought.data, -bought.data)))
        size, rows, columns = text.shape[0], sparse.row_numbers(signed), signed.indices
        pair = np.unique(
            np.minimum(rows, columns).astype(np.int64) * size + np.maximum(rows, columns), return_inverse=True
        )[1]
        steps = _FURTHER_STEPS if self.terms.any() else _FIRST_STEPS
        if not self.terms.any():
            self.terms.data = 2 * leading_directions(text)
        layers = [*self.direct.parameters(), *self.deep.parameters()]
        optimiser = torch.optim.AdamW(layers, 0.003, fused=True)
        optimiser.add_param_group({"params": [self.terms], "lr": 0.01})
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 - 2 * step / steps))
        # A product that never sold may be new, so it is no wrong answer.
        sold = np.flatnonzero(np.diff(signed.indptr))
        with stage("Learning what is bought together", steps) as advance:
            for _ in range(steps):
                new = random.random(size) < _HIDDEN_PRODUCTS
                hidden = (random.random(len(pair)) < _HIDDEN_PAIRS)[pair] | new[rows] | new[columns]
                wanted = sparse.with_values(signed, hidden & (signed.data > 0))
                anchors = random.permutation(np.flatnonzero(np.diff(wanted.indptr)))[:_ANCHORS]
                if not len(anchors):
                    continue
                wanted = sparse.shares(wanted[anchors])
                seen = sparse.with_values(text, text.data * (random.random(text.nnz) > _DROPPED_TERMS))
                asking, offering = self.forward(seen, sparse.with_values(signed, abs(signed.data) * ~hidden))
                with mixed_precision(asking.device):
                    odds = (asking[anchors] @ offering[sold].T).float()
                found = (asking[anchors] * times(wanted, offering)).sum(1) - odds.logsumexp(1)
                optimiser.zero_grad()
                backward(-found.mean())
                optimiser.step()
                schedule.step()
                advance(1)
