import numpy as np
import pytest

from engine.network.metrics import assess, compare
from engine.network.network import Edge, Network


def network(text):
    edges = tuple(Edge(a, b, directed=link == ">") for a, link, b in text.split())
    return Network(tuple("ABCD"), edges)


@pytest.mark.parametrize(
    ("found", "reference", "precision", "recall", "shd"),
    [
        ("a>b b>c", "A>B B>C", 1, 1, 0),
        ("B>A", "A>B", 0, 0, 1),
        ("B-A", "A>B", 0.5, 0.5, 1),
        ("B-A", "A-B", 1, 1, 0),
        ("A>B", "A>B B>A", 1, 0.5, 1),
        ("A-B", "A>B B>A", 0.5, 0.25, 1),
        ("A>A A>B A>B", "A>B", 0.5, 1, 1),
        ("", "A>B C>D", 0, 0, 2),
    ],
)
def test_worked_examples(found, reference, precision, recall, shd):
    result = compare(network(found), network(reference))
    assert (result.precision, result.recall, result.shd) == (precision, recall, shd)


@pytest.mark.parametrize("seed", range(10))
def test_directed_networks_agree_with_counting_in_matrices(seed):
    found, true = (np.random.default_rng(seed).random((2, 7, 7)) < 0.35) & ~np.eye(7, dtype=bool)
    names = tuple("ABCDEFG")
    result = compare(
        *(
            Network(names, tuple(Edge(names[a], names[b]) for a, b in np.argwhere(matrix)))
            for matrix in (found, true)
        )
    )
    wrong = found != true
    assert result.f1 == pytest.approx(2 * (found & true).sum() / (found.sum() + true.sum()))
    assert result.accuracy == pytest.approx(1 - wrong.sum() / 42)
    assert result.shd == np.triu(wrong | wrong.T).sum()


@pytest.mark.parametrize(
    ("found", "reference", "correct", "compared"),
    [
        ([Edge("A", "B"), Edge("B", "C", sign=-1)], [Edge("a", "b"), Edge("b", "c")], 1, 2),
        ([Edge("A", "B")], [Edge("A", "B", sign=0)], 0, 0),
        ([Edge("A", "B")], [Edge("B", "A")], 0, 0),
        ([Edge("A", "B", False, -1)], [Edge("B", "A", sign=-1)], 1, 1),
        ([Edge("A", "B")], [Edge("A", "B"), Edge("A", "B", sign=-1)], 0, 0),
        ([Edge("A", "B")], [Edge("A", "B"), Edge("B", "A", sign=-1)], 1, 1),
    ],
)
def test_signs_count_on_correct_edges_to_which_both_give_one(found, reference, correct, compared):
    result = compare(*(Network(tuple("ABC"), tuple(edges)) for edges in (found, reference)))
    assert (result.signs_correct, result.signs_compared) == (correct, compared)


def test_case_counts_where_a_search_has_both_spellings():
    found = Network(("dl", "Dl", "twi"), (Edge("Dl", "twi", confidence=0.9),))
    assessed = assess(found, Network(("dl", "Twi"), (Edge("dl", "Twi"),)))
    assert (assessed.comparison.correct, assessed.comparison.shd) == (0, 2)
    assert assessed.difference.statuses == {("Dl", "twi"): "first", ("dl", "twi"): "second"}
    assert compare(found, Network(("Dl", "TWI"), (Edge("Dl", "TWI"),))).f1 == 1
