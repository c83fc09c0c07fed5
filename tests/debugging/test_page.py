"""The page, driven in a real browser, and where it may be written."""

from textwrap import dedent

import pytest

from tests.browser import browser_tab

SWAP = """
macro_rules! add { ($a:expr, $b:expr) => { $a + $b } }
macro_rules! bump {
    ($target:ident by $step:expr) => {{ let tmp = $step; $target = add!($target, tmp); }};
}
fn f(mut tmp: u8) { bump!(tmp by 2); add!(1); }
"""
LISTS = """
macro_rules! id { ($n:tt) => { $n } }
macro_rules! all { ($($n:tt)*) => { [$(id!($n)),*] } }
macro_rules! count { () => { 0 }; ($head:tt $($tail:tt)*) => { 1 + count!($($tail)*) } }
macro_rules! gather {
    (@done [$($done:expr,)*]) => { [$($done),*] };
    (@done [$($done:expr,)*] $next:tt $($rest:tt)*) => { gather!(@done [$($done,)* -$next,] $($rest)*) };
}
macro_rules! reverse {
    ([$($done:tt)*]) => { [$($done),*] };
    ([$($done:tt)*] $next:tt $($rest:tt)*) => { reverse!([$next $($done)*] $($rest)*) };
}
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with browser_tab(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    browser.resize(1280, 700)
    yield browser
    assert not browser.seen("Runtime.exceptionThrown")


def show(desk, tab, code, step=1, file="lib.rs", options=()):
    desk.write({file: code}).expand(file, "--html", "steps.html", *options)
    tab.open("about:blank")  # or a page of the same name would only move to the step
    tab.open(f"{(desk.path / 'steps.html').as_uri()}#{step}")


def numbers(stop, separator=" "):
    return separator.join(map(str, range(stop)))


def step_of(tab):
    return int(tab.text("#count").split()[1])


def opened(tab, pane):
    """The whole text, on one line."""
    while tab.each(f"{pane} .cut"):
        tab.value(f"document.querySelector('{pane} .cut').click()")
    return " ".join(tab.text(pane).split())


def renamed(tab, pane):
    """The text, with the new name after each word that is marked."""
    marked = "node.querySelectorAll('[data-new]').forEach(each => each.append(`→${each.dataset.new}`))"
    (text,) = tab.each(pane, f"(node = node.cloneNode(true), {marked}, node.textContent)")
    return " ".join(text.split())


def test_each_metavariable_has_one_colour(desk, tab):
    show(desk, tab, SWAP)
    colours = {
        pane: dict(tab.each(f"#{pane} [data-variable]", "[node.textContent, getComputedStyle(node).color]"))
        for pane in ("call", "rule", "result")
    }
    target, step = colours["rule"]["$target"], colours["rule"]["$step"]
    assert target != step
    assert colours["call"] == colours["result"] == {"tmp": target, "2": step}
    assert tab.text("#result") == "{ let tmp = 2; tmp = add!(tmp, tmp); }"


def test_keys_and_clicks_step_forwards_and_back(desk, tab):
    show(desk, tab, SWAP)
    for act, step in [
        (lambda: tab.press("ArrowRight"), 2),
        (lambda: tab.press("u"), 1),
        (lambda: tab.press("n"), 3),
        (lambda: tab.click("#previous"), 2),
        (lambda: tab.click("#row-1"), 1),
        (lambda: tab.press("ArrowLeft"), 1),
        (lambda: tab.press(" ", "ArrowDown"), 3),
        (lambda: tab.press("k"), 2),
        (lambda: tab.click("#failure"), 3),
    ]:
        act()
        assert tab.text("#count") == f"step {step} of 3"
    assert "expected `,`, found the end of the call" in tab.text("#error")


def test_rows_say_what_each_step_handles(desk, tab):
    show(desk, tab, LISTS + "fn f() {\n gather!(@done [] 10000001 10000002 10000003 10000004);\n id!(x); }")
    assert tab.each(".row .note") == ["line 13", "rule 2", "rule 2", "rule 2", "rule 1", "line 14"]
    assert tab.text("#row-2 .summary") == "@done [-10000001,] 10000002 10000003 10000004"
    assert tab.text("#row-4 .summary") == "@done […] 10000004"


def test_search_finds_a_macro_or_the_steps_that_handle_some_text(desk, tab):
    show(desk, tab, LISTS + f"fn f() {{ all!(a b); count!({numbers(100)}); id!((x.y)); }}")

    def found(text):
        tab.press("Escape", "/")
        tab.type(text)
        return [int(row.removeprefix("row-")) for row in tab.each(".row", "node.id")]

    assert found("id!") == [2, 3, 105]
    assert found("( X . y") == [105]
    assert found("[.*") == []
    assert tab.text("#found") == "0 steps"
    assert found("77") == [4, *range(77, 82)]
    tab.press("n", "Enter")
    assert step_of(tab) == 4
    assert tab.value("[...CSS.highlights.get('found')].map(String)") == ["77"] * 2
    tab.press("Enter", "Escape")
    assert tab.text(".row[aria-selected=true] .name") == "77 count!"
    assert tab.text("#found") == ""


def test_each_call_shows_its_own_final_code(desk, tab):
    code = """
        macro_rules! text { () => { "🦀, 🦀" } }
        macro_rules! nothing { () => {} }
        macro_rules! item { ($f:ident) => { fn $f() { nothing!(); let a = text!(); g(a, count!(x y)); } } }
        macro_rules! module { ($($name:ident)*) => { mod m { $(item!($name);)* } } }
        module!(one two);
    """
    show(desk, tab, LISTS + dedent(code), 8)
    finals = []
    for _ in range(6):
        finals.append(tab.text("#final"))
        tab.press("j")
    function = 'fn two() {\n    let a = "🦀, 🦀";\n    g(a, 1 + (1 + 0));\n}'
    assert finals == [function, "nothing", '"🦀, 🦀"', "1 + (1 + 0)", "(1 + 0)", "0"]
    tab.press("Home")
    copied = "(getSelection().selectAllChildren(node), getSelection().toString())"
    assert tab.each("#final", copied) == [tab.text("#final")]
    assert tab.text("#final") in desk.expand("lib.rs", "--no-origin").stdout


def test_calls_in_a_result_are_links_to_their_own_steps(desk, tab):
    code = """
        macro_rules! swapped { ($a:expr, $b:expr) => { ($b, $a, $b) } }
        macro_rules! both { ($($n:tt)*) => { swapped!($(id!($n)),*) } }
        fn f() { both!(7 8); }
    """
    show(desk, tab, LISTS + code)
    assert tab.text("#result") == "swapped!(id!(7), id!(8))"
    assert tab.each("#result a", "node.hash") == ["#2", "#4", "#3"]
    tab.click("#result a[href='#2']")
    assert tab.each("#result a", "node.hash") == ["#3", "#4", "#5"]
    tab.click("#result a[href='#4']")
    assert tab.text("#call") == "id!(7)"


def test_back_and_forward_undo_jumps(desk, tab):
    show(desk, tab, LISTS + f"fn f() {{ all!({numbers(9)}); }}")
    tab.click("#result a[href='#6']")
    tab.press("j", "End")
    for act, step in [
        (lambda: tab.click("#back"), 7),
        (lambda: tab.value("history.back()"), 1),
        (lambda: tab.press("f"), 7),
        (lambda: tab.value("location.hash = 3"), 3),
        (lambda: tab.press("b"), 7),
        (lambda: tab.click("#forward"), 3),
    ]:
        act()
        tab.wait_until(f"document.querySelector('#count').textContent.startsWith('step {step} ')")
        assert tab.each("#back, #forward", "node.disabled") == [step == 1, step == 3]


def test_a_compile_error_fails_the_step_that_wrote_it(desk, tab):
    code = """
        macro_rules! check { (ok) => { 1 }; ($x:tt) => { compile_error!("not ok") } }
        macro_rules! checks { ($($x:tt)*) => { [$(check!($x)),*] } }
        fn f() { checks!(ok no ok); }
        compile_error!("on its own");
    """
    show(desk, tab, code)
    assert tab.each(".row.failed", "node.id") == ["row-3"]
    assert "on its own" in tab.text("#reports") and "not ok" not in tab.text("#reports")
    tab.click("#path .failed")
    assert (tab.text("#call"), "error: compile_error!: not ok" in tab.text("#error")) == ("check!(no)", True)
    errors = [step["error"] for step in desk.json("lib.rs", "--trace")["trace"]]
    assert errors == [None, None, "compile_error!: not ok", None]


def test_a_late_recursion_limit_fails_the_step_that_met_it(desk, tab):
    late = "macro_rules! late { ($($n:tt)*) => { (all!($($n)*), count!($($n)*)) } }\n"
    show(desk, tab, LISTS + late + f"fn f() {{ late!({numbers(400)}); }}")
    tab.press("e")
    assert tab.text("#count") == "step 530 of 530"
    assert "recursion limit of 128" in tab.text("#error")
    assert tab.text("#call").startswith("count!(127 128 ")
    assert opened(tab, "#path").count("count!") == 128
    steps = desk.json("lib.rs", "--trace")["trace"]
    assert [step["number"] for step in steps] == [*range(1, 301), *range(403, 531)]
    assert [step["number"] for step in steps if step["error"]] == [530]


def test_a_call_that_no_rule_takes_shows_them_all_and_the_token_to_blame(desk, tab):
    rules = "".join(f"(word{n} {n}) => {{}};" for n in range(12))
    show(desk, tab, f"macro_rules! m {{ {rules} }}\nm!(word7 8);")
    assert tab.text("#call .blamed") == "8"
    complaints = tab.each("#rule .complaint")
    assert (complaints[0], len(complaints)) == ("rule 8 of 12: expected `7`, found `8`", 12)
    assert "…" not in tab.text("#error")


def test_every_cut_opens_to_the_whole_text(desk, tab):
    limit = '#![recursion_limit = "1000"]'
    show(desk, tab, limit + LISTS + f"fn f() {{ gather!(@done [] {numbers(500)}); }}", 251)
    done, rest = [f"-{n}" for n in range(251)], " ".join(map(str, range(251, 500)))
    assert len(tab.each("#call .cut")) == 2 and "] 250 251" in tab.text("#call")
    tab.press("/")
    tab.type("400 401")
    assert tab.each("#call .cut", "node.matches('.found')") == [False, True]
    assert opened(tab, "#call") == f"gather!(@done [{', '.join(done[:250])},] 250 {rest})"
    assert opened(tab, "#result") == f"gather!(@done [{', '.join(done)},] {rest})"
    assert opened(tab, "#bindings pre:last-child") == f"[{rest}]"

    show(desk, tab, limit + LISTS + f"fn f() {{ reverse!([] {numbers(300)}); }}", 301)
    assert opened(tab, "#result") == str(list(range(299, -1, -1)))

    lines = "".join(f"g({n});\n" for n in range(400))
    show(desk, tab, f'macro_rules! m {{ ($s:expr) => {{ {lines} }} }}\nfn f() {{ m!("{numbers(200)}"); }}')
    assert all(tab.each(f"#{pane} .cut") for pane in ("call", "rule", "result", "final"))
    assert opened(tab, "#call") == f'm!("{numbers(200)}")'
    assert opened(tab, "#final") == opened(tab, "#result") == " ".join(lines.split())
    assert " ".join(lines.split()) in opened(tab, "#rule")


def test_only_what_was_renamed_is_marked_and_its_owner_is_named(desk, tab):
    code = """
        macro_rules! inner { (@n $v:ident $e:expr) => { (S { $v: $v }.$v, stringify!($v), $e) } }
        macro_rules! outer {
            ($e:expr) => {{ let n = S { n: 1 }.n; println!("n {n:n$} {{n}}"); inner!(@n n $e) }}
        }
        fn f(n: u8) { outer!(n); }
    """
    show(desk, tab, code)
    assert renamed(tab, "#result") == (
        '{ let n→n_1 = S { n: 1 }.n; println!("n {n→n_1:n→n_1$} {{n}}"); inner!(@n n→n_1 n) }'
    )
    assert tab.each("#final .renamed") == ["n_1"] * 4
    tab.press("j")
    assert renamed(tab, "#call") == "inner!(@n n→n_1 n)"
    assert renamed(tab, "#bindings") == "$v:identn→n_1$e:exprn"
    assert renamed(tab, "#result") == "(S { n: n→n_1 }.n, stringify!(n), n)"
    assert tab.text("#renames") == "n_1 is the n of outer!, from step 1 (lib.rs:3)"


def test_a_rename_is_marked_in_a_function_that_a_macro_made(desk, tab):
    show(desk, tab, "macro_rules! m { ($a:ident) => { fn f($a: u8) -> u8 { let x = 1; x + $a } } }\nm!(x);")
    assert renamed(tab, "#result") == "fn f(x: u8) -> u8 { let x→x_1 = 1; x→x_1 + x }"


def test_a_proc_macro_is_a_step_with_its_input_and_output(desk, tab):
    macros = """
        use proc_macro::TokenStream;
        #[proc_macro_attribute]
        pub fn rename(name: TokenStream, _: TokenStream) -> TokenStream {
            format!("fn {name}() {{ let a = id!(1); }}").parse().unwrap()
        }
    """
    desk.app('[dependencies]\nmagic = { path = "magic" }').package("magic", "[lib]\nproc-macro = true")
    desk.write({"magic/src/lib.rs": macros})
    show(desk, tab, LISTS + "#[magic::rename(g)]\nfn f() {}", file="src/lib.rs", options=["--proc-macros"])
    assert tab.text("#call") == "#[magic::rename(g)]\nfn f() {}"
    assert tab.text("#rule-at") == "magic 0.1.0, magic/src/lib.rs:3"
    assert tab.text("#final") == "fn g() {\n    let a = 1;\n}"
    tab.click("#result a")
    assert tab.text("#call") == "id!(1)"


@pytest.mark.parametrize("width", [390, 800, 1280])
def test_all_of_the_page_is_in_reach_at_any_width(desk, tab, width):
    file = "a_folder_with_a_long_name/" * 4 + "macros.rs"
    tab.resize(width, 700)
    show(desk, tab, SWAP.replace("bump", "bump" * 20), file=file)
    assert tab.text("#rule-at") == file + ":3"
    fits = "(box => box.width > 0 && box.left >= 0 && box.right <= innerWidth)(node.getBoundingClientRect())"
    assert all(tab.each("header > *, #search, #list, #rule-at, #call, #rule, #result, #final", fits))
    assert not any(tab.each("html, main, h2, main pre", "node.scrollWidth > node.clientWidth"))
    assert tab.each("main", "node.clientHeight")[0] > 350


def test_right_to_left_words_read_in_order_and_tokens_keep_theirs(desk, tab):
    show(
        desk,
        tab,
        'macro_rules! m { ($($e:expr),*) => { g($($e),*) } }\nfn f() { m!(אב, גד, "הל זח", "\u202ex y"); }',
    )
    left_of = """letter => {
        const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
        while (!walker.nextNode().data.includes(letter));
        const at = walker.currentNode.data.indexOf(letter);
        range.setStart(walker.currentNode, at), range.setEnd(walker.currentNode, at + 1);
        return [range.getBoundingClientRect().left, letter];
    }"""
    for pane in ("#call", "#result", "#final", ".summary"):
        (places,) = tab.each(pane, f"[...'אבגדהלזחxy'].map({left_of})")
        assert "".join(letter for _, letter in sorted(places)) == "באדגחזלהxy"
        assert "U+202E" in tab.text(pane)


def test_a_pane_scrolls_from_the_keyboard_and_starts_at_its_top(desk, tab):
    lines = "".join(f"g({n});\n" for n in range(60))
    show(desk, tab, f"macro_rules! m {{ () => {{ {lines} }} }}\nfn f() {{ m!(); m!(); }}")
    for _ in range(20):
        if tab.value("document.activeElement.id") != "result":
            tab.press("Tab")
    tab.press("End")
    tab.wait_until(
        "(pane => pane.scrollTop + pane.clientHeight + 1 >= pane.scrollHeight)(document.activeElement)"
    )
    assert step_of(tab) == 1 and tab.each("#result", "node.scrollTop > 0") == [True]
    tab.press("ArrowRight")
    assert step_of(tab) == 2 and tab.each("#result", "node.scrollTop") == [0]


def test_source_text_stays_text_and_nothing_is_fetched(desk, tab):
    literal = '"</script><!--<b id=made>{/*steps*/}&amp;"'
    show(desk, tab, f"macro_rules! m {{ ($s:expr) => {{ [$s, {literal}] }} }}\nfn f() {{ m!({literal}); }}")
    assert tab.text("#result") == f"[{literal}, {literal}]"
    assert tab.each("#made") == []
    assert [request["request"]["url"][:5] for request in tab.seen("Network.requestWillBeSent")] == ["file:"]


def test_ten_thousand_steps_need_only_the_rows_in_view(desk, tab):
    show(desk, tab, LISTS + f"fn f() {{ all!({numbers(9999)}); }}")
    tab.press("End")
    assert (tab.text("#count"), tab.text("#result")) == ("step 10000 of 10000", "9998")
    assert tab.text(".row[aria-selected=true] .name") == "10000 id!"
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
