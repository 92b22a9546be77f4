"""FCS files written by hand, with every liberty that instruments take."""

import numpy as np

WELL = ("FSC-A", "B1-A :: pErk", "R1-A :: pAkt")


def fcs_bytes(names, data, events, keywords=(), version="3.0", delimiter="/", header=None):
    """`names` may be "detector :: marker". A keyword whose value is None is left out.

    `header`, or a keyword's value, may be a function of the data's first and last byte.
    """
    words = {"$BYTEORD": "1,2,3,4", "$DATATYPE": "F", "$MODE": "L", "$NEXTDATA": 0}
    words |= {"$PAR": len(names), "$TOT": events}
    for n, name in enumerate(names, start=1):
        detector, _, marker = name.partition(" :: ")
        words |= {f"$P{n}N": detector, f"$P{n}S": marker or None}
        words |= {f"$P{n}B": 32, f"$P{n}R": 262144, f"$P{n}E": "0,0"}
    words |= {"$BEGINDATA": lambda first, last: first, "$ENDDATA": lambda first, last: last}
    words |= dict(keywords)

    def text(first, last):
        filled = {k: f"{v(first, last):012}" if callable(v) else v for k, v in words.items()}
        parts = [str(each) for pair in filled.items() if pair[1] is not None for each in pair]
        escaped = (part.replace(delimiter, 2 * delimiter) for part in parts)
        return (delimiter + delimiter.join(escaped) + delimiter).encode()

    first = 58 + len(text(0, 0)) + 16
    last = first + len(data) - 1
    stated = header(first, last) if header else (first, last) if last < 10**8 else (0, 0)
    offsets = "".join(f"{offset:8}" for offset in (58, first - 17, *stated, 0, 0))
    return f"FCS{version}    {offsets}".encode() + text(first, last) + b" " * 16 + data


def write_fcs(path, columns, keywords=(), **options):
    values = np.column_stack(list(columns.values())).astype("<f4")
    path.write_bytes(fcs_bytes(list(columns), values.tobytes(), len(values), keywords, **options))
    return path


def intensities(*names, cells=200, seed=0):
    values = np.random.default_rng(seed).lognormal(6, 0.5, (len(names), cells))
    return dict(zip(names, values.astype(np.float32).astype(float), strict=True))


def stacked(columns):
    return np.column_stack(list(columns.values()))


def spillover_keyword(names, shares):
    return ",".join(map(str, [len(names), *names, *np.ravel(shares)]))


def write_sets(path, sets, from_first=False):
    """`sets`: each with its columns, keywords and version."""
    whole = b""
    for at, (columns, keywords, version) in enumerate(sets, start=1):
        origin = len(whole) * from_first
        step = 0 if at == len(sets) else lambda _, last, origin=origin: origin + last + 1
        values = stacked(columns).astype("<f4")
        words = {"$NEXTDATA": step} | keywords
        whole += fcs_bytes(list(columns), values.tobytes(), len(values), words, version)
    path.write_bytes(whole)
    return path


def plate(path, *wells):
    sets = [(intensities(*WELL, seed=at), words, "3.0") for at, words in enumerate(wells)]
    return write_sets(path, sets)
