from contextlib import chdir

import pytest
from browser import open_page
from duels import SUDDEN_DEATH

from tiltyard.actors.simulation import Variant, play_fight, render_report, simulate, vary, wording

HOSTILE = "</td><img src=x onerror=alert(1)>$body"


@pytest.mark.ordeal
def test_the_page_shows_the_figures_asks_for_nothing_and_keeps_names_as_text(scenario, tmp_path):
    duel = SUDDEN_DEATH.replace('"ann"', f'"{HOSTILE}"').replace('"bob"', '"张三"')
    duel = scenario(f'title = "</title><script>alert(1)</script>"\n{duel}')
    variants = [Variant(duel, HOSTILE), *vary(duel, "combatants[1].attributes.aim", [90])]
    result = simulate(variants, 40)
    file = tmp_path / "report.html"
    file.write_text(render_report(result), "utf-8")
    with open_page(width=400) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(file.as_uri())
        assert asked == [file.as_uri()]
        assert page.locator("script, img").count() == 0
        assert page.title() == page.inner_text("h1") == duel.title
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        rates, differences, first, second = page.locator("section").all()
        assert rates.locator("tbody th").all_inner_texts()[0] == f"1. {HOSTILE}"
        assert rates.locator("tbody td:nth-child(2)").all_inner_texts() == [
            f"{each.wins['hero'].value:.1%}" for each in result.variants
        ]
        names = {"play_fight": play_fight, "variants": variants}
        with chdir(tmp_path):
            again = eval(second.locator("pre").inner_text(), names)
        assert (again.winner, again in result.variants[1].fights) == ("hero", True)
        gain = result.comparisons[0].wins["hero"]
        assert differences.locator("strong").first.inner_text() == wording.change(gain)[0]
        for text in (f"1. {HOSTILE}", f"{HOSTILE}: swing", "张三: swing"):
            assert text in first.inner_text()
        wins = result.variants[0].wins["hero"]
        assert f"{wins.low:.1%} to {wins.high:.1%}" in first.locator("tbody tr").first.inner_text()
        axis, drawn = (first.locator(each).first.bounding_box() for each in (".chart", ".range"))
        assert abs(drawn["x"] - axis["x"] - wins.low * axis["width"]) < 1
        assert abs(drawn["width"] - (wins.high - wins.low) * axis["width"]) < 1
