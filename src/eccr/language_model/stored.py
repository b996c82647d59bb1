"""Where the language model lies in a version, and how it outlasts a refit."""

from eccr.errors import ModelError
from eccr.store.layout import Folder
from eccr.store.versions import Draft, open_version

WEIGHTS = "language_model"  # a folder: the backbone, its tokenizer and the item encoder
CARD = f"{WEIGHTS}/card"  # JSON: how they were trained


def carry_over(folder: Folder, draft: Draft) -> list[str]:
    """Keep the weights of the version in use for a new fit. Returns lines for its account."""
    try:
        previous = open_version(folder)
    except ModelError:
        return []
    if not previous.has(CARD):
        return []
    draft.add(WEIGHTS, previous.path(WEIGHTS))
    return ["The language model is kept, but these lists do not use it yet: apply it with `eccr train --minutes 0`."]
