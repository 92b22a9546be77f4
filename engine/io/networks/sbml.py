"""SBML Level 3 with the Qualitative Models package (Chaouiya et al. 2013, BMC Syst Biol 7:135)."""

from collections.abc import Mapping
from xml.etree import ElementTree as xml

from engine.io.networks.bnet import SYNCHRONOUS, described
from engine.io.networks.captions import labels
from engine.io.networks.graphml import xml_safe
from engine.io.networks.identifiers import identifiers
from engine.network.boolean_rules import Is, Join, Rule, rules
from engine.network.network import Network

CORE = "http://www.sbml.org/sbml/level3/version1/core"
QUAL = "http://www.sbml.org/sbml/level3/version1/qual/version1"
MATHML = "http://www.w3.org/1998/Math/MathML"
XHTML = "http://www.w3.org/1999/xhtml"
COMPARTMENT = "_cell"  # all ids share one namespace, and no gene's starts with an underscore


def sbml(network: Network) -> bytes:
    ids = identifiers(network.nodes)
    package = {"xmlns:qual": QUAL, "qual:required": "true"}
    root = xml.Element("sbml", package, xmlns=CORE, level="3", version="1")
    model = xml.SubElement(root, "model", id="_network", name="Cellwire network")
    _add_notes(model, SYNCHRONOUS, *labels(network))
    compartments = xml.SubElement(model, "listOfCompartments")
    extent = {"size": "1", "units": "dimensionless"}  # validators warn without one
    xml.SubElement(compartments, "compartment", extent, id=COMPARTMENT, constant="true")
    species = _add(model, "listOfQualitativeSpecies")
    transitions = _add(model, "listOfTransitions")
    for name, rule in rules(network).items():
        _add(
            species,
            "qualitativeSpecies",
            id=ids[name],
            name=xml_safe(name),
            compartment=COMPARTMENT,
            constant="false",
            maxLevel="1",
        )
        _add_transition(transitions, ids[name], rule, ids)
    xml.indent(root)
    return xml.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"


def _add_transition(parent: xml.Element, target: str, rule: Rule, ids: Mapping[str, str]) -> None:
    transition = _add(parent, "transition", id=f"_to_{target}")
    if rule.inputs:  # no list may be empty
        inputs = _add(transition, "listOfInputs")
        for edge in rule.inputs:
            element = _add(
                inputs,
                "input",
                qualitativeSpecies=ids[edge.source],
                transitionEffect="none",
                sign="positive" if edge.sign > 0 else "negative",
            )
            _add_notes(element, described(edge, ids))
    outputs = _add(transition, "listOfOutputs")
    _add(outputs, "output", qualitativeSpecies=target, transitionEffect="assignmentLevel")
    terms = _add(transition, "listOfFunctionTerms")
    _add(terms, "defaultTerm", resultLevel="1" if rule.formula is True else "0")
    if not isinstance(rule.formula, bool):
        term = _add(terms, "functionTerm", resultLevel="1")
        _add_formula(xml.SubElement(term, "math", xmlns=MATHML), rule.formula, ids)


def _add_formula(parent: xml.Element, formula: Is | Join, ids: Mapping[str, str]) -> None:
    applied = xml.SubElement(parent, "apply")
    if isinstance(formula, Is):
        xml.SubElement(applied, "eq")
        xml.SubElement(applied, "ci").text = ids[formula.node]
        xml.SubElement(applied, "cn", type="integer").text = str(int(formula.on))
        return
    xml.SubElement(applied, formula.by)
    for part in formula.parts:
        _add_formula(applied, part, ids)


def _add(parent: xml.Element, tag: str, **attributes: str) -> xml.Element:
    qualified = {f"qual:{key}": value for key, value in attributes.items()}
    return xml.SubElement(parent, f"qual:{tag}", qualified)


def _add_notes(parent: xml.Element, *sentences: str) -> None:
    xml.SubElement(xml.SubElement(parent, "notes"), "p", xmlns=XHTML).text = " ".join(sentences)
