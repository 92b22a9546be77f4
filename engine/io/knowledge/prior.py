"""What is already known: rules, PALLAS's known_net.txt and known_bias.txt, and networks."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from engine.data.dataset import Dataset, match_variable
from engine.data.prior import KnownBias, KnownEdge, Prior, Rule
from engine.data.quality.checks import check_prior
from engine.data.series import Series
from engine.errors import InputError
from engine.io.networks.edge_table import GRAPH_SUFFIXES, edge_in, placed_edges
from engine.io.networks.sif import denies, is_directed, sign_of
from engine.io.tables.cell_values import parse_number
from engine.io.tables.records import Record, read_records
from engine.names import listed, name_key
from engine.network.network import Edge
from engine.notes import Note

_LAYOUTS = (("source", "target"), ("gene", "bias"))
_READ_COLUMNS = ("source", "target", "sign", "interaction", "imposed")
_SIGNED: dict[int, Rule] = {1: "activates", -1: "inhibits", 0: "required"}
_RULES: dict[str, Rule] = {rule: rule for rule in get_args(Rule)}
_INTERACTIONS: dict[float | None, Rule] = {1: "activates", -1: "inhibits", 0: "forbidden"}


def read_prior(
    paths: Sequence[Path],
    dataset: Dataset,
    tell: Callable[[Note], None] = lambda remark: None,
    earlier_prior: Prior = Prior(),  # noqa: B008 (frozen)
) -> Prior:
    """The earlier prior and all the files as one. `tell` hears of edges that give no rules."""
    rows = [row for path in paths for row in _rows(path, tell)]
    columns = dataset.columns or dataset.data.variables
    numbered = columns if any("rule" not in row.cells for row in rows) else ()
    # Each with the place that gave it, which is empty for the earlier prior.
    rules = {(edge.source, edge.target): (edge.rule, "") for edge in earlier_prior.edges}
    biases = {bias.gene: (bias.on, "") for bias in earlier_prior.biases}
    for row in rows:
        if "gene" in row.cells and "bias" in row.cells:
            gene = match_variable(_name(row, "gene", dataset, numbered), dataset, row.place)
            on = _bias(row)
            if biases.setdefault(gene, (on, row.place))[0] != on:
                raise _contradiction(row, f'the bias of "{gene}"', biases[gene][1])
            continue
        rule = row.choice("rule", _RULES) if "rule" in row.cells else _interaction(row)
        by_number = () if "rule" in row.cells else numbered
        ends = [_name(row, column, dataset, by_number) for column in ("source", "target")]
        unused = {name_key(column.column) for column in dataset.left_out}
        if rule == "forbidden" and unused.intersection(map(name_key, ends)):
            continue  # a column that is left out has no edges anyway
        source, target = (match_variable(name, dataset, row.place) for name in ends)
        earlier, place = rules.setdefault((source, target), (rule, row.place))
        if earlier != rule and (
            "forbidden" in (earlier, rule) or "required" not in (earlier, rule)
        ):
            raise _contradiction(row, f'"{rule}" for {source} → {target}', place)
        if earlier == "required":
            rules[source, target] = (rule, row.place)  # a sign says more
    prior = Prior(
        tuple(KnownEdge(*pair, rule) for pair, (rule, _) in rules.items()),
        tuple(KnownBias(gene, on) for gene, (on, _) in biases.items()),
    )
    check_prior(prior, dataset.data.kind, listed([path.name for path in paths]))
    return prior


def _rows(path: Path, tell: Callable[[Note], None]) -> list[Record]:
    """A network's edges come as rows of rules: each is required, with its sign if it has one."""
    if path.suffix.lower() in GRAPH_SUFFIXES:
        rows, edges = [], placed_edges(path, unsigned=0)
    else:
        records = read_records(path, "a prior", *_LAYOUTS)
        rows = [row for row in records if not _is_plain_edge(row)]
        edges = list(_edges(list(filter(_is_plain_edge, records))))
    rows += [
        Record(place, {"source": edge.source, "target": edge.target, "rule": _SIGNED[edge.sign]})
        for place, edge in edges
        if edge.directed
    ]
    if undirected := [f"{e.source} – {e.target}" for _, e in edges if not e.directed]:
        if not rows:
            raise InputError(
                f"{path.name}: none of its edges has a direction, and a rule needs one. "
                "Give a directed network, or a table of source, target and rule."
            )
        text = f"{path.name}: edges without a direction are not required: {listed(undirected)}."
        tell(Note("undirected_prior", text, file=path.name, edges=undirected))
    return rows


def _is_plain_edge(row: Record) -> bool:
    if "source" not in row.cells or "rule" in row.cells:
        return False
    word = row.get("interaction")
    return "interaction" not in row.cells or (bool(word) and _number(row, "interaction") is None)


def _edges(rows: Sequence[Record]) -> Iterator[tuple[str, Edge]]:
    for row in rows:
        for column, word in row.cells.items():
            # Under another heading, a rule would be lost, and a forbidden edge required.
            lost = column not in _READ_COLUMNS and name_key(word) in _RULES
            if lost or (column in ("interaction", "imposed") and denies(word)):
                raise InputError(
                    f'{row.at(column)}: "{word}" looks like a rule. Call this column "rule".'
                )
        edge, relation = edge_in(row, unsigned=0), row.get("interaction")
        directed = edge.directed and is_directed(relation)
        yield row.place, Edge(edge.source, edge.target, directed, edge.sign or sign_of(relation))


def _name(row: Record, column: str, dataset: Dataset, numbered: Sequence[str]) -> str:
    """The name in the cell, or that of the gene whose number it holds."""
    text = row.text(column)
    number = parse_number(text)
    if number is None or not numbered or text in dataset.data.variables:
        return text
    if number not in range(1, len(numbered) + 1):
        raise InputError(
            f"{row.at(column)}: there is no gene number {text}. "
            f"Number the genes from 1 to {len(numbered)}, in the order of the data's columns."
        )
    return numbered[int(number) - 1]


def _number(row: Record, column: str) -> float | None:
    return parse_number(row.text(column).replace(",", "."))


def _interaction(row: Record) -> Rule:
    rule = _INTERACTIONS.get(_number(row, "interaction"))
    if rule is None:
        raise InputError(
            f'{row.at("interaction")}: "{row.get("interaction")}" is not understood. '
            "Write 1 for activation, -1 for inhibition or 0 for no edge."
        )
    return rule


def _bias(row: Record) -> bool:
    number, word = _number(row, "bias"), name_key(row.get("bias"))
    if number not in (0.5, -0.5) and word not in ("on", "off"):
        raise InputError(
            f'{row.at("bias")}: "{row.get("bias")}" is not understood. '
            "Write 0.5 or on for a gene that turns on by itself, and otherwise -0.5 or off."
        )
    return number == 0.5 or word == "on"


def _contradiction(row: Record, what: str, other_place: str) -> InputError:
    if not other_place:
        return InputError(
            f"{row.place}: {what} contradicts the prior that is already in use. "
            "Delete this row, or clear that prior first."
        )
    return InputError(f"{row.place}: {what} contradicts {other_place}. Delete one of the two rows.")


def read_reference(path: Path, dataset: Dataset) -> tuple[tuple[str, str], ...]:
    """The true pairs for the paper's supervised fitness. An undirected edge gives both ways."""
    if isinstance(dataset.data, Series):
        raise InputError(
            f"{path.name}: a reference can be used with single cells only, and the data are time "
            "series. Run without it."
        )
    pairs = []
    for place, edge in placed_edges(path):
        source, target = (match_variable(n, dataset, place) for n in (edge.source, edge.target))
        pairs += [(source, target)] if edge.directed else [(source, target), (target, source)]
    if not pairs:
        raise InputError(f"{path.name}: the reference has no edges. Give a row for each.")
    return tuple(dict.fromkeys(pairs))
