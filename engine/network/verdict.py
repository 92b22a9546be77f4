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
