"""Writes reasons.md from the catalogue: `uv run python docs/make_reasons.py`."""

from pathlib import Path

from tiltyard.messages import CATALOGUE, Explanation
from tiltyard.messages.catalogue import ANY_COMMAND

INTRODUCTION = """\
# Reasons

Every reason that a record can give, by event. Braces name the record's own
[fields](log.md). A reason in bold is a refusal: its answer has `accepted` false.
The rule of arbitration behind a reason is in italics.
`tiltyard.messages.explain(event, reason)` gives a row; `make_reasons.py` writes this page.
"""


def row(entry: Explanation) -> str:
    reason = f"**`{entry.reason}`**" if entry.refuses else f"`{entry.reason}`"
    meaning = f"{entry.sentence} *{entry.rule}*" if entry.rule else entry.sentence
    return f"| {reason} | {meaning} | `{entry.decided_by}` | {entry.next} |"


def page() -> str:
    lines = [INTRODUCTION]
    for event in dict.fromkeys(event for event, _ in CATALOGUE):
        lines.append("## Under any command's event" if event == ANY_COMMAND else f"## `{event}`")
        lines += ["", "| Reason | Meaning | Decided by | Who cleans up |", "|---|---|---|---|"]
        lines += [*(row(entry) for entry in CATALOGUE.values() if entry.event == event), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("reasons.md").write_text(page(), "utf-8")
