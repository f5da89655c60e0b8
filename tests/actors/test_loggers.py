"""The host's logger: each way of joining structlog to `logging`, and loggers that misbehave."""

import io
import json
import logging
from typing import get_args

import attrs
import pytest
import structlog
from kit import DUEL, HERO, RULES, Fight
from structlog import processors, stdlib

from tiltyard.actors import SyncBattle, replay
from tiltyard.actors.hosting import open_arena
from tiltyard.combat import Hooks
from tiltyard.logs import LogReader, audit
from tiltyard.logs.reader import ENVELOPE
from tiltyard.messages import Apply, Command, Look, Press, decisions, effects, to_json

RESERVED = {*vars(logging.makeLogRecord({})), "message", "asctime"}
PRELUDE = [
    stdlib.filter_by_level,
    stdlib.add_logger_name,
    stdlib.add_log_level,
    stdlib.PositionalArgumentsFormatter(),
    processors.StackInfoRenderer(),
    processors.format_exc_info,
    processors.UnicodeDecoder(),
]


class Extras(logging.Formatter):
    """Renders what was given as `extra`, as a JSON formatter does."""

    def format(self, record):
        fields = {key: value for key, value in vars(record).items() if key not in RESERVED}
        trace = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps({"event": record.getMessage(), **fields, **trace})


PLAIN = logging.Formatter()
WITHIN_LOGGING = stdlib.ProcessorFormatter(
    foreign_pre_chain=[stdlib.ExtraAdder()],
    processors=[stdlib.ProcessorFormatter.remove_processors_meta, processors.JSONRenderer()],
)
# The last processor, the formatter, and what a record's `name` is called.
RECIPES = {
    "render_to_log_kwargs": (stdlib.render_to_log_kwargs, Extras(), "name_"),
    "render_to_log_args_and_kwargs": (stdlib.render_to_log_args_and_kwargs, Extras(), "name_"),
    "rendering within structlog": (processors.JSONRenderer(), PLAIN, "name"),
    "ProcessorFormatter": (stdlib.ProcessorFormatter.wrap_for_formatter, WITHIN_LOGGING, "name"),
}


@pytest.fixture
def handler():
    """That of the standard library's logger `game`, at INFO."""
    handler, logger = logging.StreamHandler(io.StringIO()), logging.getLogger("game")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    yield handler
    logger.removeHandler(handler)
    structlog.reset_defaults()


def configure(last):
    structlog.configure(
        processors=[*PRELUDE, last],
        wrapper_class=stdlib.BoundLogger,
        logger_factory=stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    return structlog.get_logger("game")


def fight(path, logger):
    hooks = Hooks(effects={"smite": lambda request: 1 // 0})
    roster = [HERO | {"meta": {"guild": ["a"]}}, DUEL[1]]
    with SyncBattle(RULES, roster, log=path, logger=logger, hooks=hooks, seed=1, meta=[1]) as it:
        it.send(Press(ability="slash", id=1, meta={"key": ["j"]}))
        it.advance(30)
        it.send(Look())
        it.send(Apply(effects=(effects.Custom(hook="smite", args={"power": [1]}),)))
        return it.save()


def assert_all_was_logged(handler, path, name):
    lines = list(map(json.loads, handler.stream.getvalue().splitlines()))
    [warning] = [line for line in lines if "seq" not in line]
    assert warning["event"] == "hook_failed"
    assert "ZeroDivisionError" in warning["exception"]
    lines.remove(warning)
    records = [{name if k == "name" else k: v for k, v in r.items()} for r in LogReader(path)]
    assert [line | {"level": 0, "logger": 0} for line in lines] == [
        record | {"level": 0, "logger": 0} for record in records
    ]
    assert [line[name] for line in lines if line["event"] == "snapshot"] == ["hero"]


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_for_the_standard_library_gets_every_record_once(recipe, handler, path):
    last, handler.formatter, name = RECIPES[recipe]
    fight(path, configure(last))
    assert_all_was_logged(handler, path, name)


def test_a_plain_logger_gets_the_fields_as_extra(handler, path):
    handler.formatter = Extras()
    fight(path, logging.getLogger("game"))
    assert_all_was_logged(handler, path, "name_")


@pytest.mark.parametrize("through_logging", [True, False])
def test_structlogs_defaults_print_every_record(through_logging, handler, path, capsys):
    if through_logging:
        stdlib.recreate_defaults(log_level=None)
    fight(path, structlog.get_logger("game"))
    printed = handler.stream.getvalue() if through_logging else capsys.readouterr().out
    assert printed.count("seq") >= len(list(LogReader(path)))
    assert "hook_failed" in printed
    assert "name_" not in printed


def test_no_other_field_of_any_record_is_one_of_a_log_records():
    kinds = (*get_args(decisions.AnyDecision), *get_args(Command))
    fields = {field.name for kind in kinds for field in attrs.fields(kind)}
    theirs = RESERVED | {"stacklevel", "positional_args", "method_name", "self"}
    assert (fields | {*ENVELOPE, *Fight().log[0]}) & theirs == {"name"}


@pytest.mark.parametrize("logger", ["game", print, object()])
async def test_what_is_no_logger_is_refused_at_once(logger, path, tmp_path):
    with pytest.raises(TypeError, match="logger must be"):
        SyncBattle(RULES, DUEL, log=path, logger=logger)
    assert not path.exists()
    async with open_arena(tmp_path) as arena:
        with pytest.raises(TypeError, match="logger must be"):
            await arena.resume(logger=logger)


def test_a_logger_that_would_have_to_be_awaited_is_refused_at_once():
    class Async:
        async def info(self, event, **fields): ...

    with pytest.raises(TypeError, match="not async"):
        SyncBattle(RULES, DUEL, logger=Async())


def out_of_order(logger, method, fields):
    raise OSError("the collector is down")


def test_a_failing_logger_costs_no_battle_and_standard_error_is_told(path, capfd):
    fight(path, structlog.wrap_logger(None, [out_of_order]))
    assert (audit(path).sealed, audit(path).violations) == (True, ())
    out, err = capfd.readouterr()
    assert out == ""
    assert "the collector is down" in err
    assert (err.count("logger_failed"), err.count("hook_failed")) == (2, 1)


@pytest.mark.parametrize("last", [out_of_order, stdlib.render_to_log_kwargs])
async def test_nor_does_it_cost_a_resume(last, handler, tmp_path):
    logger = configure(last)
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("b", RULES, DUEL, paced=False, logger=logger)
        await battle.send(Press(ability="slash"))
    async with open_arena(tmp_path) as arena:
        assert (await arena.resume(logger=logger)).resumed == ("b",)
        await arena.get("b").advance(30)
        assert arena.get("b").view(2).health < 100
        await arena.close("b")
    replayed = replay(LogReader(tmp_path / "b.jsonl"))
    assert (replayed.difference, replayed.finished) == (None, True)


def test_a_processor_that_empties_every_list_and_table_changes_nothing(tmp_path):
    def empty(value):
        if isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                empty(each)
            value.clear()

    def vandal(logger, method, fields):
        empty(fields)
        raise structlog.DropEvent

    paths = [tmp_path / folder / "b.jsonl" for folder in ("with", "without")]
    for path in paths:
        path.parent.mkdir()
    states = fight(paths[0], structlog.wrap_logger(None, [vandal])), fight(paths[1], None)
    assert to_json(states[0]) == to_json(states[1])
    assert list(LogReader(paths[0]))[1:] == list(LogReader(paths[1]))[1:]
