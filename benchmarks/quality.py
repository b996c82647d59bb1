"""Fits each public shop with default settings, and has an outside referee score the exported lists."""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from shops import input_files, input_options, public_shops
from speed import ECCR, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shops", nargs="*")
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME/input/{catalog,orders,links}.*")
    parser.add_argument("--referee", type=Path, required=True, help="a script that takes a shop's folder and a table")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--knowledge", type=Path, help="a folder with a knowledge folder for each shop")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in options.shops or public_shops(options.data):
            folder, model, lists = options.data / name, Path(scratch) / name, Path(scratch) / "lists.parquet"
            config = ["--config", options.config] if options.config else []
            knowledge = ["--knowledge", options.knowledge / name] if options.knowledge else []
            fit = run(ECCR, "fit", *input_options(folder / "input"), *config, *knowledge, "--model", model)
            print(f"{name}: fit in {fit.seconds:.0f} s and {fit.gigabytes:.1f} GB", flush=True)
            # On link data only new pairs can be predicted, so those lists are scored too.
            for which in [[], ["--new-only"]] if "links" in input_files(folder / "input") else [[]]:
                run(ECCR, "export", "--model", model, "--out", lists, *which)
                subprocess.run([sys.executable, options.referee, folder, lists], check=True)


if __name__ == "__main__":
    main()
