"""Do the readers count what FOLDER/EXPECTED.tsv says, and does every other transcript there read?

The table has a row a file: `file`, `human_prompts`, `answered_commands`, `tool_calls` and
`output_tokens`, over all branches. A note such as "4 prompts on the live branch" gives the Beats.
"""

import argparse
import csv
import re
import sys
from pathlib import Path

from compaction import problems
from explorer.transcripts.base.files import Reading, TranscriptError
from explorer.transcripts.beats import context_at, find_beats
from explorer.transcripts.registry import detect, files_in, read_file, read_sessions


def mismatches(folder, row):
    transcript = read_file(folder / row["file"])
    if not row["human_prompts"]:
        return []
    prompts = int(row["human_prompts"]) + int(row["answered_commands"] or 0)
    live = re.search(r"(\d+) prompts on the live branch", row["notes"] or "")
    beats = sum(beat.number > 0 for beat in find_beats(transcript.entries))
    output = int(row["output_tokens"]) if row["output_tokens"] else None
    pairs = {
        "prompts": (beats + transcript.abandoned_prompts, prompts),
        "beats": (beats, int(live[1]) if live else prompts),
        "tool calls": (transcript.tool_calls, int(row["tool_calls"])),
        "output tokens": (transcript.output_tokens, output),
    }
    return [
        f"{name}: {got}, not {wanted}" for name, (got, wanted) in pairs.items() if got != wanted
    ]


def faults(path):
    try:
        transcripts = list(read_sessions(Reading(path), detect(path)))
    except TranscriptError as error:
        return [str(error)]
    return [
        f"beat {beat.number}: {problem}"
        for transcript in transcripts
        for beat in find_beats(transcript.entries)
        for problem in problems(context_at(transcript.entries, beat.number))
    ]


def report(label, found):
    for name, complaints in found.items():
        for complaint in complaints:
            print(f"{name}: {complaint}")
    print(f"{sum(not complaints for complaints in found.values())} of {len(found)} {label}")
    return not any(found.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.absolute()
    with (folder / "EXPECTED.tsv").open(encoding="utf-8", newline="") as file:
        rows = {
            row["file"]: mismatches(folder, row) for row in csv.DictReader(file, delimiter="\t")
        }
    files = {path: faults(path) for path in files_in(folder)}
    passed = [
        report("rows come out right", rows),
        report("files read, with a valid context at every beat", files),
    ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
