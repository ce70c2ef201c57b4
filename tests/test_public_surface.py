"""Programs are written against these names: add one on purpose, and never take one away."""

import re
from importlib import import_module

import pytest

from tests.support.stored import FIXTURES
from tests.support.surface import surface
from tests.test_docs import PAGES, examples

PUBLIC = {
    "compaction": """
        ClientModel Scorecard State compact_sync read_state score
        Compaction CompactionError Job Message Model ModelError ModelRef Options Plan Rates Reply
        Request Sizer Strategy TextDelta ToolCall ToolSpec Traits Usage ask_about assistant
        compact complete estimate_text get_strategy handoff lost_literals payback problems
        register repair shared_tokens strategies system take_quiz tool_result user
        with_pinned_facts with_summary write_quiz
    """,
    "fanout": """
        DEFAULT_PROBES WARM_PROBES Probe ProbeResult run_fanout
    """,
    "explorer.providers": """
        STARTER default_model list_models open_model shutdown
    """,
    "explorer.tools": """
        TOOL_SPECS run_tool
    """,
    "explorer.explorations": """
        Exploration ManifestError Member Projection SavedExplorationStore TranscriptError
        UnknownExploration context_at find_beats infer_explorations project_sessions read_file
        search_exploration
    """,
}


@pytest.mark.parametrize("package", PUBLIC)
def test_a_package_exports_just_these_names(package):
    module = import_module(package)
    assert sorted(module.__all__) == sorted(PUBLIC[package].split())
    assert all(hasattr(module, name) for name in module.__all__)


def test_every_released_name_flag_and_route_is_still_there():
    released = (FIXTURES / "surface.txt").read_text("utf-8").splitlines()
    assert sorted(set(released) - set(surface())) == []


def test_the_docs_import_nothing_internal():
    code = "\n".join(example for page in PAGES for example in examples(page))
    imports = re.findall(
        r"^from ((?:compaction|fanout|explorer)\S*) import (\([^)]*|.*)", code, re.M
    )
    assert imports
    for package, names in imports:
        assert set(re.findall(r"\w+", names)) <= set(PUBLIC[package].split())
