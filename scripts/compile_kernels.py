"""The build's hook: it compiles the kernels, so that the first fit after an install need not.

Numba uses them only under the same Python, Numba and processor. Anywhere else it compiles them again.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._cache = TemporaryDirectory()
        # An editable install reads the cache beside the sources, which is where Numba puts it when told no folder.
        folder = "" if version == "editable" else self._cache.name
        code = "import sys; sys.path.insert(0, 'src'); from eccr.kernels.compiling import compile_all; compile_all()"
        # If it fails, eccr still works.
        subprocess.run([sys.executable, "-B", "-c", code], cwd=self.root, env=os.environ | {"NUMBA_CACHE_DIR": folder})
        for file in Path(self._cache.name).rglob("*.nb[ic]"):
            build_data["force_include"][str(file)] = f"eccr/kernels/__pycache__/{file.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._cache.cleanup()
