"""From the rows of a sheet or participants table to subjects, as the sheet's schema describes them."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from fmridx.bundle import SCHEMAS
from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.listing import Run, Settings, Subject
from fmridx.sources.reading.cells import (
    bare,
    fold,
    formula_problem,
    heading_key,
    is_formula,
    is_missing,
    natural,
    number,
    plain_numbers,
    subject_key,
    value_key,
)
from fmridx.sources.reading.missing import without_codes
from fmridx.sources.reading.spreadsheets import Table, read_sheet

Row = dict[str, str]
COLUMNS = yaml.safe_load((SCHEMAS / "subjects.schema.yaml").read_bytes())["properties"]
SUBJECT_HEADINGS = ["subject", *COLUMNS["subject"]["aliases"]]
FILE_COLUMNS = [name for name, column in COLUMNS.items() if column.get("format") == "path"]
RUN_COLUMNS = [*FILE_COLUMNS, "session", "run", "tr"]
ONE_A_SUBJECT = ["group", "site", "family", "sex", "partition"]
IDENTIFIERS = ["group", "site", "family", "session", "run"]
COVARIATES = ["site", "age", "sex", "motion"]  # under another heading, they are carried under that one too
CODING = re.compile(r"[(\[]([^)\]]*[=/][^)\]]*|y|yrs?|years|mm)[)\]]$", re.IGNORECASE)  # as in `Sex (1=M, 2=F)`
ADDED_LATER = ["label", "scan", "time_points", "runs", "scrubbed", "empty_regions", "empty_labels", "simulated"]


def read_participants(path: PathLike, cohort: Settings) -> Table:
    """The table, with the schema's headings and tidy values. Rows without an ID are reported and left out."""
    chosen = _chosen_headings(cohort)
    typed = read_sheet(path, [ids] if (ids := chosen.get("subject")) else SUBJECT_HEADINGS)
    sources = _sources(typed, chosen)
    table = Table(typed.path, list(sources), problems=typed.problems)
    table.problems += [formula_problem(f"{path}, header", name) for name in table.headings if is_formula(name)]
    columns = {name: [cells[heading] for cells in typed.rows.values()] for name, heading in sources.items()}
    for name in columns.keys() - {"subject"}:
        columns[name] = without_codes(columns[name], cohort["missing"], measured=name not in IDENTIFIERS)
    for position, line in enumerate(typed.rows):
        row = {name: texts[position] for name, texts in columns.items()}
        if not row["subject"]:
            table.problems.append(f"{path}, line {line}: the row has no subject ID. Add one, or delete the row.")
            continue
        for name, text in row.items():
            try:
                row[name] = _value(name, text, f"{path}, line {line} (subject {row['subject']}), {sources[name]}")
            except InputError as error:
                table.problems += error.problems
        table.rows[line] = row
    if chosen.get("group") and all(is_missing(row["group"]) for row in table.rows.values()):
        table.problems.append(
            f"{path}: {sources['group']!r} is blank for every subject. Name the column of diagnoses in "
            "`group_column`, or remove that setting if there are none."
        )
    tidy_columns(list(table.rows.values()))
    return table


def _chosen_headings(cohort: Settings) -> dict[str, str | None]:
    """The headings that the config gives our columns. None means that the table has no such column."""
    group = {"group": cohort["group_column"]} if heading_key(cohort["group_column"]) != "group" else {}
    return group | {heading_key(name): heading for name, heading in cohort["columns"].items()}


def _sources(table: Table, chosen: dict[str, str | None]) -> dict[str, str]:
    """For each column of the result, the table's heading that fills it."""
    headings = [heading for heading in table.headings if heading]
    ours: dict[str, str] = {}
    for name, wanted in chosen.items():
        if name not in COLUMNS or (name == "subject" and not wanted):
            raise InputError(f"`columns` cannot set `{name}`. Give a heading for any of: {', '.join(COLUMNS)}.")
        if wanted and not table.find(wanted):
            setting = "group_column" if name == "group" else f"columns.{name}"
            raise InputError(
                f"{table.path} has no column {wanted!r}. Set `{setting}` to one of: {', '.join(headings)}."
            )
        if wanted:
            ours[name] = str(table.find(wanted))
    for name in COLUMNS:
        free = [heading for heading in headings if heading not in ours.values()]
        found = [heading for heading in usual_headings(name, free) if _can_fill(name, table, heading)]
        if found and name not in chosen:
            ours[name] = found[0]
    if "subject" not in ours:
        raise InputError(f"{table.path} has no column left for the IDs. Name one in `columns: {{subject: HEADING}}`.")
    reserved = {*COLUMNS, *ADDED_LATER}
    sources: dict[str, str] = {}
    for heading in headings:
        names = [name for name, source in ours.items() if source == heading]
        if set(names) <= set(COVARIATES) and heading_key(heading) not in names:
            names.append(f"sheet_{heading}" if heading_key(heading) in reserved else heading)
        sources |= dict.fromkeys(names, heading)
    return sources


def usual_headings(name: str, headings: list[str]) -> list[str]:
    """Those under which tables usually hold this column of ours, the likeliest first."""
    usual = map(bare, [name, *COLUMNS[name].get("aliases", [])])
    plain = {one: CODING.sub("", one) if name in ("group", *COVARIATES) else one for one in headings}
    return [one for key in usual for one in headings if key in (bare(one), bare(plain[one]))]


def _can_fill(name: str, table: Table, heading: str) -> bool:
    """Under another heading than ours, a column of words such as `low` and `high` is no age or motion."""
    if COLUMNS[name]["type"] != "number" or heading_key(heading) == name:
        return True
    return any(number(row[heading]) is not None for row in table.rows.values())


def _value(name: str, text: str, where: str) -> str:
    column = COLUMNS.get(name, {})
    if is_formula(text):
        raise InputError(formula_problem(where, text))
    if not column or name in ("subject", "group", "site"):  # where `NA` can be a name
        return text
    if is_missing(text):
        return ""
    if column["type"] == "number":
        value = number(text)
        if value is None or not column["minimum"] <= value <= column["maximum"]:
            raise InputError(
                f"{where}: {text!r} is not a number from {column['minimum']} to {column['maximum']}. "
                f"{column['description']} If it is unknown, leave it blank or list it under `missing`."
            )
        return f"{value:.12g}"
    text = column.get("synonyms", {}).get(fold(text), text)
    if text not in column.get("enum", [text]):
        raise InputError(f"{where}: {text!r} is not known. Use one of: {', '.join(column['enum'])}.")
    return text


def tidy_columns(rows: list[Row]) -> None:
    """Give each group, site and family one spelling, and each carried column of numbers decimal points."""
    for name in dict.fromkeys(name for row in rows for name in row):
        texts = [row.get(name, "") for row in rows]
        if name in ONE_A_SUBJECT:
            key = subject_key if name == "family" else value_key
            commonest = {key(text): text for text, _ in reversed(Counter(texts).most_common())}
            texts = [commonest[key(text)] for text in texts]
        elif name not in COLUMNS:
            texts = plain_numbers(texts) or texts
        for row, text in zip(rows, texts, strict=True):
            row[name] = text


def locate(table: Table, cell: str) -> str:
    """The file that a cell names, relative to its sheet."""
    path = Path(cell.replace("\\", "/"))
    return str(path.expanduser() if cell.startswith("~/") else table.path.parent / path)


def merge_rows(table: Table, scan_column: str | None = None) -> list[Subject]:
    """One subject an ID, and one run a row. Conflicts join the table's problems."""
    by_subject: dict[str, dict[int, Row]] = defaultdict(dict)
    for line, row in sorted(table.rows.items(), key=lambda item: _run_key(item[1])):
        by_subject[subject_key(row["subject"])][line] = row
    return [_merge(table, rows, scan_column) for rows in by_subject.values()]


def _run_key(row: Row) -> list[list[str | int]]:
    return [natural(subject_key(row.get(name, ""))) for name in ("session", "run")]


def _merge(table: Table, by_line: dict[int, Row], scan_column: str | None) -> Subject:
    rows = list(by_line.values())
    lines = f"line{'s' * (len(rows) > 1)} {', '.join(map(str, sorted(by_line)))}"
    where = f"{table.path}, {lines} (subject {rows[0]['subject']})"
    if len({str(_run_key(row)) for row in rows}) < len(rows):
        table.problems.append(
            f"{where}: the subject is repeated. Delete the extra row, or number its scans in a `run` column."
        )
        rows = rows[:1]
    columns = {}
    for name in table.headings:
        given = [row[name] for row in rows if row[name]]
        if name in ONE_A_SUBJECT and len(set(given)) > 1:
            table.problems.append(f"{where}: the rows differ in {name} ({', '.join(given)}). Make them agree.")
        if name == "motion" and len(given) > 1 and None not in map(number, given):
            given = [f"{sum(map(float, given)) / len(given):.12g}"]
        if name not in ("subject", *RUN_COLUMNS):
            columns[name] = given[0] if given else ""
    runs = []
    for row in rows:
        files = {name: locate(table, row[name]) for name in FILE_COLUMNS if row.get(name)}
        if scan_column in files:
            tr = number(row.get("tr", ""))
            mask = files.get("mask") if scan_column == "bold" else None
            runs.append(Run(files[scan_column], tr, mask, files.get("confounds")))
        elif scan_column:
            table.problems.append(f"{where}: no `{scan_column}` file is named. Name one, or delete the row.")
    return Subject(rows[0]["subject"], columns, runs)
