"""Ask several things of one context at once, and measure what each cost."""

from fanout.probes import DEFAULT_PROBES, WARM_PROBES, Probe
from fanout.results import ProbeResult
from fanout.runner import run_fanout

__all__ = ["DEFAULT_PROBES", "WARM_PROBES", "Probe", "ProbeResult", "run_fanout"]
