"""What a run is created with, and the choices remembered from last time."""

from dataclasses import dataclass, replace
from typing import Self

from compaction.context.model import Model, ModelError, ModelRef
from explorer import providers
from explorer.common.errors import invalid_if
from explorer.common.threads import in_database
from explorer.runs.models import Preference, Run
from explorer.runs.store import probe_sets
from fanout import DEFAULT_PROBES, Probe
from fanout.scheduler import Schedule

SYSTEM_PROMPT = "You are a helpful assistant. Answer clearly and concisely, in markdown."
_HELD = ("system_prompt", "thinking", "schedule", "compact_at", "compact_with")


@dataclass(frozen=True, slots=True)
class Setup:
    answer_model: ModelRef
    fanout_model: ModelRef | None = None
    """`None` matches the answer model."""
    system_prompt: str = SYSTEM_PROMPT
    use_tools: bool = True
    thinking: bool = True
    probe_set: str = probe_sets.STANDARD
    probes: tuple[Probe, ...] = DEFAULT_PROBES
    schedule: Schedule = "auto"
    compact_at: int = 0
    """The percent of the window at which the context is compacted unasked; 0 for never."""
    compact_with: str = "ledger"

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(
            run.answer_ref,
            None if run.fanout_model == run.answer_model else run.fanout_ref,
            run.system_prompt,
            run.use_tools,
            run.thinking,
            run.probe_set,
            tuple(Probe.from_json(probe) for probe in run.probes),
            run.schedule,  # type: ignore[arg-type]
            run.compact_at,
            run.compact_with,
        )

    @property
    def locked(self) -> tuple[object, ...]:
        """What shapes the prefix, and so cannot change within a run."""
        fanout_model = self.fanout_model or self.answer_model
        return (self.answer_model, fanout_model, self.system_prompt, self.use_tools, self.thinking)


def choose_model(typed: str, default: ModelRef | None) -> tuple[ModelRef | None, str]:
    """The model that a field names, and a notice if the default stands in for a bare name."""
    if not (typed := typed.strip()):
        return default, ""
    if "/" not in typed:
        used = default or "the answer model"
        return default, f"“{typed}” names no provider, so {used} is used. Write provider/model."
    with invalid_if(ValueError, ModelError):
        ref = ModelRef.parse(typed)
        providers.open_model(ref)
    return ref, ""


def open_model(run: Run, ref: ModelRef) -> Model:
    """A model under the run's settings, which are the same for answers and probes."""
    window = run.window if ref == run.answer_ref else None
    return providers.open_model(ref, thinking=run.thinking, session_key=run.id, window=window)


def remember(**choices: object) -> None:
    for key, value in choices.items():
        Preference.objects.update_or_create(key=key, defaults={"value": value})


def hold_for_page(setup: Setup | None) -> None:
    """Keep the rest of a header for the start page, until it starts a run. `None` lets it go."""
    remember(held={name: getattr(setup, name) for name in _HELD} if setup else {})


async def page_setup() -> Setup:
    """The start page's setup: the default, plus the settings that New run passed on."""
    held = await in_database(Preference.objects.filter(key="held").first)
    return replace(await default_setup(), **(held.value if held else {}))


async def default_setup() -> Setup:
    """The user's last choices where they still hold, else the defaults."""
    last, set_name, probes = await in_database(_remembered)
    last_model = ModelRef.parse(str(last["answer_model"])) if "answer_model" in last else None
    return Setup(
        await providers.default_model(last_model),
        ModelRef.parse(str(last["fanout_model"])) if last.get("fanout_model") else None,
        use_tools=bool(last.get("use_tools", True)),
        probe_set=set_name,
        probes=probes,
    )


def _remembered() -> tuple[dict[str, object], str, tuple[Probe, ...]]:
    last = dict(Preference.objects.values_list("key", "value"))
    name = last["probe_set"] if last.get("probe_set") in probe_sets.names() else probe_sets.STANDARD
    return last, name, probe_sets.named(name)
