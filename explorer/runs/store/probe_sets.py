"""Named lists of probes: the two built in, and the user's own."""

from collections.abc import Sequence

from compaction.context.json_values import Json
from explorer.common import limits
from explorer.common.errors import Refusal, TooLarge, invalid_if
from explorer.runs.models import ProbeSet
from fanout import DEFAULT_PROBES, WARM_PROBES, Probe

STANDARD = "Standard"
WARM = "Warm"
BUILT_IN = {STANDARD: DEFAULT_PROBES, WARM: WARM_PROBES}


def names() -> list[str]:
    return [*BUILT_IN, *ProbeSet.objects.values_list("name", flat=True)]


def named(name: str) -> tuple[Probe, ...]:
    """The probes of a set that are switched on."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if saved := ProbeSet.objects.filter(name=name).first():
        return tuple(Probe.from_json(probe) for probe in saved.probes if not probe.get("off"))
    raise Refusal(f"There is no probe set {name!r}. Pick one of: {', '.join(names())}.")


def parse(data: Sequence[Json]) -> tuple[Probe, ...]:
    """Probes from outside, checked."""
    if len(data) > limits.PROBES_PER_RUN:
        raise TooLarge(f"A run takes at most {limits.PROBES_PER_RUN} probes. Remove some.")
    with invalid_if(ValueError):
        probes = tuple(Probe.from_json(item) for item in data)
        for probe in probes:
            probe.check()
    ids = [probe.id for probe in probes]
    if repeated := next((id_ for id_ in ids if ids.count(id_) > 1), None):
        raise Refusal(f"Two probes have the id {repeated!r}. Give each its own.")
    return probes
