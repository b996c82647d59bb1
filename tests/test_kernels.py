"""The kernels are compiled as the package is built, from their annotations alone."""

import os
import subprocess
import sys


def test_a_fit_finds_every_kernel_compiled(tmp_path):
    def run(code):
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True)
        return sorted(tmp_path.rglob("*.nbc"))

    compiled = run("from eccr.kernels.compiling import compile_all; compile_all()")
    assert compiled
    assert run("import eccr; eccr.demo(None).recommend_new('Case for Nova 20')") == compiled
