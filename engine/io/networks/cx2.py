"""Cytoscape Exchange 2, for Cytoscape and NDEx, with a visual style like the figure's."""

import json
from collections.abc import Mapping
from typing import Any

from engine.io.networks.attributes import EDGE_TYPES, GRAPH_TYPES, graph_values
from engine.io.networks.captions import labels
from engine.io.networks.sif import relation_of
from engine.network.layered_layout import NODE_HEIGHT, Positions, node_width
from engine.network.network import Edge, Network
from engine.network.style import ACTIVATION, FILL, INHIBITION, NEUTRAL, edge_style, edge_width

_TYPES = {
    owner: {key: "integer" if kind == "int" else kind for key, kind in kinds.items()}
    for owner, kinds in {
        "networkAttributes": {"name": "string", "description": "string", **GRAPH_TYPES},
        "nodes": {"name": "string", "width": "double"},
        "edges": {"interaction": "string", **EDGE_TYPES, "head": "string", "line": "string"},
    }.items()
}
# Cytoscape's names for Graphviz's heads.
_HEADS = {"normal": "triangle", "tee": "tee", "onormal": "open_delta", "obox": "open_square"}


def cx2(network: Network, positions: Positions) -> bytes:
    ids = {name: at for at, name in enumerate(network.nodes)}
    declared = {
        owner: {key: {"d": kind} for key, kind in kinds.items()} for owner, kinds in _TYPES.items()
    }
    if network.unfinished:
        declared["networkAttributes"]["unfinished"] = {"d": "boolean"}
    aspects: dict[str, list[Any]] = {
        "attributeDeclarations": [declared],
        "networkAttributes": [_about(network)],
        "nodes": [
            {
                "id": ids[name],
                "x": positions[name][0],
                "y": positions[name][1],
                "v": {"name": name, "width": node_width(name)},
            }
            for name in network.nodes
        ],
        "edges": [
            {
                "id": at,
                "s": ids[edge.source],
                "t": ids[edge.target],
                "v": {"interaction": relation_of(edge), **values, **_look(edge)},
            }
            for at, (edge, values) in enumerate(
                zip(network.edges, network.edge_values(), strict=True)
            )
        ],
        "visualProperties": [_style()],
        "visualEditorProperties": [
            {"properties": {"nodeSizeLocked": False, "arrowColorMatchesEdge": True}}
        ],
    }
    document = [
        {"CXVersion": "2.0", "hasFragments": False},
        {"metaData": [{"name": name, "elementCount": len(each)} for name, each in aspects.items()]},
        *({name: each} for name, each in aspects.items()),
        {"status": [{"error": "", "success": True}]},
    ]
    # As ASCII, since readers open the file in their system's encoding.
    return json.dumps(document, indent=1).encode() + b"\n"


def _about(network: Network) -> dict[str, object]:
    key = (
        "Blue activates and vermilion inhibits. A dashed edge is assumed, a dotted one only a "
        "candidate, and a wider one more confident. "
        "A hollow head marks a doubtful direction, and no head an unknown one."
    )
    description = " ".join([*labels(network), key])
    return {"name": "Cellwire network", "description": description, **graph_values(network)}


def _look(edge: Edge) -> dict[str, object]:
    style = edge_style(edge)
    return {"head": _HEADS.get(str(style["arrowhead"]), "none"), "line": style["style"]}


def _style() -> dict[str, object]:
    colours = _discrete("edges", "sign", {1: ACTIVATION, -1: INHIBITION})
    heads = {head: head for head in _HEADS.values()}
    lines = {line: line for line in ("solid", "dashed", "dotted")}
    thin, wide = edge_width(0.0), edge_width(1.0)
    widths = [
        {"max": 0.0, "maxVPValue": thin, "includeMin": False, "includeMax": False},
        {"min": 0.0, "minVPValue": thin, "max": 1.0, "maxVPValue": wide}
        | {"includeMin": True, "includeMax": True},
        {"min": 1.0, "minVPValue": wide, "includeMin": False, "includeMax": False},
    ]
    return {
        "default": {
            "network": {"NETWORK_BACKGROUND_COLOR": "#FFFFFF"},
            "node": {
                "NODE_SHAPE": "round-rectangle",
                "NODE_BACKGROUND_COLOR": FILL,
                "NODE_BORDER_WIDTH": 0.0,
                "NODE_HEIGHT": NODE_HEIGHT,
                "NODE_WIDTH": node_width(""),
                "NODE_LABEL_COLOR": "#000000",
                "NODE_LABEL_FONT_SIZE": 12,
            },
            "edge": {
                "EDGE_LINE_COLOR": NEUTRAL,
                "EDGE_LINE_STYLE": "solid",
                "EDGE_TARGET_ARROW_SHAPE": "none",
                "EDGE_WIDTH": edge_width(None),
            },
        },
        "nodeMapping": {
            "NODE_LABEL": _mapping("PASSTHROUGH", "nodes", "name"),
            "NODE_WIDTH": _mapping("PASSTHROUGH", "nodes", "width"),
        },
        "edgeMapping": {
            "EDGE_LINE_COLOR": colours,
            "EDGE_TARGET_ARROW_COLOR": colours,
            "EDGE_TARGET_ARROW_SHAPE": _discrete("edges", "head", heads),
            "EDGE_LINE_STYLE": _discrete("edges", "line", lines),
            "EDGE_WIDTH": _mapping("CONTINUOUS", "edges", "confidence", map=widths),
        },
    }


def _discrete(owner: str, attribute: str, looks: Mapping[Any, str]) -> dict[str, object]:
    entries = [{"v": value, "vp": look} for value, look in looks.items()]
    return _mapping("DISCRETE", owner, attribute, map=entries)


def _mapping(kind: str, owner: str, attribute: str, **more: object) -> dict[str, object]:
    definition = {"attribute": attribute, "type": _TYPES[owner][attribute], **more}
    return {"type": kind, "definition": definition}
