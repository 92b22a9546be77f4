"""What the methods text says of each search on time series."""

from collections.abc import Iterator

from engine.names import counted
from engine.notes import with_code
from engine.optimise.prescreening import CANDIDATES
from engine.regulation.continuous.method import ContinuousSettings
from engine.regulation.factored.method import FactoredSettings
from engine.regulation.pallas.method import BooleanSettings, PallasSettings
from engine.report import citations as works
from engine.report.citations import Bibliography
from engine.run.result import Result

LEVELS = {
    "auto": "shared or per-gene levels, as BIC preferred",
    "shared": "levels shared by all genes",
    "per-gene": "each gene's own levels",
}
SELF_CHECK = (
    "In a self-check, each gene's regulators were weighed against explanations that need no edge "
    "(its own past, a course shared by all series and factors shared by all genes) and against "
    "decoys (regulators as they ran in another series or at another time). If there were several "
    "series, each next sample of left-out series was forecast from the regulators, which had been "
    "chosen on all the data, and from those alternatives. An on/off model failed if the genes "
    "changed gradually, and a kinetic one if linked genes had correlated residuals or many "
    "regulators were not confirmed; otherwise "
    "unconfirmed edges kept less of their confidence. After a failure, all pairs were ranked below "
    "0.5, by the model together with the correlation of each regulator with its target's next "
    "sample."
)


def pallas(result: Result, settings: PallasSettings, cite: Bibliography) -> Iterator[str]:
    yield _boolean_model(result, settings, cite)
    particles = with_code(result.network.notes, "particle_filter")
    likelihood = (
        f"an auxiliary particle filter {cite(works.PARTICLES)} of {settings.particles:,} particles"
        if particles
        else "an exact filter"
    )
    yield (
        f"The score was the log-likelihood per time point, from {likelihood} with a flip "
        f"probability of {settings.flip_probability:g}, less {settings.edge_penalty:g} for each "
        "edge."
    )
    sizes = [f"recipe {settings.recipe}", f"effort {settings.effort:g}"]
    sizes += [counted(settings.fish, "fish", "fish")] if settings.fish else []
    sizes += [counted(settings.iterations, "iteration")] if settings.iterations else []
    search = f"It was maximised by mixed fish school search ({', '.join(sizes)})"
    starts = counted(settings.polish_starts, "start")
    local = f", and by a local search of one gene's rule at a time from up to {starts}"
    yield f"{search}{local if settings.polish_starts else ', with no local search'}."
    for note in with_code(result.network.notes, "surrogate"):
        yield _surrogate(cite, **note.values)
    if settings.tuning_trials:
        yield f"Optuna tuned the school in {counted(settings.tuning_trials, 'trial')}."
    if settings.repeats > 1:
        yield f"The network holds the signed edges that most of {settings.repeats:,} runs found."
    if result.network.ranking is not None:
        yield _confidence("rules of its target", settings.least_confidence)


def factored(result: Result, settings: FactoredSettings, cite: Bibliography) -> Iterator[str]:
    yield _boolean_model(result, settings, cite)
    flips = f"{settings.flip_probability:g}" if settings.flip_probability else "estimated"
    yield (
        f"Each gene's rule, of up to {counted(settings.regulators, 'regulator')}, was fitted on "
        f"its own by a beam search of width up to {settings.beam}, in turn with belief propagation "
        f"over the genes' states, for at most {counted(settings.sweeps, 'sweep')}. The flip "
        f"probability was {flips}."
    )
    weight = ", weighted by a permutation test of time order"
    yield _confidence("rules of its target", settings.least_confidence, weight)


def continuous(result: Result, settings: ContinuousSettings, cite: Bibliography) -> Iterator[str]:
    yield (
        "Each gene's level was modelled as relaxing towards one set by up to "
        f"{counted(settings.max_regulators, 'regulator')}, with the likelihood from a Kalman "
        f"filter. A Gibbs sampler drew the regulators in {counted(settings.sweeps, 'sweep')}, of "
        "which the first quarter was discarded."
    )
    if settings.undeclared_treatments:
        yield "The model allowed for undeclared treatments."
    yield _confidence("samples", settings.least_confidence, ", rescaled to fit simulated data")


def _surrogate(cite: Bibliography, name: str, screens: bool) -> str:
    surrogate = f"A surrogate ({name})"
    if screens:
        return (
            f"{surrogate}, adapted from SMFSS {cite(works.SMFSS)}, chose which of {CANDIDATES} "
            "random steps each fish tried; only the true score decided whether a step was kept."
        )
    return (
        f"{surrogate} replaced the true score in some iterations, as in SMFSS "
        f"{cite(works.SMFSS)}; only a true score could make a network the best."
    )


def _boolean_model(result: Result, settings: BooleanSettings, cite: Bibliography) -> str:
    noise = settings.observations.replace("-", " ").replace("gauss", "Gauss").replace("poi", "Poi")
    noise = "a noise model chosen by BIC" if noise == "auto" else f"{noise} noise"
    levels = LEVELS[settings.levels]
    found = with_code(result.network.notes, "observation_model")
    if found and "auto" in (settings.observations, settings.levels):
        noise = f"{found[0].values['noise']} noise"
        levels = (
            f"{LEVELS['shared' if found[0].values['shared'] else 'per-gene']}, as BIC preferred"
        )
    steps = " Every gap between samples counted as one step." * (settings.time_steps == "equal")
    return (
        f"The genes were modelled as a partially observed Boolean network, as in PALLAS "
        f"{cite(works.PALLAS)}, with {noise} and {levels}.{steps}"
    )


def _confidence(among: str, least: float, adjusted: str = "") -> str:
    cut = f"; the finished network leaves out edges below {least:g}" if least else ""
    return (
        f"An edge's confidence began as the posterior share of the {among} that hold it"
        f"{adjusted}{cut}."
    )
