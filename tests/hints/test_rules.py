"""Each kind of hint, from real rustc errors against a small path dependency."""

import pytest

ADD = "`cargo add widgets --rename parts --features {}`"
WITH_LABEL = "nearest: nearest on `Button` in widgets 2.0.0:\nfn with_label(self, text: &str) -> Self"
STACK = "nearest: nearest to `vertical_stack` in widgets 2.0.0:\n"
STACK += "fn parts::layout::stack_vertically(gap: u8) -> Grid"
SHOUT = "import: `shout` comes from `impl<T: std::fmt::Display> Shout for T`, "
SHOUT += "if its bounds hold: `use parts::Shout;`"
ALIKE = "nearest: no sure match {} in widgets 2.0.0; these are alike in name or docs:\n"
FITS = "nearest: no match {} in widgets 2.0.0; these only fit the way it is used:\n"
RESIZE = "signature: widgets 2.0.0 has `fn resize(self, width: u32, height: u32) -> Self`"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('fn f(b: &Box<parts::Button>) { b.set_label("a"); }', [WITH_LABEL]),
        ('fn f() { println!("{}", parts::Button.set_label("a")); }', [WITH_LABEL]),
        (
            "use parts::layout::Align as A; fn f() -> A { A::Left }",
            [ALIKE.format("on `Align`") + "LeftEdge"],
        ),
        (
            "fn f(g: parts::layout::Grid) -> u8 { g.hidden_rows }",
            [FITS.format("on `Grid`") + "column_count: u8"],
        ),
        (
            "struct S; impl parts::Shout for S { fn shout_out(&self) {} }",
            [ALIKE.format("on `Shout`") + "fn shout(&self)"],
        ),
        ("use parts::layout; fn f() { layout::vertical_stack(1); }", [STACK]),
        ("use parts::layout::*; fn f() { vertical_stack(1); }", [STACK]),
        (
            "use parts::old::{Grid, Align};",
            [
                "import: `Grid` is in widgets 2.0.0: `use parts::layout::Grid;`",
                "import: `Align` is in widgets 2.0.0: `use parts::layout::Align;`",
            ],
        ),
        (
            "fn f<T>(t: T) where T: parts::Draw { t.draw_twice(); }",
            ["nearest: nearest on `Draw` in widgets 2.0.0:\nfn draw_again(&self)  // `use parts::DrawExt;`"],
        ),
        (
            "use parts::Shout; fn f() { 1u8.shout_out(); }",
            ["nearest: nearest in widgets 2.0.0:\nfn shout(&self)"],
        ),
        ("fn f() { 1u8.shout(); }", [SHOUT]),  # rustc has not loaded the crate
        ("fn f(_: parts::Button) { 1u8.shout(); }", [SHOUT]),  # rustc offers `widgets::Shout`, which fails
        (
            "fn f() { beep(); }",
            [
                "import: `beep` is not imported: `use parts::sound::beep;`",
                f"feature: `parts::sound::beep` needs a feature that is off: {ADD.format('sound')}",
            ],
        ),
        (
            "fn f() { parts::Button.colour(); }",
            [f"feature: `Button::colour` needs a feature that is off: {ADD.format('paint')}"],
        ),
        (
            "fn f() { parts::Button.hum(); }",
            [
                f"feature: `Button::hum` needs a feature that is off: {ADD.format('sound')}",
                "import: `hum` comes from a trait: `use parts::Hum;`",
            ],
        ),
        (
            "fn f() { parts::show(parts::Button); }",
            [f"feature: `impl Draw for Button` needs a feature that is off: {ADD.format('paint')}"],
        ),
        (
            "struct Window; fn f() { parts::show(Window); }",
            ["implementors: `Draw` is implemented for parts::Window"],
        ),
        (
            "fn f() { parts::layout::Align::Top; }",
            ["nearest: `Align` in widgets 2.0.0 has LeftEdge, Middle, Column(u8)"],
        ),
        (
            "fn f() { parts::Point { x: 1 }; }",
            ["signature: `Point` in widgets 2.0.0 has:\ny: u8\nfn origin() -> Self"],
        ),
        (
            "use parts::Pair; fn f() { (1, 2).flip(); }",
            ["nearest: nearest in widgets 2.0.0:\nfn exchange(&self)"],
        ),
        (
            "fn f<T: parts::Draw + parts::Pair>(t: T) { t.flip(); }",
            ["nearest: nearest on `Draw + Pair` in widgets 2.0.0:\nfn exchange(&self)"],
        ),
        ("fn f(_: parts::layout::Pair) {}", ["implementors: `parts::Pair` is a trait, not a type"]),
        (
            "use parts::Shout; fn g(_: &str) {} fn f() { g.shout_out(); }",
            ["nearest: nearest in widgets 2.0.0:\nfn shout(&self)"],
        ),
        ("fn f() { Align::Top; }", ["import: `Align` is not imported: `use parts::layout::Align;`"]),
        ("fn f() { parts::Button.resize(1); }", [RESIZE]),
        ('fn f() { parts::Button.resize(1, "a"); }', [RESIZE]),
    ],
)
def test_from_the_index(hints, code, expected):
    assert hints(code) == expected


@pytest.mark.parametrize(
    "code",
    [
        'struct Button; fn f(_: parts::Button) { Button.set_label("a"); }',  # the user's own type
        "fn f() { parts::Button.with_label(); }",  # rustc quotes the whole signature
        "fn f(g: parts::layout::Grid) -> u8 { g.columns }",  # and lists the fields
        'fn f() -> u8 { assert_eq!(1, "a"); "b" }',
    ],
)
def test_nothing_to_add(hints, code):
    assert hints(code) == []


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('fn f() -> u8 { parts::sum!(1u8, "two", 3) }', 'at `let total = "two".pow(1) + (0u8 + 3);`'),
        (
            'macro_rules! m { ($($e:expr),*) => { $(let _: u8 = $e;)* } } fn f() { m!(1, "b", 3); }',
            'at `let _: u8 = "b";`',
        ),
        (
            'macro_rules! m { ($($e:expr),*) => { $($e.pow(2);)* } } fn f() { m!(1u8, "b"); }',
            'at one of:\n1u8.pow(2);\n"b".pow(2);',
        ),
        (
            'macro_rules! m { ($e:expr) => { println!("{}", $e); } }\n#[cfg(test)] fn f() { m!(vec![1]); }',
            'at `println!("{}", vec![1]);`',
        ),
    ],
)
def test_the_part_of_the_expansion(hints, code, expected):
    assert hints(code, all_targets=True) == [f"macro: the expansion fails {expected}"]


def test_a_call_that_no_rule_fits(hints):
    (hint,) = hints("macro_rules! m { ($a:ident => $b:expr) => {} }\nm!(a: 1);")
    assert "write `=>`" in hint


def test_a_file_as_people_save_it(hints):
    code = '\ufeff// größe 寸法\r\nfn f() {\r\n    let _ = "é"; parts::layout::vertical_stack(1);\r\n}\r\n'
    assert hints(code) == [STACK]


def test_the_changelog_says_where_a_name_went_and_no_guess_is_added(hints):
    assert hints("use parts::{layout::pile, Slider};") == [
        "changelog: widgets's changelog, 2.0.0: Rename `layout::pile` to `stack_vertically`",
        "nearest: nearest to `pile` in widgets 2.0.0:\nfn parts::layout::stack_vertically(gap: u8) -> Grid",
        "changelog: widgets's changelog, 2.0.0: Move `Slider` to `widgets-extra`",
    ]


def test_a_method_that_was_removed_gets_its_entry_and_the_guesses(hints):
    entry, nearest = hints('fn f() { parts::Button.set_caption("a"); }')
    assert entry == "changelog: widgets's changelog, 2.0.0: Remove `Button::set_caption`"
    assert "fn with_label" in nearest


def test_a_renamed_method_gets_its_successor_alone(hints):
    nearest = hints("fn f() { parts::Button.grow(1, 2); }")
    assert nearest[1:] == [
        "nearest: nearest on `Button` in widgets 2.0.0:\nfn resize(self, width: u32, height: u32) -> Self"
    ]


@pytest.mark.parametrize(("written", "meant"), [("Offset(4)", "Column(u8)"), ("Middlemost", "Middle")])
def test_a_variant_fits_by_its_fields_and_may_be_a_part_of_the_wrong_name(hints, written, meant):
    (nearest,) = hints(f"fn f() {{ parts::layout::Align::{written}; }}")
    assert nearest.split("\n")[1] == meant


def test_the_docs_show_the_way_to_a_method_that_moved(hints):
    assert hints("fn f() { parts::Panel.dark_mode(); }")[0].endswith("write:\npanel.theme().dark_mode();")


def test_every_name_of_an_import_group_is_placed(hints):
    assert len(hints("use parts::shapes::{A1, A2, A3, A4, Grid};")) == 5
