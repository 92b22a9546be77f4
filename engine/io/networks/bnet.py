"""BoolNet's rule file, in the part of its grammar that other Boolean simulators read too."""

from collections.abc import Mapping

from engine.io.networks.captions import labels
from engine.io.networks.identifiers import identifiers
from engine.network.boolean_rules import Is, Join, rules
from engine.network.network import Edge, Network

SYNCHRONOUS = "All genes step together. Noise and perturbations are left out."


def bnet(network: Network) -> bytes:
    ids = identifiers(network.nodes)
    remarks = [SYNCHRONOUS, *labels(network)]
    remarks += [f"{ids[name]} = {' '.join(name.splitlines())}" for name in ids if ids[name] != name]
    lines = ["targets, factors", *(f"# {remark}" for remark in remarks)]
    for name, (inputs, formula) in rules(network).items():
        lines += [f"# {described(edge, ids)}" for edge in inputs]
        text = str(int(formula)) if isinstance(formula, bool) else _text(formula, ids)
        lines.append(f"{ids[name]}, {text}")
    return "".join(f"{line}\n" for line in lines).encode()


def described(edge: Edge, ids: Mapping[str, str]) -> str:
    """With what a rule has no place for."""
    text = f"{ids[edge.source]} {'activates' if edge.sign > 0 else 'inhibits'} {ids[edge.target]}"
    if edge.confidence is not None:
        text += f"; confidence {edge.confidence:.4g}"
    return f"{text}; assumed" if edge.assumed else text


def _text(formula: Is | Join, ids: Mapping[str, str], nested: bool = False) -> str:
    if isinstance(formula, Is):
        return ("" if formula.on else "!") + ids[formula.node]
    operator = " & " if formula.by == "and" else " | "
    text = operator.join(_text(part, ids, nested=True) for part in formula.parts)
    return f"({text})" if nested else text
