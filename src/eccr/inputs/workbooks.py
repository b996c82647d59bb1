"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from eccr.errors import InputError
from eccr.inputs.files import check_expansion
from eccr.inputs.headers import TOP_ROWS, find_header, fold, unique_names

MOST_CELLS = 50_000_000


def read_workbook(path: Path, content: bytes, known: Collection[str]) -> tuple[pl.DataFrame, list[list[str]]]:
    """The sheet whose header has the most known names, with any others of the same header; and its rows as they are."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_expansion(path, len(content), sum(part.file_size for part in archive.infolist()))
            for part in archive.namelist():
                if "worksheets/" in part and _area(archive.read(part)) > MOST_CELLS:
                    raise InputError(f"{path}: a sheet spans more than {MOST_CELLS:,} cells. Delete stray cells.")
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = []
    for name in workbook.sheet_names:
        rows = _rows(workbook.get_sheet_by_name(name, load_merged_cells=True))
        header = find_header(rows[:TOP_ROWS], known)
        if header.filled:
            sheets.append((header.merit, rows[header.row], rows[header.row + 1 :], rows))
    if not sheets:
        return pl.DataFrame(), []
    _, names, _, grid = max(sheets, key=lambda sheet: sheet[0])
    rows = [row for _, top, body, _ in sheets if list(map(fold, top)) == list(map(fold, names)) for row in body]
    return pl.DataFrame(rows, dict.fromkeys(unique_names(names), pl.String), orient="row"), grid


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    """A cell merged down several rows, as an order's number often is, counts for each."""
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    with suppress(MergedCellsNotSupported):
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _area(sheet: bytes) -> int:
    """Rows times columns up to the farthest filled cell, all of which the reader would hold in memory."""
    cells = pl.Series([sheet.decode(errors="ignore")]).str.extract_all(r'\br="[A-Z]+\d+"(?:[^>]*[^/])?>').explode()
    names = cells.str.extract("([A-Z]+)").drop_nulls().unique()
    width = max((sum((ord(c) - 64) * 26**at for at, c in enumerate(name[::-1])) for name in names), default=0)
    return width * int(cells.str.extract(r"(\d{1,9})").cast(int).to_numpy().max() if width else 0)


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
