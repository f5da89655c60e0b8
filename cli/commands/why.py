"""`tiltyard why`: tell why a decision was made."""

from collections.abc import Iterable
from typing import Annotated

import typer

from tiltyard import logs
from tiltyard.logs.explaining.moments import read_zone
from tiltyard.logs.wording.text import compact
from tiltyard.messages import BadInput

from ..console import print_json, say, say_errors, say_unfinished
from ..options import JsonOption, WhoOption


def why(
    log: Annotated[str, typer.Argument(help="A log or URL#ID; or to search, a folder or a URL.")],
    seq: Annotated[int | None, typer.Argument(help="The record to explain.")] = None,
    command: Annotated[
        str | None, typer.Option(metavar="ID", help="Find the command that had this id.")
    ] = None,
    who: WhoOption = None,
    ability: Annotated[str | None, typer.Option(metavar="NAME", help="What was pressed.")] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="21:04, 21:04:30, 21:04+08:00 or '2026-03-01 21:04'."),
    ] = None,
    zone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as Asia/Shanghai. By default, this machine's."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Tell why a decision was made. Exits 1 if no press fits, 2 for a log that cannot be read."""
    clocks = None if zone is None else read_zone(zone)
    searching = any(each is not None for each in (command, who, ability, at))
    if searching == (seq is not None):
        cause = "give either a SEQ, or some of --command, --who, --ability and --at"
        raise BadInput.at(None, cause)
    if seq is not None:
        story = logs.why(log, seq, clocks)
        if json:
            print_json(story)
        else:
            _tell(story)
        return
    found = logs.search([log], command=command, who=who, ability=ability, at=at, zone=clocks)
    if json:
        print_json(found)
    else:
        _list(found)
        if at and found.near and not zone:
            say("If that time is from another time zone, name it with --zone.")
    say_errors(found.errors)
    raise typer.Exit(2 if found.errors else 0 if found.total else 1)


def _list(found: logs.Search) -> None:
    say((found.summary, "bold"))
    if found.total > len(found.matches):
        say(f"The latest {len(found.matches)}:")
    if found.near:
        say("The nearest:")
    for match in found.matches or found.near:
        meta = "" if match.meta is None else f"  {compact(match.meta)}"
        say((f"  {match.time or 'no time'}  {match.log} {match.seq}{meta}", "dim"))
        say(f"    {match.asked} ", (match.verdict, "red" if match.refused else "cyan"))
    told = {f"{story.log}: {story.caveat}" for story in found.stories}
    say_unfinished([caveat for caveat in found.caveats if caveat not in told])
    for story in found.stories:
        say()
        _tell(story)


def _tell(story: logs.Story) -> None:
    decision, record = story.decision, story.decision.record
    place = f"{story.log}, record {record['seq']}, tick {record['tick']}, round {story.round}"
    say((f"{place}, {story.time}" if story.time else place, "dim"))
    say((decision.sentence, "bold red" if decision.refused else "bold"))
    say()
    facts: dict[str, Iterable[str | None]] = {
        "Track": [story.track],
        "Phase": [story.phase],
        "Sides": story.sides,
        "Terms": story.terms,
        "Rule": [f"{record['reason']}: {story.rule}" if story.rule else record["reason"]],
        "Code": [story.decided_by],
        "Next": [story.next],
    }
    for label, lines in facts.items():
        for index, line in enumerate(filter(None, lines)):
            say((f"  {'' if index else label:<7}", "dim"), line)
    _thread(story, "What led to it", story.chain)
    for ground in story.grounds:
        _thread(story, ground.claim, ground.steps, ground.terms)
    if story.consequences:
        _thread(story, "What followed", story.consequences)
    if story.more_consequences:
        say(("  ... and more", "dim"))
    if story.ending:
        _thread(story, story.ending.claim, story.ending.steps)
    if story.caveat:
        say()
        say((f"{story.log}: {story.caveat}", "yellow"))


def _thread(
    story: logs.Story, heading: str, steps: Iterable[logs.StoryStep], terms: Iterable[str] = ()
) -> None:
    say()
    say((heading, "bold"))
    for line in terms:
        say(f"  {line}")
    for step in steps:
        if (cause := step.record["cause"]) is not None and cause < story.begins:
            say((f"  {cause:>12}  A record from before this log.", "dim"))
        place = f"  t{step.record['tick']:<5} {step.record['seq']:>5}  "
        say((place, "dim"), (step.sentence, "red" if step.refused else ""))
