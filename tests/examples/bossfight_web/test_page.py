"""The demo in real Chromium, against `tiltyard serve --demo`."""

import json
import re
import shlex
import signal
import sys
from contextlib import contextmanager

import pytest
from actors.hosting.server.harness import PATIENCE, SECRET, Process
from browser import open_browser
from playwright.sync_api import expect
from websockets.sync.client import connect

pytestmark = pytest.mark.ordeal

KING = 1
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
JARGON = re.compile(r"control\.|#\d|\btick|action \d|[a-z]_[a-z]")

# Ten frames a second spare the machine. `drawn` has the canvas's texts, and `sent` the frames.
# `piled` has each pair of numbers that were drawn over each other.
WATCH = """
Object.assign(window, { drawn: new Set(), piled: [], sockets: [], scenes: 0, places: {} });
let boxes = [];
window.requestAnimationFrame = (draw) => setTimeout(() => ((boxes = []), draw()), 100);
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
  drawn.add(text);
  fillText.call(this, text, ...rest);
  if (!/\\d/.test(text)) return;
  const { a: scale, e: x, f: y } = this.getTransform();
  const { width, actualBoundingBoxAscent: height } = this.measureText(text);
  const box = { text, x, y, width: width * scale, height: height * scale };
  const covers = (it) => Math.abs(it.x - x) < (it.width + box.width) / 2
    && Math.abs(it.y - y) < (it.height + box.height) / 2;
  piled.push(...boxes.filter(covers).map((it) => [it.text, text]));
  boxes.push(box);
};
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    sockets.push(this);
    this.addEventListener("message", ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.type == "message") [scenes, places] = [scenes + 1, frame.data.places];
    });
  }
};
window.gap = (a, b) => Math.hypot(places[a][0] - places[b][0], places[a][1] - places[b][1]);
window.sent = [];
const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (text) {
  sent.push(JSON.parse(text));
  send.call(this, text);
};
"""

# Against its background, and if it is in a bar, against the bar's fill too.
LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
  const ground = (it) => {
    const colour = getComputedStyle(it).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(it.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll("body *")].filter((it) =>
    it.checkVisibility() && [...it.childNodes].some((node) => node.data?.trim()));
  return Math.min(...texts.flatMap((it) =>
    [it, it.closest(".bar")?.querySelector("i") ?? it].map((behind) => {
      const ratio = light(getComputedStyle(it).color) / light(ground(behind));
      return Math.max(ratio, 1 / ratio);
    })));
}"""

OUT_OF_SIGHT = """() => [
  ...[...document.querySelectorAll("#boss, #party, canvas, #own, #buttons")].filter((it) => {
    const { right, bottom } = it.getBoundingClientRect();
    return right > innerWidth || bottom > innerHeight;
  }),
  ...[...document.querySelectorAll("html, #buttons button, #buttons small, .bar")]
    .filter((it) => it.scrollWidth > it.clientWidth),
].map((it) => it.outerHTML.slice(0, 80))"""


def demo(folder=None, **options):
    return Process(folder, "--demo", "--no-browser", **options)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with open_browser() as browser:
        yield browser
    expect.set_options(timeout=None)


@contextmanager
def visiting(browser, server, **options):
    """A tab in a fight. Any error in its script, or a breach of its policy, fails the test."""
    errors = []
    with browser.new_context(**{"viewport": {"width": 960, "height": 700}, **options}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.add_init_script(WATCH)
        context.on("weberror", lambda it: errors.append(it.error))
        context.on("console", lambda it: "Security Policy" in it.text and errors.append(it.text))
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.port}/")
        expect_to_play(page, "Rowan")
        yield page
    assert errors == []


def expect_to_play(page, name):
    """Wait for that hero, and for the shelter that it has on arriving to end."""
    expect(page.locator("#own .you .name")).to_have_text(name)
    eventually(page, "scenes > 40")
    expect(page.locator("#own .you")).not_to_contain_text("safe")


class Host:
    """The back end's hand in the page's fight."""

    def __init__(self, page, server):
        seat = json.loads(page.evaluate("sessionStorage.seat"))
        self.url = f"ws://127.0.0.1:{server.port}/battles/{seat['fight']}/host"
        self.hero = int(seat["token"].partition(".")[0])

    def send(self, do, **fields):
        with connect(self.url, proxy=None, open_timeout=PATIENCE) as socket:
            for frame in {"do": "hello", "protocol": 1, "token": SECRET}, {"do": do, **fields}:
                socket.send(json.dumps(frame))
                reply = json.loads(socket.recv(PATIENCE))
        assert reply["type"] == "answer", reply
        return reply["record"]

    def apply(self, who, *effects, at=None):
        self.send("apply", who=who, target=at or who, effects=effects)

    def hurt(self, target, amount):
        self.apply(target, {"do": "damage", "amount": amount, "to": "self"})

    def calm(self):
        """From now on nobody hits the hero, or heals it, however slow the test is."""
        for who in (KING, 3, 4, 5):
            self.send("fix", who=who, tag="control.calm")
            self.send("interrupt", who=who)
        self.apply(self.hero, {"do": "heal", "amount": 100, "to": "self"})


def click_ground(page, x, y):
    """In metres from its centre."""
    side = page.locator("canvas").bounding_box()["width"]
    page.locator("canvas").click(position={"x": side * (0.5 + x / 21), "y": side * (0.5 + y / 21)})


def eventually(page, condition):
    """Playwright's own wait needs `eval`, which the page's policy forbids."""
    page.evaluate(f"""async () => {{
      const until = Date.now() + {PATIENCE * 1000};
      while (!({condition})) {{
        if (Date.now() > until) throw new Error({json.dumps(condition)});
        await new Promise(requestAnimationFrame);
      }}
    }}""")


def test_a_fight_by_keyboard_from_a_reload_to_the_inspector_and_the_next_fight(browser):
    with demo() as server, visiting(browser, server) as page:
        host, health = Host(page, server), page.locator("#own .you b")
        host.calm()
        expect(page.locator("#fight")).to_have_text(re.compile(r"The fight at \w+ \w+"))
        expect(page.locator("#dodge .use")).to_have_text("2 of 2")
        page.keyboard.press("k")
        eventually(page, "/1 of 2\\d\\.\\d s/.test(document.querySelector('#dodge').textContent)")

        eventually(page, "sent.some((it) => it.do == 'finish' && it.clip == 'dodge')")
        page.keyboard.press("a")
        eventually(page, "sent.some((it) => String(it.data) == 'walk,-1,0')")
        eventually(page, "sockets.filter((it) => it.readyState == WebSocket.OPEN).length == 1")

        page.locator("#lag").fill("200")
        expect(page.locator("#lead")).to_have_text("The clock is catching up with 200 ms.")
        expect(page.locator("#lead")).to_have_text("The clock has caught up with 200 ms.")
        page.locator("#bash").click()
        expect(page.locator("#reasons")).to_have_text("Rowan cannot start bash: too far.")
        eventually(page, "drawn.has('too far')")
        expect(page.locator("#presses")).to_have_text("1")
        host.send("press", who=host.hero, ability="guard")
        host.send("interrupt", who=host.hero)
        page.keyboard.press("u")
        expect(page.locator("#reasons")).to_contain_text(re.compile(r"guard is ready in \d+\.\d s"))
        shield = {"do": "grant", "status": "shield", "to": "self"}
        host.apply(host.hero, shield, {"do": "damage", "amount": 32, "to": "self"})
        eventually(page, "drawn.has('\u22127') && drawn.has('25 absorbed')")
        assert page.evaluate(LEAST_CONTRAST) >= 4.5

        page.reload()
        expect_to_play(page, "Rowan")
        expect(health).to_have_text("93")
        with page.context.expect_page() as invited:
            page.locator("#invite").click()
        expect(invited.value.locator("#own .you .name")).to_have_text("Hazel")
        expect(page.locator("#party")).to_contain_text("Hazel")
        invited.value.close()

        host.apply(KING, {"do": "hold", "tag": "control.stunned", "ticks": 6000}, at=host.hero)
        page.keyboard.press("k")
        expect(page.locator("#reasons")).to_contain_text("Rowan cannot start dodge: stunned by")
        host.hurt(host.hero, 500)
        expect(page.locator("#hint")).to_contain_text("You have fallen")
        page.keyboard.press("Enter")
        page.reload()
        expect(health).to_have_text("0")
        page.keyboard.press("j")
        expect(page.locator("#reasons li")).to_have_count(1)

        host.hurt(KING, 5000)
        expect(page.locator("#end h2")).to_have_text("The King has fallen!")
        expect(page.locator("#recap tr.you")).to_contain_text("Rowan you, fell")
        expect(page.locator("#recap")).not_to_contain_text(JARGON)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        with page.context.expect_page() as inspector:
            page.locator("#fall a").last.click()
        expect(inspector.value.locator("#battle")).to_have_text(page.url.partition("=")[2])
        inspector.value.close()

        page.locator("#again").click()
        expect(health).to_be_visible()
        expect(page.locator("#hint")).not_to_contain_text("You have fallen")
        expect(page.locator("#reasons li")).to_have_count(0)
        server.popen.terminate()
        assert server.popen.communicate(timeout=PATIENCE) == ("", "")
        assert server.popen.returncode == 0


def test_a_phone_plays_by_touch_and_every_screen_shows_all_that_a_fight_needs(browser):
    with demo() as server, visiting(browser, server, **PHONE) as page:
        Host(page, server).calm()
        page.locator("#guard").tap()
        expect(page.locator("#guard.cooling")).to_be_visible()
        side = page.locator("canvas").bounding_box()["width"]
        page.locator("canvas").tap(position={"x": side * 0.15, "y": side / 2})
        # Beside the mark that the tap leaves, and beside the hero's initial.
        pixel = "it.getContext('2d').getImageData(it.width * 0.133, it.width / 2, 1, 1).data"
        eventually(
            page,
            f"((it) => String({pixel}))(document.querySelector('canvas')) == '255,209,102,255'",
        )
        assert page.locator("#presses").text_content() == "1"

        for width, height in (
            (320, 568),
            (360, 640),
            (480, 320),
            (568, 320),
            (667, 375),
            (844, 390),
            (1280, 800),
            (700, 600),
            (960, 1000),
            (1366, 650),
        ):
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(OUT_OF_SIGHT) == [], (width, height)


def test_a_player_chooses_whom_to_bash_and_whom_to_mend_and_sees_it(browser):
    with demo() as server, visiting(browser, server) as page:
        host, king = Host(page, server), page.locator("#boss b")
        host.calm()
        for who in (3, 4, 5):
            host.apply(who, {"do": "heal", "amount": 100})
        host.hurt(4, 60)
        host.hurt(5, 30)
        expect(page.locator("#mend .next")).to_have_text("▸ Cedar")
        page.locator("#party .bar", has_text="Damson").click()
        expect(page.locator("#party .chosen .name")).to_have_text("Damson")
        expect(page.locator("#mend .next")).to_have_text("▸ Damson")
        page.locator("#mend").click()
        expect(page.locator("#party b")).to_have_text(["100", "40", "95", "100"])
        page.keyboard.press("e")
        expect(page.locator("#party .chosen .name")).to_have_text("Rowan")

        # The hero goes to the King, and a sprout that cannot hurt it follows.
        for who in (3, 4, 5):
            host.send("fix", who=who, tag="invulnerable.sheltered")
        host.send("fix", who=host.hero, tag="invulnerable")
        sprout = {"name": "sprout", "side": "enemy", "abilities": ["sting"]}
        sprout = host.send("spawn", fighter=sprout)["who"]
        x, y = page.evaluate(f"places[{KING}]")
        click_ground(page, x, y + 2.2)
        eventually(page, f"gap({host.hero}, {sprout}) < 1.2 && gap({host.hero}, {KING}) < 2.4")
        expect(page.locator("#bash .next")).to_have_text("▸ sprout")
        page.keyboard.press("q")
        expect(page.locator("#boss .chosen")).to_be_visible()
        expect(page.locator("#bash .next")).to_have_text("▸ King")
        health = int(king.text_content())
        page.keyboard.press("l")
        expect(king).to_have_text(str(health - 5))
        click_ground(page, *page.evaluate(f"places[{sprout}]"))
        expect(page.locator("#boss .chosen")).to_have_count(0)
        expect(page.locator("#slash .next")).to_have_text("▸ sprout")


def test_with_nobody_chosen_a_bash_goes_to_the_king_whose_roots_it_would_break(browser):
    with demo() as server, visiting(browser, server) as page:
        host = Host(page, server)
        host.calm()
        sprout = {"name": "sprout", "side": "enemy", "abilities": ["sting"], "tags": ["control"]}
        sprout = host.send("spawn", fighter=sprout)["who"]
        eventually(page, f"places[{sprout}]")
        x, y = page.evaluate(f"places[{sprout}]")
        click_ground(page, x * 0.85, y * 0.85)
        expect(page.locator("#bash .next")).to_have_text("▸ sprout")
        # It lasts as long as the test may need.
        slow = {"entangle": {"pace": 1, "requires": {}}}
        host.send("reload", abilities=slow)
        expect(page.locator("#hint")).to_have_text("Bash the King to break his roots!")
        expect(page.locator("#bash .next")).to_have_text("▸ King")
        expect(page.locator("#slash .next")).to_have_text("▸ sprout")
        click_ground(page, x, y)
        expect(page.locator("#hint")).to_contain_text("Choose the King")


def test_a_closed_tab_gets_its_hero_back_and_numbers_never_pile_up(browser):
    with demo() as server, visiting(browser, server) as page:
        host = Host(page, server)
        host.calm()
        blows = [{"do": "damage", "amount": amount, "to": "self"} for amount in range(1, 9)]
        host.apply(host.hero, *blows)
        eventually(page, "drawn.has('\u22128')")
        assert page.evaluate("piled") == []
        context, address = page.context, page.url
        page.close()
        again = context.new_page()
        again.goto(address.partition("?")[0])
        expect(again.locator("#own .you .name")).to_have_text("Rowan")
        expect(again.locator("#own .you b")).to_have_text("64")
        assert again.url == address


def test_the_page_says_when_the_server_stalls_or_is_killed_and_comes_back(browser, tmp_path):
    with demo(tmp_path, secret=None) as server, visiting(browser, server) as page:
        trouble, address = page.locator("#trouble"), page.url
        server.popen.send_signal(signal.SIGSTOP)
        expect(trouble).to_contain_text("stalled")
        server.popen.send_signal(signal.SIGCONT)
        expect(trouble).to_be_hidden()
        assert server.kill() == ""
        expect(trouble).to_contain_text("away")
        king = page.locator("#boss b").text_content()

        with demo(tmp_path, secret=None, port=server.port) as again:
            expect(trouble).to_be_hidden()
            presses = page.locator("#presses")
            page.keyboard.press("k")
            expect(presses).to_have_text("1")
            eventually(page, f"document.querySelector('#boss b').textContent < {int(king) - 30}")
            assert page.url == address
            assert again.kill() == ""

        with demo(secret=None, port=server.port):
            expect(page.locator("#note")).to_contain_text("is no longer being fought")
            expect(trouble).to_be_hidden()


def test_the_end_screens_link_to_the_inspector_outlives_the_server(browser, tmp_path):
    with demo(tmp_path) as server, visiting(browser, server) as page:
        host = Host(page, server)
        host.apply(3, {"do": "damage", "amount": 1}, at=KING)
        host.calm()
        host.hurt(4, 50)
        host.hurt(5, 50)
        host.apply(3, {"do": "heal", "amount": 100})
        with page.context.expect_page() as invited:
            page.locator("#invite").click()
        expect(page.locator("#party")).to_contain_text("Hazel")
        invited.value.close()
        host.hurt(KING, 5000)
        expect(page.locator("#recap tr", has_text="Birch")).to_contain_text("gave up its seat")
        expect(page.locator("#recap tr", has_text="Cedar")).to_contain_text("survived")
        server.kill()
        with demo(tmp_path, port=server.port):
            with page.context.expect_page() as inspector:
                page.locator("#inspect").click()
            expect(inspector.value.locator("#battle")).to_have_text(page.url.partition("=")[2])


def test_the_command_opens_the_browser(tmp_path, monkeypatch):
    stand_in = tmp_path / "browser.py"
    stand_in.write_text("import sys; print('opened', sys.argv[1], file=sys.stderr)")
    monkeypatch.setenv("BROWSER", shlex.join([sys.executable, str(stand_in), "%s"]))
    with Process(None, "--demo", secret=None) as server:
        assert server.popen.stderr.readline() == f"opened http://127.0.0.1:{server.port}/\n"


# It slashes, and dodges when the King's blow is nearer than a press takes to arrive.
PLAY = """() => {
  const press = (code) => dispatchEvent(new KeyboardEvent("keydown", { code }));
  let turn = 0;
  setInterval(() => {
    const blow = document.querySelector("#wind-up").textContent;
    if (/(slam|swipe)0\\.[12] s/.test(blow)) press("KeyK");
    else if (++turn % 3 == 0) press("KeyJ");
  }, 100);
}"""


def test_a_whole_fight_at_200_ms_has_a_late_dodge_that_works_and_a_recap(browser):
    with demo() as server, visiting(browser, server) as page:
        page.set_default_timeout(400_000)
        page.locator("#lag").fill("200")
        click_ground(page, *page.evaluate(f"places[{KING}]"))
        page.evaluate(PLAY)
        page.locator("#recap").wait_for()
        dodged = page.locator("#dodged").text_content()
        assert re.fullmatch(
            r"You dodged his \w+ with 0\.([01]\d|20) s to spare, at 200 ms\.", dodged
        )
        dealt = page.locator("#recap td:nth-child(2)").all_text_contents()
        assert page.evaluate("piled") == []
        expect(page.locator("#recap")).not_to_contain_text(JARGON)
        assert sum(int(each.replace(",", "")) for each in dealt) > 1000
        expect(page.locator("#dealt")).to_contain_text("slash")
        expect(page.locator("#inspect")).to_be_visible()
