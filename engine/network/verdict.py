"""What a run's self-check found."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["supported", "unchecked", "unsupported"]


@dataclass(frozen=True)
class Verdict:
    """`unchecked`: there was nothing to leave out, and no sign of misfit.

    The network's confidences have already come down as far as the check demands.
    """

    status: Status
    reasons: tuple[str, ...]  # sentences: what was tried, and what came of it
    advice: tuple[str, ...] = ()  # sentences: what would help


# In place of the verdict that a network lacks.
UNFINISHED_RUN = Verdict(
    "unchecked",
    (
        "This network is from before the end of its search, so the self-check has not run on it "
        "and its confidences may be far too high.",
    ),
    ("Resume the search if it was stopped, and use the network with which it ends.",),
)
OLDER_RUN = Verdict(
    "unchecked",
    (
        "This run holds no self-check, as those of earlier releases do not, so its confidences "
        "may be far too high.",
    ),
    ("Search the same data again with this release.",),
)
