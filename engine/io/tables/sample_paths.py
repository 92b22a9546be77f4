"""The sample that a path stands for, such as `wt_1h` for `quants/wt_1h/quant.sf`."""

import re
from collections.abc import Sequence

from engine.io.tables.sample_names import times_in_names
from engine.names import name_key

ALIGNMENT = re.compile(r".+\.(bam|sam|cram)", re.I)

# What tools put after a sample's name, or in its place. STAR needs no separator before its own.
_ADDITION = re.compile(
    r"(\.(gz|bam|sam|cram|tsv|txt|csv|tab|sf|results|mtx|h5|xlsx?)"
    r"|[._-]?(aligned|sortedbycoord|totranscriptome|readspergene)"
    r"|[._-]sort(ed\w*)?|^sorted\.bam"
    r"|(^|[._-])(outs?|dedup|markdup|accepted_hits|quants?|abundance|genes?(full)?"
    r"|isoforms|htseq|(feature)?counts?|rsem|salmon|kallisto|solo|raw|(sample_)?filtered"
    r"|(feature|gene)_bc|matrix|matrices(_h5|_mex)?|(hg|mm|grc[hm])\d\d)|[._-])$",
    re.I,
)


def sample_in_path(path: str) -> str:
    return next(reversed(path_names(path)), path)


def samples_in_paths(paths: Sequence[str]) -> list[str]:
    """Each with as many of its folders as it takes to tell it apart, or to give it a time."""
    parts = [path_names(path)[::-1] or [path] for path in paths]
    levels = [
        level
        for depth in range(max(map(len, parts)))
        if len(set(level := [each[depth] if depth < len(each) else "" for each in parts])) > 1
    ]
    if not levels:
        return [parts[0][0]] if len(paths) == 1 else list(paths)
    joined = [
        ["_".join(filter(None, each)) for each in zip(*levels[depth::-1], strict=True)]
        for depth in range(len(levels))
    ]
    distinct = [names for names in (*joined[:1], *levels[1:2], *joined[1:]) if _are_distinct(names)]
    timed = (names for names in distinct[:3] if times_in_names(names))
    return next(timed, distinct[0] if distinct else list(paths))


def _are_distinct(names: Sequence[str]) -> bool:
    return all(names) and len(set(map(name_key, names))) == len(names)


def path_names(path: str) -> list[str]:
    """The names of its folders and its file, without what tools add."""
    parts = []
    for part in re.split(r"[/\\]", path):
        while addition := _ADDITION.search(part):
            part = part[: addition.start()]
        parts.append(part)
    return list(filter(None, parts))
