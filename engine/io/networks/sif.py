"""Cytoscape's simple interaction format: a source, a relation and its targets on each line."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from engine.errors import InputError
from engine.io.tables.open import reading
from engine.io.tables.streams import text_form
from engine.names import name_key
from engine.network.network import Edge, Network

# SIF leaves its relations free, so they go by their stems.
_DENIES = re.compile(r"forbid|^(not?|does.?not)\b")
_INHIBITS = re.compile(
    r"inhibit|repress|suppress|inactivat|deactivat|down.?regul|negativ|^[-−]1?$|^-+\|$"
)
_ACTIVATES = re.compile(r"activat|stimulat|induc|up.?regul|positiv|^\+1?$|^1$")
_UNDIRECTED = re.compile(r"interacts|complex|neighbou?r|undirected|binds|correlat")
_HEADER = ("source", "target")
_ASSUMED = "-assumed"
_QUOTED = re.compile('^"(.*)"$')
_ESCAPED = re.compile("%0[9AD]")
OWN_RELATION = re.compile(f"(activates|inhibits|undirected-(posi|nega)tive)({_ASSUMED})?")


class _Line(NamedTuple):
    number: int
    words: list[str]
    tabbed: bool
    hashed: bool

    @property
    def is_own_edge(self) -> bool:
        return len(self.words) == 3 and bool(OWN_RELATION.fullmatch(self.words[1]))


def sif(network: Network) -> bytes:
    linked = {name for edge in network.edges for name in (edge.source, edge.target)}
    lines = [f"{_word(e.source)}\t{relation_of(e)}\t{_word(e.target)}" for e in network.edges]
    # Without any tab in the file, readers would split names at their spaces.
    end = "" if lines else "\t"
    lines += [_word(name) + end for name in network.nodes if name not in linked]
    return "".join(f"{line}\n" for line in lines).encode()


def relation_of(edge: Edge) -> str:
    """One word that tells sign, direction and whether the edge is assumed."""
    if edge.directed:
        word = "activates" if edge.sign > 0 else "inhibits"
    else:
        word = "undirected-positive" if edge.sign > 0 else "undirected-negative"
    return word + _ASSUMED if edge.assumed else word


def _word(name: str) -> str:
    """SIF has neither escapes nor comments, so its separators are written as in a URL."""
    return re.sub(r"[\t\r\n]", lambda found: quote(found[0]), name)


def sign_of(relation: str) -> int:
    """0 if the word gives none."""
    word = name_key(relation)
    return -1 if _INHIBITS.search(word) else 1 if _ACTIVATES.search(word) else 0


def is_directed(relation: str) -> bool:
    return not _UNDIRECTED.search(name_key(relation))


def denies(relation: str) -> bool:
    return bool(_DENIES.search(name_key(relation)))


def read_sif(path: Path, unsigned: int = 1) -> Network:
    lines = _lines(path)
    # As Cellwire writes a network without edges. Other such files are more likely a mistake.
    is_bare = bool(lines) and all(len(each.words) == 1 and each.tabbed for each in lines)
    edges = () if is_bare else tuple(edge for _, edge in _edges(lines, path, unsigned))
    ends = (name for edge in edges for name in (edge.source, edge.target))
    alone = (each.words[0] for each in lines if len(each.words) == 1)
    return Network(tuple(dict.fromkeys([*ends, *alone])), edges)


def sif_edges(path: Path, unsigned: int) -> list[tuple[str, Edge]]:
    """Each edge with its place in the file. `unsigned` is the sign of one that has none."""
    return _edges(_lines(path), path, unsigned)


def _lines(path: Path) -> list[_Line]:
    """Without blank lines and comments."""
    with reading(path):
        texts = path.read_text(text_form(path).encoding, "replace").splitlines()
    lines = [_line(number, text, "\t") for number, text in enumerate(texts, 1)]
    lines = _uncommented([each for each in lines if each.words])
    # With tabs between the fields, or closing every lone name, spaces belong to names.
    if any(each.tabbed and each.words[1:] for each in lines) or all(each.tabbed for each in lines):
        return lines
    return [_line(each.number, texts[each.number - 1], None) for each in lines]


def _line(number: int, text: str, separator: str | None) -> _Line:
    words = [_QUOTED.sub(r"\1", word.strip()) for word in text.split(separator) if word.strip()]
    words = [_ESCAPED.sub(lambda found: unquote(found[0]), word) for word in words]
    return _Line(number, words, "\t" in text, text.startswith("#"))


def _uncommented(lines: list[_Line]) -> list[_Line]:
    """People start comments with "#", but in a file laid out as `sif` does it, a name may too."""
    plain = [each for each in lines if not each.hashed]
    if not all(each.is_own_edge or len(each.words) == 1 for each in plain):
        return plain
    names = {word for each in plain for word in each.words[::2]}
    # An edge whose source goes by its bare name elsewhere has been commented out.
    edges = {
        each.number
        for each in lines
        if each.is_own_edge and not (each.hashed and each.words[0].lstrip("# ") in names)
    }
    last = max(edges, default=0)

    def is_node(line: _Line) -> bool:
        return len(line.words) == 1 and (line.number > last if edges else line.tabbed)

    return [each for each in lines if not each.hashed or each.number in edges or is_node(each)]


def _edges(lines: list[_Line], path: Path, unsigned: int) -> list[tuple[str, Edge]]:
    edges = []
    for number, words, *_ in lines:
        place = f"{path.name}, line {number}"
        if len(words) < 2 or tuple(map(name_key, words[::2])) == _HEADER:
            continue  # a node without edges, or a header
        source, relation, *targets = words
        if not targets:
            raise InputError(
                f'{place}: a line needs a source, a relation and a target, as in "A activates B".'
            )
        if denies(relation):
            raise InputError(
                f'{place}: "{relation}" denies an edge, but SIF lists edges that exist. '
                "To forbid one, use a table of source, target and rule."
            )
        directed, sign = is_directed(relation), sign_of(relation) or unsigned
        assumed = relation.endswith(_ASSUMED)
        edges += [(place, Edge(source, each, directed, sign, assumed=assumed)) for each in targets]
    if not edges:
        raise InputError(
            f'{path.name}: there is no edge. Write one a line, as in "A activates B", with spaces '
            "or tabs between."
        )
    return edges
