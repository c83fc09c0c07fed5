"""The page, driven in a real browser, and where it may be written."""

import pytest

from tests.browser import browser_tab

SWAP = """
macro_rules! add { ($a:expr, $b:expr) => { $a + $b } }
macro_rules! bump {
    ($target:ident by $step:expr) => {{ let tmp = $step; $target = add!($target, tmp); }};
}
fn f(mut tmp: u8) { bump!(tmp by 2); add!(1); }
"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser_tab(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


def show(desk, tab, code):
    desk.write({"lib.rs": code}).expand("lib.rs", "--html", "steps.html")
    tab.open((desk.path / "steps.html").as_uri())


def test_each_metavariable_has_one_colour_and_renamed_locals_are_marked(desk, tab):
    show(desk, tab, SWAP)
    colours = {
        pane: dict(tab.each(f"#{pane} [data-variable]", "[node.textContent, getComputedStyle(node).color]"))
        for pane in ("call", "rule", "result")
    }
    target, step = colours["rule"]["$target"], colours["rule"]["$step"]
    assert target != step
    assert colours["call"] == colours["result"] == {"tmp": target, "2": step}
    assert tab.text("#result") == "{ let tmp = 2; tmp = add!(tmp, tmp); }"
    marks = tab.each("#result span", "node.dataset.new ?? node.textContent")
    assert marks == ["tmp_1", "2", "tmp", "tmp", "tmp_1"]
    tab.press("ArrowRight")
    assert tab.each("#result span", "node.dataset.new ?? node.textContent") == ["tmp", "tmp_1"]


def test_keys_and_clicks_step_forwards_and_back(desk, tab):
    show(desk, tab, SWAP)
    for act, step in [
        (lambda: tab.press("ArrowRight"), 2),
        (lambda: tab.press("u"), 1),
        (lambda: tab.press("n"), 3),
        (lambda: tab.click("#back"), 2),
        (lambda: tab.click(".row:first-child"), 1),
        (lambda: tab.press("ArrowLeft"), 1),
        (lambda: tab.click("#failure"), 3),
    ]:
        act()
        assert tab.text("#count") == f"step {step} of 3"
    assert "expected `,`, found the end of the call" in tab.text("#error")
    assert not tab.seen("Runtime.exceptionThrown")


def test_source_text_stays_text_and_nothing_is_fetched(desk, tab):
    literal = '"</script><!--<b id=made>{/*steps*/}&amp;"'
    show(desk, tab, f"macro_rules! m {{ ($s:expr) => {{ [$s, {literal}] }} }}\nfn f() {{ m!({literal}); }}")
    assert tab.text("#result") == f"[{literal}, {literal}]"
    assert tab.each("#made") == []
    assert [request["request"]["url"][:5] for request in tab.seen("Network.requestWillBeSent")] == ["file:"]


def test_ten_thousand_steps_need_only_the_rows_in_view(desk, tab):
    rules = "macro_rules! id { ($n:tt) => { $n } }\nmacro_rules! all { ($($n:tt)*) => { [$(id!($n)),*] } }\n"
    show(desk, tab, rules + f"fn f() {{ all!({' '.join(map(str, range(9999)))}); }}")
    tab.press("End")
    assert (tab.text("#count"), tab.text("#result")) == ("step 10000 of 10000", "9998")
    assert tab.text(".row[aria-selected=true]").startswith("10000 id!")
    assert len(tab.each("body *")) < 300


def test_a_page_replaces_only_a_page(desk):
    desk.write({"lib.rs": SWAP, "index.html": "mine"})
    assert desk.expand("lib.rs", "--html", "lib.rs").status == 2
    assert desk.expand("lib.rs", "--html", "index.html").status == 2
    assert (desk.path / "index.html").read_text() == "mine"
    for _ in range(2):
        assert "Wrote" in desk.expand("lib.rs", "--html", "../steps.html").stderr


def test_a_model_writes_only_inside_a_writable_workspace(desk):
    desk.write({"lib.rs": SWAP})
    (desk.path / "up").symlink_to(desk.path.parent)
    for name in ("../a.html", "up/a.html", str(desk.path.parent / "a.html")):
        assert "must be inside the workspace" in desk.ask(file="lib.rs", html=name).text
    assert "read-only" in desk.ask(read_only=True, file="lib.rs", html="a.html").text
    assert not [*desk.path.glob("*.html"), *desk.path.parent.glob("*.html")]
    assert "Wrote a.html" in desk.ask(file="lib.rs", html="a.html").text
    assert (desk.path / "a.html").is_file()
