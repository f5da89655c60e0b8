"""The tag ledger of a real battle, against a model that is one set and one dict."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from kit import Fight

from tiltyard.messages import Fix, Hold, Release, Unfix

TAGS = ("action", "action.cast", "action.cast.fire", "actionable")
QUERIES = (*TAGS, "act", "action.move")
tags, sources = st.sampled_from(TAGS), st.sampled_from("abc")


class LedgerMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.fight = Fight()
        self.fixed, self.holds, self.now = set(), {}, 0
        self.published, self.read = set(), 0

    @rule(tag=tags, source=sources, ticks=st.none() | st.integers(1, 4))
    def hold(self, tag, source, ticks):
        answer = self.fight.send(Hold(tag=tag, source=source, ticks=ticks))
        assert answer.reason == ("already_held" if (tag, source) in self.holds else "held")
        end = ticks and self.now + ticks
        first = self.holds.get((tag, source), end)
        self.holds[tag, source] = first and end and max(first, end)

    @rule(source=sources)
    def release(self, source):
        kept = {key: until for key, until in self.holds.items() if key[1] != source}
        assert self.fight.send(Release(source=source)).accepted == (kept != self.holds)
        self.holds = kept

    @rule(tag=tags)
    def fix(self, tag):
        self.fight.send(Fix(tag=tag))
        self.fixed.add(tag)

    @rule(tag=tags)
    def unfix(self, tag):
        self.fight.send(Unfix(tag=tag))
        self.fixed.discard(tag)

    @rule(ticks=st.integers(1, 3))
    def wait(self, ticks):
        self.fight.advance(ticks)
        self.now += ticks
        self.holds = {key: end for key, end in self.holds.items() if not end or end > self.now}

    def effective(self):
        return self.fixed | {tag for tag, _ in self.holds}

    @invariant()
    def the_lines_are_the_models(self):
        view = self.fight.view(1)
        assert list(view.fixed) == sorted(self.fixed)
        assert [((h.tag, h.source), h.until) for h in view.holds] == sorted(self.holds.items())

    @invariant()
    def a_query_finds_a_tag_or_its_descendant(self):
        paths = [tag.split(".") for tag in self.effective()]
        found = {".".join(path[:depth]) for path in paths for depth in (1, 2, 3)}
        assert set(self.fight.view(1, *QUERIES).has) == found

    @invariant()
    def each_edge_is_published_once(self):
        for record in self.fight.log[self.read :]:
            if record["event"] == "tag":
                assert (record["tag"] in self.published) == (record["reason"] == "lost")
                self.published ^= {record["tag"]}
        self.read = len(self.fight.log)
        assert self.published == self.effective()


TestLedger = LedgerMachine.TestCase
TestLedger.settings = settings(max_examples=40, stateful_step_count=30)
