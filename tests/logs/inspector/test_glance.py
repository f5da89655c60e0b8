"""What the page must say at a glance, in Chromium: on the examples' fights, and on small ones."""

import re

import pytest
from kit import GOBLIN, HERO, ROOT
from page_kit import chosen, facts, linked, press, seqs, words
from playwright.sync_api import expect

from tiltyard.actors import load_scenario
from tiltyard.actors.simulation import play_fight
from tiltyard.logs.recap import recap
from tiltyard.messages import Apply, Press, To, effects

pytestmark = pytest.mark.ordeal

RULES = """
attributes = { might = { default = 4 }, power = { formula = "might * 2" }, guard = {} }
damage = { bonus = "caster.power - 8", dealt = "amount + bonus - target.guard" }

[abilities]
rest.cooldown = 99
poke.markers = [{ name = "m", at = 0, effects = [
  { do = "heal", amount = 1, if = "caster.might > 99" },
  { do = "damage", amount = 10 },
] }]
lob.markers = [{ name = "m", at = 0, delay = 5, effects = [{ do = "damage", amount = 10 }] }]

[statuses]
rage = { duration_ticks = 2, modifiers = [{ attribute = "might", add = 3 }] }
"""
POKE, REST = Press(ability="poke"), Press(ability="rest")
RAGE = Apply(effects=(effects.Grant(status="rage", to=To.SELF),))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The log of an example's fight between bots, and its length."""
    folder, fights = tmp_path_factory.mktemp("examples"), {}

    def play(name):
        log = folder / f"{name}.jsonl"
        if name not in fights:
            scenario = load_scenario(ROOT / "examples" / name / "scenario.toml")
            fights[name] = play_fight(scenario, 3, log=log)
        return log, fights[name].length

    return play


@pytest.mark.parametrize("name", ["turn_duel", "card_battler"])
def test_a_fight_in_turns_is_told_in_rounds_and_never_in_ticks(name, example, opened):
    log, rounds = example(name)
    page = opened(log)
    press(page, "End")
    assert f"· {rounds} rounds ·" in page.inner_text("#about")
    assert page.inner_text("#decision header .quiet").startswith(f"round {rounds} ·")
    assert words(page, ".record .number")[-1] == f"r{rounds}"
    assert words(page, "#ticks > *") == [str(each + 1) for each in range(rounds)]
    for tab in ("Tags", "Rounds", "Recap"):
        page.click(f"role=tab[name='{tab}']")
        assert not re.search(r"\btick|\bt0\b|0\.00s", page.inner_text("body"))
    assert words(page, "#rounds nav b") == [f"Round {rounds}"]
    expect(page.locator(".deaths .number").last).to_have_text(f"round {rounds}")


def test_a_turn_says_why_it_came_when_it_did(example, opened):
    page = opened(example("turn_duel")[0])
    page.select_option("#only-kind", "event turn")
    press(page, "Home")
    assert facts(page)["Turn order"] == (
        "1. rogue#2: caster.speed = 12 2. knight#1: caster.speed = 8"
        " The highest turn_order goes first."
    )
    page.click("#decision a.read >> nth=1")
    assert "speed 8" in " ".join(words(page, "#attributes tr"))


def test_an_if_that_did_not_hold_is_no_refusal_in_any_tool(fought, opened, tiltyard):
    log, records = fought(POKE, REST, REST, POKE, rules=RULES)
    refusal, unmet = records.one("activation", "on_cooldown"), records.find("effect")
    page = opened(log)
    assert (chosen(page), press(page, "n", "p")) == (refusal["seq"], refusal["seq"])
    page.select_option("#only-kind", "event effect")
    assert (len(unmet), linked(page, ".record.nil")) == (2, seqs(unmet))
    page.select_option("#only-kind", "")
    page.check("#only-refusals")
    assert linked(page, ".record") == [refusal["seq"]]
    assert recap([log]).combatants["hero#1"].refusals == {"rest": {"on_cooldown": 1}}
    assert re.search(r"hero#1 +\d+ +1 +on_cooldown", tiltyard("audit", log).out)
    assert re.search(r"goblin#2 +\d+ +0\b", tiltyard("audit", log).out)
    assert '"refused": true' not in tiltyard("why", log, unmet[0]["seq"], "--json").out


def test_a_term_leads_to_the_attribute_as_it_was_read_and_a_base_shows_its_formula(fought, opened):
    log, records = fought(RAGE, Press(ability="lob"), 9, rules=RULES)
    page = opened(log, at=records.one("damage"))
    assert words(page, "#decision a.read") == ["caster.power", "target.guard"]
    page.click("#decision a.read:text('target.guard')")
    assert words(page, "#as-of .who") == ["goblin #2"]
    assert "base = might * 2 = 4 * 2" in page.inner_text("#attributes")
    page.go_back()
    page.click("#decision a.read:text('caster.power')")
    raised, _ = records.find("attribute", name="power")  # The rage ran out during the flight.
    assert chosen(page) == raised["seq"]
    assert facts(page)["Terms"].startswith("base = might * 2 = 7 * 2 base 14")
    assert f"power 14 #{raised['seq']} base = might * 2 = 7 * 2 base 14" in words(page, "tr")
    page.click("#decision a.read:text('might')")
    assert chosen(page) == records.find("attribute", name="might")[0]["seq"]


def test_a_fighters_own_value_is_not_put_down_to_the_formula(fought, opened):
    log, records = fought(rules=RULES, roster=(HERO | {"attributes": {"power": 3}}, GOBLIN))
    page = opened(log, at=records.one("roster", who=1))
    page.click("role=tab[name='Attributes']")
    assert "power 3 #2" in words(page, "#attributes tr")


def test_a_mean_lists_all_its_hits_and_a_number_is_found_beyond_them(fought, opened):
    log, records = fought(POKE, RAGE, POKE, rules=RULES)
    page = opened(log)
    page.click("role=tab[name='Recap']")
    page.click("button.total:text-is('mean bonus 3') >> nth=0")
    assert linked(page, ".record") == seqs(records.find("damage"))
    grant = records.one("grant")["seq"]
    page.fill("#search", f"#{grant}")
    assert linked(page, ".record") == [grant]


def test_the_deaths_and_the_first_table_are_on_the_recaps_first_screen(example, opened):
    log, _ = example("free_for_all")
    page = opened(log, width=1024, height=768)
    page.click("role=tab[name='Recap']")
    expect(page.locator(".deaths summary").last).to_be_in_viewport()
    expect(page.locator("#recap tr.whole").first).to_be_in_viewport()
    page.click(".earlier > summary")
    assert len(linked(page, ".deaths summary a:visible")) == len(recap([log]).deaths) > 20


@pytest.mark.parametrize("how", ["middle button", "keyboard"])
def test_a_link_in_a_new_tab_keeps_the_view(how, fought, opened):
    log, records = fought(POKE, rules=RULES)
    hit = records.one("damage")
    page = opened(log, at=hit)
    page.fill("#search", "poke")
    page.click("role=tab[name='Status pool']")
    link = page.locator("dt:text-is('Cause') + dd a").last
    with page.context.expect_page() as opening:
        if how == "keyboard":
            link.press("Control+Enter")
        else:
            link.click(button="middle")
    with opening.value as other:
        expect(other.locator("#decision h2")).to_have_text(f"Decision #{hit['cause']}")
        assert other.input_value("#search") == "poke"
        assert words(other, "[aria-selected=true]") == ["Status pool"]


@pytest.mark.parametrize("width", [1024, 1440])
def test_the_search_box_has_room_and_a_row_keeps_its_result(width, fought, opened):
    roster = HERO | {"name": "Bartholomew the Exceedingly Long"}, GOBLIN | {"name": "Bramble King"}
    log, records = fought(POKE, rules=RULES, roster=roster)
    page = opened(log, at=records.one("damage"), width=width)
    assert page.locator("#search").bounding_box()["width"] >= 160
    row = page.locator(".record[aria-current=true]")
    expect(row.locator(".result")).to_have_text(": health 100 to 90.")
    expect(row.locator(".result")).to_be_in_viewport(ratio=0.99)
    is_cut = row.locator(".sentence > span").first.evaluate("e => e.scrollWidth > e.clientWidth")
    assert is_cut == (width == 1024)
    if is_cut:  # Then nothing else may take up its room.
        expect(row.locator(".reason")).not_to_be_in_viewport()


def side_colours(page):
    colour = "each => getComputedStyle(each).backgroundColor"
    page.set_viewport_size({"width": 1440, "height": 4000})
    press(page, "Home", "0")
    chips = page.locator(".side-colour").all()
    return dict(zip(words(page, ".belongs"), (e.evaluate(colour) for e in chips), strict=True))


def test_eight_sides_have_eight_colours_and_red_is_red(example, opened):
    colours = side_colours(opened(example("free_for_all")[0]))
    assert len(set(colours.values())) == 8
    for place, name in enumerate(("red", "green", "blue")):
        channels = [int(each) for each in re.findall(r"\d+", colours[name])]
        assert channels.pop(place) > 2 * max(channels)


def test_no_side_takes_the_colour_that_another_names_or_has(fought, opened):
    sides = ["hero", "enemy", "Blue_team", "blue", *(f"side{each}" for each in range(12))]
    roster = [{"name": "a", "side": each} for each in sides]
    colours = side_colours(opened(fought(rules=f"sides = {sides}", roster=roster)[0]))
    assert (len(set(colours.values())), colours["Blue_team"]) == (16, "rgb(47, 107, 255)")
