"""The page as a designer uses it, in Chromium."""

import re

import pytest
from kit import GOBLIN, HERO
from page_kit import chosen, facts, linked, press, seqs, words
from playwright.sync_api import expect

from tiltyard.messages import Fact, Fix, Hold, Interrupt, Leave, Press, Release, Settle, explain

pytestmark = pytest.mark.ordeal

SKIRMISH = (
    Press(ability="slash"),
    Press(ability="jab"),
    12,
    Press(ability="kick"),
    Interrupt(strength=1),
    10,
    Press(ability="dodge"),
    Fact(who=2, status="enrage", source="mine_hit", cell="b4", id="f1"),
    Settle(),
    15,
)


@pytest.fixture
def skirmish(fought):
    return fought(*SKIRMISH)


def test_the_three_tracks_are_apart_and_bars_and_marks_lead_to_their_records(skirmish, opened):
    log, records = skirmish
    page = opened(log)
    hero = "[data-who='1']"
    for who in (1, 2):
        tracks = words(page, f"[data-who='{who}'] .track .title")
        assert tracks == ["Direct activation", "Input window", "Forced interrupt"]
    assert linked(page, f"{hero} .activation .bar") == seqs(records.find("activation", "started"))
    assert linked(page, f"{hero} .activation .mark") == seqs(
        records.find("activation", ability="jab")
    )
    assert linked(page, f"{hero} .window .mark") == sorted(
        seqs(records.find("buffer")), key=lambda seq: records[seq]["reason"] == "dropped"
    )
    assert linked(page, f"{hero} .interrupt .mark.refused") == seqs(records.find("interrupt"))
    assert linked(page, f"{hero} .proposals .mark") == sorted(
        seqs(records.find("marker") + records.find("animation"))
    )
    phases = [each.get_attribute("title") for each in page.locator(f"{hero} .window .bar").all()]
    assert phases == [
        "in_window, ticks 10 to 20",
        "post_window, ticks 20 to 22",
        "awaiting_release, ticks 22 to 22",
    ]
    assert linked(page, "[data-who='2'] .statuses .bar")[0] == records.one("grant")["seq"]
    page.click(f"{hero} .interrupt .mark")
    assert chosen(page) == records.one("interrupt")["seq"]


def test_the_timeline_zooms_pans_and_can_be_true_to_time(skirmish, opened):
    log, records = skirmish
    page = opened(log, at=records.one("interrupt"))
    page.select_option("#scale", "ticks")
    slash, dodge = (each.bounding_box() for each in page.locator(".activation .bar").all())
    assert slash["width"] / dodge["width"] == pytest.approx(22 / 10, rel=0.1)
    page.click("#zoom-in")
    window = page.locator(".bar.in_window")
    before, at = window.bounding_box(), chosen(page)
    page.mouse.move(before["x"] + 60, before["y"] + 2)
    page.mouse.down()
    page.mouse.move(before["x"] + 10, before["y"] + 2, steps=2)
    page.mouse.up()
    assert window.bounding_box()["x"] == pytest.approx(before["x"] - 50, abs=1)
    assert chosen(page) == at
    press(page, "0")
    assert window.bounding_box()["width"] == pytest.approx(before["width"] / 2, rel=0.02)


def test_one_who_has_left_takes_no_room_later(fought, opened):
    log, _ = fought(Leave(who=3), *[Fix(tag="idle")] * 200, roster=(HERO, GOBLIN, GOBLIN))
    page = opened(log)
    assert words(page, ".block b") == ["hero #1", "goblin #2", "goblin #3"]
    press(page, "End")
    assert words(page, ".block b") == ["hero #1", "goblin #2"]


def test_it_opens_at_the_first_refusal_and_keys_step_both_ways(skirmish, opened):
    log, records = skirmish
    page = opened(log)
    first = records.one("activation", "priority_blocked")["seq"]
    assert chosen(page) == first
    assert press(page, "ArrowLeft", "k") == first - 2
    assert press(page, "ArrowRight", "j") == first
    assert press(page, "ArrowRight") == first + 2  # over the wait
    assert press(page, "n") == records.one("interrupt")["seq"]
    assert press(page, "c") == records.one("interrupt")["cause"]
    assert press(page, "p") == first
    assert press(page, "Home", "ArrowLeft") == 1
    assert press(page, "End", "ArrowRight") == records[-2]["seq"]
    assert linked(page, ".record[aria-current=true]") == [records[-2]["seq"]]


def test_filters_narrow_the_list_and_the_steps(skirmish, opened):
    log, records = skirmish
    page = opened(log)
    page.select_option("#only-kind", label="Input window")
    assert linked(page, ".record") == seqs(records.find("buffer"))
    assert [press(page, "ArrowRight") for _ in range(2)] == seqs(records.find("buffer"))[:2]
    page.check("#only-refusals")
    assert linked(page, ".record") == seqs(records.find("buffer", "dropped"))
    page.select_option("#only-who", "2")
    assert words(page, "#count") == [f"0 of {len(records) - 2} records"]
    page.uncheck("#only-refusals")
    page.select_option("#only-kind", "")
    at = press(page, "/", *"jkn", *["Backspace"] * 3)  # keys in a field do not step
    page.keyboard.type("ENRAGE pays")
    assert (linked(page, ".record"), chosen(page)) == (seqs(records.find("payout")), at)


def test_a_link_opens_one_decision_and_back_returns(skirmish, opened):
    log, records = skirmish
    released = records.one("buffer", "released")
    page = opened(log, at=released)
    assert chosen(page) == released["seq"]
    page.click(f"#decision .chain a[href='#{released['cause']}']")
    assert (chosen(page), page.url.partition("#")[2]) == (released["cause"], str(released["cause"]))
    page.go_back()
    expect(page.locator("#decision h2")).to_have_text(f"Decision #{released['seq']}")
    press(page, "ArrowRight")
    expect(page).to_have_url(re.compile(f"#{released['seq'] + 1}$"))


def test_a_decision_shows_all_that_went_into_it(skirmish, opened):
    log, records = skirmish
    decision = records.one("buffer", "post_window_cancels")
    shown = facts(opened(log, at=decision))
    started = records.one("activation", ability="slash")["seq"]
    assert shown.pop("Verdict").endswith("hero#1 starts dodge as action 3.")
    assert shown.pop("Led to").count("#1") >= 2
    assert shown == {
        "Rule": f"post_window_cancels Input window {explain('buffer', 'post_window_cancels').rule}",
        "Phase": "post_window",
        "Both sides": f"priority since #{started} dodge 3 > slash 2",
        "Before, after": "phase post_window → awaiting_release queued press kick → dodge",
        "Decided by": "tiltyard.combat.input.window.judge",
        "Cleans up": explain("buffer", "post_window_cancels").next,
        "Cause": f"#{decision['cause']} hero#1 presses dodge.",
    }


def test_the_ledger_a_query_and_the_events_stand_side_by_side(fought, opened):
    log, records = fought(
        Fix(tag="actionable"),
        Hold(tag="control.stunned", source="skill_a"),
        Hold(tag="control.stunned", source="trap_b", ticks=9),
        Release(source="skill_a"),
    )
    page = opened(log, at=records.one("hold", "released"))
    assert words(page, "#ledger .line") == [
        "actionable fixed",
        "control.stunned trap_b, until tick 9",
    ]
    assert words(page, "#edges .line") == ["gained control.stunned t0", "gained actionable t0"]
    press(page, "ArrowLeft")
    assert "control.stunned skill_a" in words(page, "#ledger .line")
    for query, answer in {
        "control": "true",
        "action": "false",
        "control.stunned.hard": "false",
        "control action": "false",
        "any: control action": "true",
        "actionable none:control": "false",
        "none: action all: control": "true",
    }.items():
        page.fill("#query", query)
        assert (query, page.inner_text("#answer output")) == (query, answer)
    assert "control.stunned (trap_b)" in page.inner_text("#answer")
    boxes = [each.bounding_box() for each in page.locator("#tags > section").all()]
    assert len({box["y"] for box in boxes}) == 1 < len({box["x"] for box in boxes})
    page.select_option("#whose", "2")
    assert words(page, "#ledger") == ["Nothing is fixed or held."]


def test_the_pool_shows_attribution_and_each_round_its_breakdown(fought, opened):
    mines = [Fact(who=2, status="enrage", source="mine_hit", cell=c, id=c) for c in ("a1", "b2")]
    roster = (HERO, GOBLIN | {"round_attack": 10})
    log, records = fought(mines[0], Settle(), mines[1], Settle(), roster=roster)
    created, stacked = records.find("grant")
    page = opened(log, at=stacked)
    page.click("text=Status pool")
    assert words(page, "#pool td")[:5] == ["goblin#2", "enrage", "2", "+100%", "2 settlements"]
    assert words(page, "#pool td div") == [
        f"#{each['seq']} mine_hit at {cell}, round {each['round']}, "
        f"reported by goblin#2 as {cell} in #{each['input']}"
        for each, cell in ((created, "a1"), (stacked, "b2"))
    ]
    press(page, "ArrowLeft")
    assert (words(page, "#pool td")[3], len(words(page, "#pool td div"))) == ("+50%", 1)

    page.click("role=tab[name='Rounds']")
    lines = [records.one(event, round=2) for event in ("grant", "payout", "damage")]
    assert linked(page, "#rounds .line") == seqs(lines)
    assert "deals 20 to hero#1" in words(page, "#rounds .line")[-1]
    page.click("text=← round 1")
    assert "deals 15 to hero#1" in words(page, "#rounds .line")[-1]


HOSTILE = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "$data [bold]剑客"]


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(name, fought, opened):
    tag = name.replace(" ", "_")
    rules = f"""
        abilities.'{name}' = {{ ticks = 9, holds = ['{tag}'] }}
        [statuses.'{name}']
        target_side = "any"
        magnitude = 1
        unit = "flat"
        duration_settlements = 3
        stack_policy = "stack"
        modifies = "nothing"
    """
    commands = Press(ability=name), Fact(status=name, cell=name, id=name), Settle()
    roster = (HERO | {"name": name}, GOBLIN)
    log, records = fought(*commands, rules=rules, roster=roster, id=name)
    page = opened(log, at=records.one("payout"))
    page.fill("#query", tag)
    for selector in ("#battle", "#timeline", "#decision", "#only-who", "#rows"):
        assert name in page.text_content(selector)
    assert page.inner_text("#answer output") == "true"
    for tab, panel in (("Status pool", "#pool"), ("Rounds", "#rounds"), ("Recap", "#recap")):
        page.click(f"role=tab[name='{tab}']")
        assert name in page.inner_text(panel)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_escapes_and_overrides_in_a_name_are_spelt_out(fought, opened):
    log, records = fought(roster=(HERO | {"name": "a\x1b[31m\u202eb"}, GOBLIN))
    text = opened(log, at=records.one("roster", who=1)).text_content("main")
    assert r"\u202eb" in text
    assert not {"\x1b", "\u202e"} & set(text)


def test_the_policy_forbids_whatever_is_not_the_page_itself(skirmish, opened):
    page = opened(skirmish[0])
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy


@pytest.mark.parametrize("lines", [1, 2, 14])
def test_a_cut_log_says_so(lines, skirmish, opened):
    log, _ = skirmish
    whole = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(whole[:lines]) + whole[lines][:30])
    page = opened(log)
    assert "cut short in mid-line" in page.inner_text("#notice")
    if lines > 1:
        assert press(page, "End") == lines - 1


def test_nothing_spills_at_1024_pixels(skirmish, opened):
    page = opened(skirmish[0], width=1024, height=700)
    spilling = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    for tab in ("Tags", "Recap"):
        page.click(f"role=tab[name='{tab}']")
        assert page.eval_on_selector_all("html, .card, .card > header, .body", spilling) == 0


def test_a_hundred_thousand_records_are_right_anywhere_and_drawn_sparingly(brawl, opened, tmp_path):
    log = tmp_path / "long.jsonl"
    records = brawl(log, seed=1, records=100_000)
    page = opened(log)
    assert press(page, "End", "0") == records[-2]["seq"]
    snapshots = [each for each in records.find("snapshot") if each["holds"]]
    for snapshot in snapshots[:: -len(snapshots) // 5]:
        page.goto(f"{page.url.partition('#')[0]}#{snapshot['seq']}")
        expect(page.locator(".record[aria-current=true]")).to_be_in_viewport()
        expect(page.locator("#decision h2")).to_have_text(f"Decision #{snapshot['seq']}")
        tags = snapshot["fixed"] + [hold["tag"] for hold in snapshot["holds"]]
        assert sorted(words(page, "#ledger code")) == sorted(tags)
        assert words(page, f"[data-who='{snapshot['who']}'] .vitals") == [str(snapshot["health"])]
        assert page.locator("*").count() < 10_000
