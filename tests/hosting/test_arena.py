from kit import DUEL, RULES

from tiltyard.actors import replay
from tiltyard.actors.hosting import open_arena
from tiltyard.logs import LogReader
from tiltyard.messages import Press


async def test_a_drained_battle_resumes_in_the_next_arena(tmp_path):
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        first = await battle.send(Press(who=1, ability="slash", id="a"))
    async with open_arena(tmp_path) as arena:
        assert (await arena.resume()).resumed == ("duel",)
        assert await arena.get("duel").send(Press(who=1, ability="slash", id="a")) == first
        await arena.close("duel")
    replayed = replay(LogReader(tmp_path / "duel.jsonl"))
    assert replayed.finished
    assert not replayed.difference
