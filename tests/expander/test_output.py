"""What the text looks like: parentheses, names, layout, and the source around a call."""

import pytest

SAME = "macro_rules! same { ($($t:tt)*) => { $($t)* }; }"
SUM = "macro_rules! sum { () => { 1 + 2 }; }"


@pytest.mark.parametrize(
    ("body", "argument", "expected"),
    [
        ("$e * 2", "a + b", "(a + b) * 2"),
        ("$e + 2", "a + b", "a + b + 2"),
        ("2 - $e", "a - b", "2 - (a - b)"),
        ("2 + $e", "a * b", "2 + a * b"),
        ("f($e)", "a + b", "f(a + b)"),
        ("-$e", "a.b()", "-a.b()"),
        ("$e.abs()", "-1", "(-1).abs()"),
        ("$e.abs()", "2.", "(2.).abs()"),
        ("$e()", "a.b", "(a.b)()"),
        ("$e()", "a.0", "a.0()"),
        ("$e()", "|| a", "(|| a)()"),
        ("$e < 2", "a as u8", "(a as u8) < 2"),
        ("$e > 2", "a as u8", "a as u8 > 2"),
        ("$e == c", "a < b", "(a < b) == c"),
        ("a || $e", "return", "a || return"),
        ("$e || a", "return", "(return) || a"),
        ("if $e { 1 } else { 2 }", "a == S { b }", "if a == (S { b }) { 1 } else { 2 }"),
        ("if f($e) { 1 } else { 2 }", "S { b }", "if f(S { b }) { 1 } else { 2 }"),
        ("S::<$e>::N", "M", "S::<{ M }>::N"),
        ("S::<$e>::N", "-1", "S::<-1>::N"),
        ("S::<$e>::N", "M", "S::<{ M }>::N"),
        ("$e + 1", "a as &dyn T", "a as &(dyn T) + 1"),
        ("$e - 1", "a as &dyn T", "a as &dyn T - 1"),
    ],
)
def test_parentheses_are_exactly_those_needed(check, body, argument, expected):
    definition = f"macro_rules! m {{ ($e:expr) => {{ {body} }}; }}"
    check(definition, f"const C: T = m!({argument});", f"const C: T = {expected};")


def test_parentheses_in_types_and_patterns(check):
    check(
        "macro_rules! object { () => { dyn A + B }; } macro_rules! either { () => { 1 | 2 }; }",
        "fn f(a: &object!(), b: Box<object!()>) { match c { either!() => {} &either!() => {} } }",
        "fn f(a: &(dyn A + B), b: Box<dyn A + B>) { match c { 1 | 2 => {} &(1 | 2) => {} } }",
    )


def test_a_name_is_only_changed_on_a_real_clash(check):
    check(
        "macro_rules! keep { ($e:expr) => { let x = $e; }; }",
        "fn f(x: u8) { keep!(x); } fn g(x: u8) { keep!(1); x }",
        "fn f(x: u8) { let x = x; } fn g(x: u8) { let x_1 = 1; x }",
    )


def test_the_users_name_is_changed_where_it_hides_an_item(check):
    check(
        "use std::stringify as quote; fn f() {} macro_rules! call { () => { f() }; }",
        'fn g(f: u8) { /* f */ (call!(), S { f }, format!("{f}"), quote!(f), cfg!(f), a.f) }',
        'fn g(f_1: u8) { /* f */ (f(), S { f: f_1 }, format!("{f_1}"), quote!(f), cfg!(f), a.f) }',
    )


def test_a_lone_panic_message_captures_nothing_before_2021(check):
    check(
        'macro_rules! fail { ($e:expr) => { let x = 1; panic!("{x}"); $e; }; }',
        "fn f(x: u8) { fail!(x); }",
        'fn f(x: u8) { let x_1 = 1;\npanic!("{x}");\nx; }',
        edition="2018",
    )


def test_layout_follows_rustfmt(check):
    check(
        "macro_rules! m { () => { trait T { type A<'a>: Copy where Self: 'a; "
        "fn f<U>(u: U) where U: Copy { if let Some(first) = the_list_of_all_candidates.iter()"
        ".map(|each| each.name()).filter(|name| !name.is_empty()).next() { g(first); } } } }; }",
        "m!();",
        """
        trait T {
            type A<'a>: Copy
            where
                Self: 'a;

            fn f<U>(u: U)
            where
                U: Copy,
            {
                if let Some(first) = the_list_of_all_candidates
                    .iter()
                    .map(|each| each.name())
                    .filter(|name| !name.is_empty())
                    .next()
                {
                    g(first);
                }
            }
        }
        """,
    )


def test_a_written_block_keeps_its_comments_and_strings(check):
    check(
        "macro_rules! inside { ($i:item) => { mod a { $i } }; }",
        """
        inside! {fn f() {
            g("a
          b"); // why
        }}
        """,
        """
        mod a {
            fn f() {
                g("a
          b"); // why
            }
        }
        """,
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "#!/usr/bin/env run\n"])
def test_source_outside_a_call_stays_byte_for_byte(expand, start, newline):
    text = start + "macro_rules! two { () => { a(); b(); }; }\nfn  größe( ) {  /* two!() */ \n\t@\n}\t// 終"
    report = expand(text.replace("@", "two!();").replace("\n", newline))
    assert report.text == text.replace("@", "a();\n\tb();").replace("\n", newline)


def test_an_origin_note_cannot_end_early(check):
    check(
        "macro_rules! one { ($($t:tt)*) => { 1 }; }",
        'const C: u8 = one!("*/ /*");',
        'const C: u8 = 1 /* <- one!("* / / *") */;',
        no_origin=False,
    )


def test_inactive_code_is_kept_and_a_cfg_covers_all_of_an_expansion(check):
    check(
        SAME,
        "#[cfg(any())] same!(x);\n#[cfg(all())] same! { struct A; struct B; }",
        "#[cfg(any())] same!(x);\n#[cfg(all())]\nstruct A;\n\n#[cfg(all())]\nstruct B;",
    )


def test_a_syntax_error_costs_one_statement(check):
    check(
        SUM,
        "fn f() {\n    a.\n    let b = sum!();\n    g(sum!(), ;);\n    sum!()\n}",
        "fn f() {\n    a.\n    let b = 1 + 2;\n    g(sum!(), ;);\n    1 + 2\n}",
        says=["5:15: syntax error: expected an expression", "4:5: syntax error: expected an identifier"],
    )


@pytest.mark.parametrize("qualifier", ["pub", "pub(crate)"])
def test_a_definition_with_a_visibility_still_counts(check, qualifier):
    check(f"{qualifier} {SUM}", "const C: u8 = sum!();", "const C: u8 = 1 + 2;")


def test_a_failed_call_stays_beside_those_that_expand(check):
    check(
        SUM,
        "const C: T = (sum!(1), absent!(), sum!());",
        "const C: T = (sum!(1), absent!(), 1 + 2);",
        says=["2:15: no rule of `sum!` matches", "2:24: cannot find the macro `absent!`"],
    )


def test_a_doc_comment_is_no_space_to_stringify(check):
    check(
        "macro_rules! text { ($($t:tt)*) => { stringify!($($t)*) }; }",
        "const C: &str = text!((&/**a*/ &/*b*/c));",
        'const C: &str = "(&#[doc = r\\"a\\"] & c)";',
    )


def test_a_forwarded_path_with_generics_is_no_meta(check):
    check(
        "macro_rules! meta { ($m:meta) => {}; } macro_rules! path { ($p:path) => { meta!($p); }; }",
        "path!(a<b>);",
        says=["cannot have generic arguments"],
    )


def test_a_name_matches_in_either_unicode_form(check):
    definition = "macro_rules! m { (\u00e9) => { 1 }; ($i:ident) => { 2 }; }"
    check(definition, "const E\u0301: u8 = m!(e\u0301);", "const E\u0301: u8 = 1;")


def test_an_inner_cfg_switches_a_body_off(check):
    check("", "fn f() { #![cfg(any())] nope!(); }\nimpl S { #![cfg(any())] nope!(); }")


def test_a_braced_call_keeps_the_type_of_its_place(check):
    check("macro_rules! m { () => { g() }; }", "fn f() { m! {} h(); }", "fn f() { { g() } h(); }")


NIGHTLY = "#![feature(macro_metavar_expr, macro_metavar_expr_concat)]\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("[$(${ignore($b)} ${index()}),*]", "[0, 1]"),
        ("[$($(${ignore($b)} (${index(1)}, ${index()}, ${len()}),)*)*]", "[(0, 0, 2), (0, 1, 2), (1, 0, 1)]"),
        ("[${count($b)}, ${count($b, 1)}, $(${count($b)}),*]", "[3, 2, 2, 1]"),
        ('[$(${concat(get_, $a, "_mut")}),*]', "[get_x_mut, get_y_mut]"),
        ("stringify!($$a)", '"$a"'),
    ],
)
def test_computed_tokens(check, body, expected):
    definition = f"{NIGHTLY}macro_rules! m {{ ($($a:ident: $($b:literal)*);*) => {{ {body} }}; }}"
    check(definition, "const C: T = m!(x: 1 2; y: 3);", f"const C: T = {expected};")


def test_computed_tokens_need_their_feature(check):
    check("macro_rules! m { ($($a:tt)*) => { ${count($a)} }; }", "fn f() {}", says=["unstable"])


def test_a_call_whose_names_only_marks_tell_apart_is_expanded_further(check):
    definition = """macro_rules! h {
        ([$($n:ident)*] $t:tt $($r:tt)*) => { h!([$($n)* x] $($r)*); };
        ([$($n:ident)*]) => { fn g($($n: u8),*) {} };
    }"""
    check(definition, "h!([] a b c);", "fn g(x: u8, x_1: u8, x_2: u8) {}", depth=2)


def test_a_local_macro_is_expanded_where_its_variable_is_renamed(check):
    item = "fn v() {} macro_rules! item { () => { v() }; }"
    local = "macro_rules! local { () => { v() }; }"
    code = f"fn f() {{ let v = g; {local} (item!(), local!()) }}"
    check(item, code, f"fn f() {{ let v_1 = g; {local} (v(), v_1()) }}", only=("item",))
    code = f"fn f() {{ {local} (item!(), local!(), local!(wrong)) }}"
    check(item, code, code.replace("item!()", "v()"), only=("item",))


def test_a_macro_that_an_expansion_defines_in_a_block_is_expanded_with_it(expand):
    definition = "macro_rules! with { ($e:expr) => { let x = 1; macro_rules! get { () => { x + $e }; } }; }"
    code = f"{definition}\nfn f(x: u8) -> u8 {{ with!(x); get!() }}"
    for only in ("with", "get"):
        assert expand(code, only=(only,)).text.endswith(" x_1 + x }")


def test_a_macro_that_an_attribute_names_is_kept(expand):
    code = f"{SUM}\n{SAME}\n#[other::apply(same!)]\nconst C: u8 = sum!();"
    assert expand(code).kept_macros == ["same"]


def test_assert_matches_captures_follow_and_its_quoted_pattern_does_not_change(expand):
    rule = 'macro_rules! m { ($e:expr) => {{ let x = 1; std::%s!($e, %s, "{x} {y}", y = x); }} }'
    for name in ("assert_matches", "debug_assert_matches"):
        text = expand(rule % (name, "None") + "\nfn f(x: u8) { m!(Some(x)); }").text
        assert '(Some(x), None, "{x_1} {y}", y = x_1)' in text
        text = expand(rule % (name, "Some(n) if n > x") + "\nfn f(x: u8) { m!(Some(x)); }").text
        assert '(Some(x_1), Some(n) if n > x, "{x} {y}", y = x)' in text


def test_assert_matches_quotes_the_same_pattern_or_stays(expand):
    rule = "macro_rules! m { ($p:pat, $e:expr) => { std::assert_matches!(1, $p if $e > 9) } }\n"
    assert "(1, S{a:n} if n>>1 > 9)" in expand(rule + "fn f() { m!(S{a:n}, n>>1) }").text
    for call in ("m!(n, n || true)", "std::assert_matches!(1, n if m!(n, n))"):
        report = expand(rule + f"fn f() {{ {call} }}")
        assert (report.calls[0].status, call in report.text) == ("unnameable", True)
