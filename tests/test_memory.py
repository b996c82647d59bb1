import platform
from pathlib import Path

import numpy as np
import pytest

from eccr.memory import give_back_memory


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries give it back themselves")
def test_freed_memory_leaves_the_process(monkeypatch):
    def pages():
        return int(Path("/proc/self/statm").read_text().split()[1])

    monkeypatch.setattr("eccr.memory._WORTH_IT", 0)
    kept = [np.ones(10_000) for _ in range(2000)][::50]  # 160 MB, pinned by a few of its pieces
    before = pages()
    give_back_memory()
    assert pages() < before - 20_000 and kept
