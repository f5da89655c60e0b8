"""The page as a support person uses it, in Chromium. Most tests share the page of one complaint."""

import re

import pytest
from kit import GOBLIN, HERO, Fight
from page_kit import chosen, facts, linked, press, seqs, words
from playwright.sync_api import expect

from tiltyard.messages import (
    Apply,
    Fact,
    Hold,
    Interrupt,
    Press,
    ProposeFinish,
    Settle,
    To,
    Wait,
    effects,
)

pytestmark = pytest.mark.ordeal

WIDE, FAMILY = "张三\u3000李四", "\U0001f468\u200d\U0001f469\u200d\U0001f467"
LONG = "Bartholomew the Exceedingly Long-Winded, Third of His Name"
ROSTER = (
    HERO | {"name": "Cedar", "health": 300, "animation": "client"},
    GOBLIN | {"name": WIDE},
    GOBLIN | {"name": FAMILY},
    GOBLIN | {"name": LONG, "meta": {"biography": "and then " * 200}},
)
RULES = """
[abilities]
nip.markers = [{ name = "m", at = 0, effects = [{ do = "damage", amount = 10 }] }]
crush.markers = [{ name = "m", at = 0, effects = [{ do = "damage", amount = 900 }] }]
salve.markers = [{ name = "m", at = 0, effects = [{ do = "heal", amount = 5 }] }]

[statuses]
ward = { duration_ticks = 99, magnitude = 15, unit = "flat", modifies = "absorb" }
"""


@pytest.fixture(scope="module")
def complaint(tmp_path_factory):
    """Cedar is nipped 25 times, and then crushed by a blow that is mostly overkill."""
    path = tmp_path_factory.mktemp("complaint") / "battle.jsonl"
    commands = (
        *(Press(ability="slash"), Press(ability="jab"), Wait(ticks=12), Press(ability="kick")),
        *(Wait(ticks=19), Interrupt(), ProposeFinish(action=1, clip="slash"), Wait(ticks=60)),
        *(Press(ability="dodge"), Settle(), Wait(ticks=60)),
        Hold(tag="control.stunned", source="trap", ticks=1),
        Apply(effects=(effects.Grant(status="ward", to=To.SELF),)),
        *[Press(who=2, ability="nip")] * 25,
        *(Wait(ticks=5), Press(ability="salve"), Press(who=4, ability="crush")),
    )
    with Fight(RULES, ROSTER, log=path) as fight:
        for command in commands:
            fight.send(command)
    return path, fight.log


@pytest.fixture
def page(complaint, opened):
    return opened(complaint[0])


@pytest.fixture
def records(complaint):
    return complaint[1]


def go_to(page, seq):
    """As when a number is pasted into the address of the open page."""
    page.evaluate("seq => location.hash = seq", str(seq))
    expect(page.locator("#decision h2")).to_have_text(re.compile(f"#{seq}$|No such"))


def listed(page):
    return page.eval_on_selector("#count", "count => parseInt(count.textContent)")


def found(page, text):
    page.fill("#search", text)
    return linked(page, ".record")


def test_the_recap_says_what_hurt_most_and_a_total_leads_to_its_records(page, records):
    page.fill("#search", "nothing has this")
    page.click("role=tab[name='Recap']")
    page.select_option("#recap-of", "1")
    assert words(page, "#recap table:first-of-type tr") == [
        "Damage taken lost absorbed overkill hits kills from",
        f"Cedar #1 305 15 830 26 1 张三 李四#2 235, {LONG}#4 70",
        "nip 235 15 25 张三 李四#2 235",
        f"crush 70 830 1 1 {LONG}#4 70",
    ]
    page.click("button[title^='Damage taken by Cedar#1, nip, absorbed']")
    assert linked(page, ".record") == seqs(records.find("damage", via="nip")[:2])
    assert press(page, "ArrowDown") == records.find("damage", via="nip")[1]["seq"]
    page.click("text=Show all")
    assert listed(page) > 100
    page.click("#recap details a:has-text('crush deals 900')")
    assert chosen(page) == records.one("damage", via="crush")["seq"]


def test_every_total_is_the_sum_of_the_records_that_it_leads_to(page, records):
    page.click("role=tab[name='Recap']")
    assert page.locator("#recap td:not(:first-child) > span").count() == 0
    totals = page.eval_on_selector_all(
        "button.total",
        """buttons => buttons.map(button => {
            button.click();
            const list = document.getElementById("list"), seen = new Set();
            for (let top = 0; top < list.scrollHeight; top += list.clientHeight) {
                list.scrollTop = top;
                list.dispatchEvent(new Event("scroll"));
                for (const row of list.querySelectorAll("a")) seen.add(Number(row.hash.slice(1)));
            }
            return [button.title, button.textContent, [...seen]];
        })""",
    )
    counts = {
        "absorbed": lambda hit: hit["absorbed"],
        "overkill": lambda hit: hit["amount"] - hit["before"],
        "lost|gained|(from|to) .*": lambda each: abs(each["before"] - each["health"]),
        "hits|heals|kills|grants|priority_blocked|stale_action|nothing_running": lambda _: 1,
    }
    assert len(totals) > 40
    for title, text, behind in totals:
        if "grants and removals" in title:
            assert {records[seq]["event"] for seq in behind} == {"grant", "status_removed"}
            continue
        [count] = (each for column, each in counts.items() if re.search(f", ({column}): ", title))
        assert (title, sum(count(records[seq]) for seq in behind)) == (title, int(text.split()[-1]))


def test_choosing_a_combatant_shows_the_damage_that_it_dealt(page, records):
    page.select_option("#only-who", "4")
    assert records.one("damage", by=4)["seq"] in linked(page, ".record")


def test_a_queued_press_and_its_verdict_lead_to_each_other(page, records):
    queued = records.one("buffer", "buffered")
    [verdict] = (each for each in records if each.get("resolves") == queued["answers"])
    for seq in (queued["answers"], queued["seq"]):
        go_to(page, seq)
        page.click("dt:text-is('Verdict') + dd a")
        assert chosen(page) == verdict["seq"]
    assert facts(page)["Queued"].startswith(f"#{queued['seq']} ")
    page.click("dt:text-is('Pressed') + dd a")
    assert chosen(page) == queued["answers"]


def test_a_stale_finish_leads_to_what_ended_its_action(page, records):
    go_to(page, records.one("animation", "stale_action")["seq"])
    page.click("dt:text-is('Ended by') + dd a")
    assert chosen(page) == records.one("ended", who=1, action=1)["seq"]


def view(page):
    fields = "fields => fields.map(each => each.type == 'checkbox' ? each.checked : each.value)"
    values = page.eval_on_selector_all("input, select", fields)
    return values, words(page, "[aria-selected=true], #total, #count, #decision h2")


def test_reload_and_back_give_the_whole_view_again(page):
    page.fill("#query", "any: control")
    page.select_option("#whose", "2")
    page.select_option("#scale", "ticks")
    page.select_option("#only-who", "1")
    page.select_option("#only-kind", label="Direct activation")
    page.check("#only-refusals")
    page.click("role=tab[name='Recap']")
    page.fill("#search", "jab & ?#")
    first = view(page)
    expect(page).to_have_url(re.compile("search=jab"))
    page.reload()
    page.wait_for_selector("body[aria-busy=false]")
    assert view(page) == first
    page.click("button.total >> nth=0")
    second = view(page)
    assert second != first
    for move, expected in ((page.go_back, first), (page.go_forward, second), (page.reload, second)):
        move()
        expect(page.locator("#count")).to_have_text(expected[1][-2])
        assert view(page) == expected


def test_a_missing_records_number_shows_no_record(page, records):
    for missing in (len(records) + 5, "abc"):
        go_to(page, missing)
        expect(page.locator("#decision .verdict")).to_contain_text(f"no decision #{missing}.")
        assert linked(page, ".record[aria-current=true]") == []
    go_to(page, 3)
    expect(page.locator("#decision h2")).to_have_text("Decision #3")


def test_a_record_of_an_unsettled_round_says_so(page, records):
    go_to(page, records.one("death")["seq"])
    page.click("role=tab[name='Rounds']")
    assert words(page, "#rounds b, #rounds p") == [
        "Round 2",
        "This round is not settled in this log, so it has no breakdown.",
    ]


def test_the_heading_counts_the_ticks_after_the_last_record(fought, opened):
    log, _ = fought(Wait(ticks=70))
    expect(opened(log).locator("#about")).to_contain_text("70 ticks")


def test_a_payout_of_many_grants_says_that_its_list_is_cut(fought, opened):
    rules = """
        [statuses.heap]
        target_side = "any"
        magnitude = 1
        unit = "flat"
        duration_settlements = 1
        stack_policy = "accumulate"
        modifies = "nothing"
    """
    log, records = fought(*[Fact(status="heap")] * 70, Settle(), rules=rules)
    page = opened(log, at=records.one("payout"))
    page.click("role=tab[name='Rounds']")
    assert "6 earlier, not listed" in page.inner_text("#rounds .fresh")
    page.click("role=tab[name='Status pool']")
    assert "62 earlier" in page.inner_text("#pool")


def test_a_wide_space_and_joined_emoji_show_and_are_found(page, records):
    assert "\\u" not in page.text_content("main")
    for who, name in ((2, WIDE), (3, FAMILY)):
        joined = records.one("roster", who=who)["seq"]
        assert joined in found(page, f"{name} joins")
        assert page.text_content(f".record[href='#{joined}'] .sentence").startswith(f"{name}#{who}")


def test_search_finds_a_number_and_words_in_any_order_but_no_key(page, records):
    wait = records.find("input", do="wait")[0]["seq"]
    assert found(page, f"#{wait}") == [wait]
    dodge = records.one("activation", ability="dodge")["seq"]
    assert dodge in found(page, "dodge cedar") == found(page, "Cedar dodge")
    settled = seqs(records.find("settlement"))
    assert set(settled) <= set(found(page, "round"))
    assert listed(page) < 5


def test_commas_part_the_tags_of_a_query(page, records):
    go_to(page, records.one("tag", "gained", tag="control.stunned")["seq"])
    for query, answer in (("control, control.stunned", "true"), ("control,action", "false")):
        page.fill("#query", query)
        assert page.inner_text("#answer output") == answer


def test_the_keyboard_scrolls_the_raw_record_and_keeps_its_place_after_a_link(page, records):
    at = records.one("roster", who=4)["seq"]
    go_to(page, at)
    page.focus("#decision summary")
    assert press(page, "Enter", "Tab", "End") == at
    expect(page.locator("#decision pre")).not_to_have_js_property("scrollTop", 0)
    page.focus("dt:text-is('Cause') + dd a")
    assert press(page, "Enter") == records[at]["cause"]
    expect(page.locator("#decision a:focus")).to_have_count(1)


def test_a_long_name_keeps_its_number(page, records):
    go_to(page, records.one("activation", who=4)["seq"])
    shows_its_number = """name => {
        const number = document.createRange();
        number.selectNode(name.lastChild);
        const { right, top, bottom } = number.getBoundingClientRect();
        const cut = name.firstChild.scrollWidth > name.firstChild.clientWidth;
        return cut && document.elementFromPoint(right - 2, (top + bottom) / 2) === name;
    }"""
    for place in ("#timeline", "#as-of"):
        assert page.locator(f"{place} .who", has_text=LONG).evaluate(shows_its_number)
    page.click("role=tab[name='Recap']")
    name = page.locator("#recap .who", has_text=LONG).first
    name.scroll_into_view_if_needed()
    assert name.evaluate(shows_its_number)
    assert words(page, "#only-who option")[-1].startswith("#4 ")
