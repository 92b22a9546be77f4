"""What a search says that has ruled out every better score."""

from engine.notes import Note, with_code


def reworded(note: Note) -> Note:
    """Older projects hold this note in words that suggest a true network."""
    return best_score_note(**note.values) if with_code([note], "proven_optimal") else note


def best_score_note(max_parents: int | None) -> Note:
    within = "" if max_parents is None else f" with at most {max_parents} parents for each variable"
    text = (
        f"Under this model, no network{within} has a better score. "
        "That does not show that its edges are true."
    )
    return Note("proven_optimal", text, max_parents=max_parents)
