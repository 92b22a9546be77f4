"""Columns that analysis programs add to cells, in FCS files and in tables alike."""

import re
from collections.abc import Sequence

from engine.names import name_key

_NUMBER = r"( ?(id|no|nr|num|number|index|idx))"
# Each is matched against a whole name, in words, so that Clusterin, PCNA and SNED1 stay.
_KINDS = {
    "it is a coordinate that an analysis added": re.compile(
        r"(\w+ ){0,3}((t|vi|opt|fit|bh|h|net|cen) ?sne|[a-z]{0,4}umap|phate|trimap|pacmap|densmap"
        r"|embedsom|isomap|diffmap|diffusion ?(map|component))[\dxyz]*( .*)?"
        r"|(x )?(pca ?|(pc|dc|ic|lsi|mds|harmony|scvi) )\d+|(\w+ ){0,2}pseudotime\d*( \w+)?"
    ),
    "it is a cluster or a label that an analysis added": re.compile(
        r"(\w+ ){0,3}(flowsom|r?phenograph|leiden|louvain|k ?means|x ?shift|clusterx|densvm"
        r"|snn res|meta ?cluster)\w*( .*)?"
        rf"|(\w+ )?(cluster(s|ing)?|(sub)?population|cell ?type|label|gate)({_NUMBER}s?| labels?)?"
        r"|(cluster|som) ?(\d+|[xy])|spade( .*)?"
    ),
    "it is an identifier": re.compile(
        rf"(omiq|orig(inal)? ?)?(event|cell|row|file|sample|object|image){_NUMBER}|original id"
        r"|file scattered"
        r"|(metadata|parent|children) .+"
    ),
    "it is a setting of the experiment": re.compile(
        r"(dose|conc(entration)?|dilution|moi)( ([nuμmp]?[mg]|i?u)( [mu]?l)?)?"
    ),
    "it is a measure of quality that an analysis added": re.compile(
        r"(log1p )?(n(count|feature)s?( .*)?|n ?(genes?|counts|umis?)( .*)?|total counts( .*)?)"
        r"|(pct|percent) ?(counts.*|mt|mito\w*|ribo\w*|rp|hb)|(doublet|scrublet|s|g2m) scores?"
        r"|remove from all|good ?(vs ?bad|cells)|flow ?(ai|cut|clean)( .*)?|peacoqc( .*)?"
    ),
    "it is a cell's place or shape in an image": re.compile(
        r"(\w+ )?(location|areashape) .+|(\w+ )?centroid( .*|[xyz])?"
        r"|[xyz] ?(centroid|pos(ition)?|coord(inate)?)|(center|centre|pos(ition)?|spatial) ?[xyz]"
    ),
}
_COMPONENT = re.compile(r"(pc|dc)\d+")
_ANY = re.compile("|".join(f"(?:{form.pattern})" for form in (*_KINDS.values(), _COMPONENT)))


def added_columns(names: Sequence[str]) -> dict[int, str]:
    """By position, why each such column is no variable."""
    words = (" ".join(re.findall(r"[^\W_]+", name_key(name))) for name in names)
    found = {at: name for at, name in enumerate(words) if _ANY.fullmatch(name)}
    reasons = {}
    for at, name in found.items():
        if not (component := _COMPONENT.fullmatch(name)):
            reasons[at] = next(why for why, form in _KINDS.items() if form.fullmatch(name))
        elif {f"{component[1]}1", f"{component[1]}2"} <= set(found.values()):  # PC5 is a dye
            reasons[at] = next(iter(_KINDS))
    return reasons
