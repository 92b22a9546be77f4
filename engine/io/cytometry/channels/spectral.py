"""Raw readings of a spectral cytometer, each of which holds the light of many dyes."""

import re
from collections import Counter
from collections.abc import Sequence

from engine.io.cytometry.channels.names import Channel

MIN_DETECTORS = 10  # of one laser; an instrument with a filter for each dye has up to eight
MIN_UNSORTED = 32  # where the names tell no laser

# As Cytek, BD, Agilent and Beckman Coulter name them; Sony; Thermo Fisher; and by number alone.
_DETECTOR = re.compile(
    r"(uv|u|v|b|yg|y|r|ir) ?\d+(?: \d{3})?|(\d{0,3} ?ch) ?\d+|(\d{3}) ?nm \d{3} \w+|(fl) ?\d+"
)


def raw_detectors(channels: Sequence[Channel]) -> set[int]:
    """All numbered detectors, if some laser has many without a marker."""

    def laser(channel: Channel) -> str | None:
        match = _DETECTOR.fullmatch(channel.pulse[0])
        return match[match.lastindex or 0] if match else None

    labelled = [Channel(channel.label) for channel in channels]
    counts = Counter({each.pulse[0]: laser(each) for each in labelled}.values())
    lasers = {
        name
        for name, count in counts.items()
        if name and count >= (MIN_UNSORTED if name == "fl" else MIN_DETECTORS)
    }
    return {at for at, c in enumerate(channels) if lasers and (laser(c) or laser(labelled[at]))}
