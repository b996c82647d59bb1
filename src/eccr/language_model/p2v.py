"""Product2Vec (sections 3.1 and A.1): graph attention over the products' text and their substitutes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv

from eccr import sparse
from eccr.language_model.repeatable import backward
from eccr.language_model.terms import WIDTH, best_linked, leading_directions, learn_vocabulary, text_features, times
from eccr.paper.study import Study
from eccr.progress import stage
from eccr.sparse import Floats, Matrix

_STEPS, _BATCH, _NEIGHBOURS, _HEADS = 40, 512, 20, 4
_TEMPERATURE = 0.1


def _edges(substitutes: Matrix) -> Tensor:
    """From each product's strongest substitutes to it."""
    kept = sparse.best_entries(substitutes, _NEIGHBOURS)
    return torch.tensor(np.stack([kept.indices, sparse.row_numbers(kept)])).long()


class Product2Vec(nn.Module):
    """It holds no weight for a single product, so it also encodes new ones and those without links."""

    directions: Tensor
    centre: Tensor

    def __init__(self, terms: int) -> None:
        super().__init__()
        self.register_buffer("directions", torch.zeros(terms, WIDTH))
        self.register_buffer("centre", torch.zeros(WIDTH))
        self.own = nn.Linear(WIDTH, WIDTH, bias=False)
        # A rotation spreads the text over all dimensions, so that each sign says about as much.
        nn.init.orthogonal_(self.own.weight)
        self.attention = GATConv(WIDTH, WIDTH // _HEADS, heads=_HEADS, add_self_loops=False, bias=False)

    def _read(self, text: Matrix) -> Tensor:
        return functional.normalize(times(text, self.directions)) - self.centre

    def forward(self, read: Tensor, edges: Tensor) -> Tensor:
        return functional.normalize(self.own(read) + 0.25 * self.attention(read, edges))

    @torch.no_grad()
    def encode(self, text: Matrix, substitutes: Matrix) -> Tensor:
        return self.forward(self._read(text), _edges(substitutes))

    def learn(self, text: Matrix, substitutes: Matrix) -> None:
        """Draw substitutes together, judging each pair while its own link is hidden."""
        text, substitutes = best_linked(text, substitutes)
        self.directions = leading_directions(text)
        self.centre = self._read(text).mean(0)
        read, edges = self._read(text), _edges(substitutes)
        pair = edges.amin(0) * len(read) + edges.amax(0)
        optimiser = torch.optim.Adam(self.parameters(), 2e-3)
        with stage("Learning product vectors", _STEPS) as advance:
            for _ in range(_STEPS if len(pair) else 0):
                hidden = torch.isin(pair, pair[torch.randperm(len(pair))[: min(_BATCH // 2, len(pair) // 6 + 1)]])
                one, other = self.forward(read, edges[:, ~hidden])[edges[:, hidden]]
                loss = functional.cross_entropy(one @ other.T / _TEMPERATURE, torch.arange(len(one)))
                optimiser.zero_grad()
                backward(loss)
                optimiser.step()
                advance(1)


def product_vectors(study: Study) -> Floats:
    """Products x 128, in rows of unit length."""
    torch.manual_seed(study.config.seed)
    text = text_features(study, learn_vocabulary(study))
    model = Product2Vec(text.shape[1])
    model.learn(text, study.substitutes)
    return sparse.floats(model.encode(text, study.substitutes).numpy())
