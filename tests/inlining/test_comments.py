"""Comments in a macro's body and among its arguments survive."""

from textwrap import dedent

import pytest

CASES = {
    "above the line that the call is in": (
        """
        macro_rules! m { ($v:expr) => {
            // SAFETY: never empty.
            unsafe { *$v.get_unchecked(0) }
        }; }
        fn f(v: &[u8]) {
            let first = m!(v) + 1;
        }
        """,
        """
        fn f(v: &[u8]) {
            // SAFETY: never empty.
            let first = unsafe { *v.get_unchecked(0) } + 1;
        }
        """,
    ),
    "in each round, and not in a repetition that has none": (
        """
        macro_rules! m { ($($name:ident),* $(; $extra:ident)?) => {
            $(
                // SAFETY: it holds nothing.
                unsafe impl Send for $name {}
            )*
            $(
                // Only for the extra one.
                struct $extra;
            )?
        }; }
        m! {
            A, // the first
            // the second
            B
        }
        """,
        """
        // SAFETY: it holds nothing.
        unsafe impl Send for A {} // the first
        // the second
        // SAFETY: it holds nothing.
        unsafe impl Send for B {}
        """,
    ),
    "around variables, at line ends and at the end of a block": (
        """
        macro_rules! m { ($a:expr, $body:block) => {{
            let x = $a; // once

            // then the caller's code
            $body;
            g(x, /* flag */ true)
            // done
        }}; }
        fn f() {
            m!(1 /* one */, {
                h(); // kept as it is
            });
        }
        """,
        """
        fn f() {
            {
                let x = 1 /* one */; // once

                // then the caller's code
                {
                    h(); // kept as it is
                };
                g(x, /* flag */ true)
                // done
            };
        }
        """,
    ),
    "in another macro's rules": (
        """
        macro_rules! m { ($p:expr) => {
            // SAFETY: the caller checks.
            unsafe { $crate::read($p) }
        }; }
        macro_rules! outer {
            ($q:expr) => {
                let v = m!($q /* raw */);
            };
        }
        fn f() { outer!(p); }
        """,
        """
        macro_rules! outer {
            ($q:expr) => {
                /* raw */
                // SAFETY: the caller checks.
                let v = unsafe { $crate::read($q) };
            };
        }
        fn f() { outer!(p); }
        """,
    ),
    "when the call makes nothing": (
        """
        macro_rules! m { ($a:expr) => {}; }
        fn f() { m!(
            1 // unused
        ); g(); }
        """,
        """
        // unused
        fn f() { g(); }
        """,
    ),
    "but never inside a string": (
        """
        macro_rules! m { () => {
            // why
            1
        }; }
        const A: (&str, u8) = ("a
        b", m!());
        """,
        """
        const A: (&str, u8) = ("a
        b", // why
        1);
        """,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_comments_are_carried(package, case):
    before, after = CASES[case]
    package.program(before).inline("m")
    assert package.text() == dedent(after).lstrip("\n")


def test_crlf_and_a_byte_order_mark_are_kept(package):
    before, after = (
        "\ufeff" + dedent(text).lstrip("\n").replace("\n", "\r\n").replace("once", "однажды")
        for text in CASES["around variables, at line ends and at the end of a block"]
    )
    package.program(before.encode()).inline("m")
    assert package.text() == after
