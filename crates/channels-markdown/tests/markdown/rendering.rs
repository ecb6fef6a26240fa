//! What each dialect writes.

use channels_markdown::{CommonMark, Dialect, Document, MAX_NESTING, Markers, Options, Plain};

use crate::support::*;

#[track_caller]
fn check(dialect: &dyn Dialect, cases: &[(&str, &str)]) {
    for (source, wanted) in cases {
        assert_eq!(render(source, dialect), *wanted, "from {source:?}");
    }
}

const TABLE: &str = "| Name | Qty |\n|---|--:|\n| 語 | |\n| pear | 12 |";
const LINKED_TABLE: &str = "| Name | Note | Page |\n|---|---|---|\n| a | | [docs](https://example.com) |";

#[test]
fn ordinary_markdown_passes_through_unchanged() {
    for source in [
        "snake_case, 2 * 3, a < b, R&D, ~20 and C:\\Users [1]",
        "# Title\ntext with **bold**, _italic_, ~~gone~~ and `code`",
        "1. one\n2. two\n   - nested\n\n   more\n\n- [x] done\n- [ ] not",
        "> quote\n>\n> > deeper\n\n---\n\n![alt](https://example.com/a_(b).png) <https://example.com>",
        "| a | b |\n| :-- | --: |\n| `x\\|y` |  |",
        "````md\n```\ninner\n```\n````",
        "\\*not\\* \\[a\\](b) `` `tick` ``",
        "42.",
        "[note]\\: kept",
    ] {
        assert_eq!(render(source, &FULL), source);
    }
}

#[test]
fn markdown_is_rewritten_for_what_a_platform_lacks() {
    check(
        &REDUCED,
        &[
            ("## A **big** one", "**A big one**"),
            ("![cat](https://example.com/c.png)", "[cat](https://example.com/c.png)"),
            (TABLE, "```\nName | Qty\n-----+----\n語   |\npear |  12\n```"),
            ("[a][1]\n\n[1]: https://example.com", "[a](https://example.com)"),
        ],
    );
}

#[test]
fn html_escapes_text_and_uses_few_tags() {
    check(
        &HTML,
        &[
            ("v1.2 (beta) a_b <T> **open", "v1.2 (beta) a_b &lt;T&gt; **open"),
            ("# Title\n\n- *a*\n  1. ~~b~~\n- [ ] c", "<b>Title</b>\n\n• <i>a</i>\n  1. <s>b</s>\n☐ c"),
            ("**a `b` c**", "<b>a </b><code>b</code><b> c</b>"),
            ("[`a`](https://e.co/?a&b=\"c\")", "<a href=\"https://e.co/?a&amp;b=%22c%22\">a</a>"),
            ("> a\n> > b\n\nc", "<blockquote>a\n&gt; b</blockquote>\n\nc"),
            ("```a\"b\n1 < 2\n```", "<pre><code class=\"language-a\">1 &lt; 2</code></pre>"),
        ],
    );
}

#[test]
fn only_safe_schemes_become_links() {
    check(&HTML, &[("[a](javascript:run())", "a (javascript:run())"), ("[a](/docs)", "a (/docs)")]);
    check(&ANGLED, &[("[a](#C1)", "a (#C1)"), ("[a > b](https://e.co/|)", "<https://e.co/%7C|a &gt; b>")]);
}

#[test]
fn markers_wrap_each_line() {
    check(&ANGLED, &[("**a\nb** _c_ ~~d~~ `<e>`", "*a*\n*b* _c_ ~d~ `&lt;e&gt;`")]);
    check(&Markers::BASIC, &[("# A & B\n\n[a](https://e.co)", "*A & B*\n\na (https://e.co)")]);
}

#[test]
fn plain_text_has_no_markup() {
    check(
        &Plain,
        &[
            ("**a** [b](https://e.co) <https://e.co> [](https://e.co)", "a b (https://e.co) https://e.co https://e.co"),
            ("* a\n  b\n\n> c", "• a\n  b\n\n> c"),
            (TABLE, "Name | Qty\n-----+----\n語   |\npear |  12"),
        ],
    );
}

#[test]
fn code_is_left_byte_for_byte() {
    let code = "def f(**kwargs):\n\t# note  \n\n| a | b |\n|---|---|\n@everyone https://e.co/_a_ \\*";
    for dialect in DIALECTS {
        assert!(render(&format!("```\n{code}\n```"), dialect).contains(code));
    }
}

#[test]
fn a_table_keeps_its_links_usable_and_its_empty_cells_in_place() {
    check(
        &HTML,
        &[(LINKED_TABLE, "<b>Name</b> | <b>Note</b> | <b>Page</b>\na | – | <a href=\"https://example.com\">docs</a>")],
    );
    assert!(render(LINKED_TABLE, &Plain).ends_with("a    |      | docs (https://example.com)"));
}

#[test]
fn text_that_a_parser_would_drop_is_kept() {
    check(
        &Plain,
        &[
            ("<details>\n**a** <!-- b -->\n</details>", "<details>\na <!-- b -->\n</details>"),
            ("https://e.co/__init__.py", "https://e.co/__init__.py"),
            ("| a |\n|---|\n| b | c |", "a\n-----\nb | c"),
        ],
    );
    check(&FULL, &[("Vec<String> &amp;lt;", "Vec\\<String> &amp;lt;")]);
}

#[test]
fn windows_line_ends_read_like_others() {
    assert_eq!(render("`a\r\n<b>`", &Plain).split_whitespace().collect::<Vec<_>>(), ["a", "<b>"]);
    let source = "# a\n\nb\nc\n\n```\nd\n\ne\n```\n\n| f |\n|---|\n| g |\n";
    for dialect in DIALECTS {
        assert_eq!(render(&source.replace('\n', "\r\n"), dialect), render(source, dialect));
    }
}

#[test]
fn deep_nesting_is_flattened_without_losing_text() {
    assert_eq!(render(&format!("{}deep", "> ".repeat(50_000)), &Plain), format!("{}deep", "> ".repeat(MAX_NESTING)));
    assert_eq!(render(&format!("{}deep", "- ".repeat(5_000)), &Plain), format!("{}deep", "• ".repeat(MAX_NESTING)));
    let emphasis = format!("{}b{}", "*a ".repeat(2_000), " c*".repeat(2_000));
    assert_eq!(render(&emphasis, &Plain), emphasis.replace('*', ""));
}

#[test]
fn literal_text_is_escaped_for_a_dialect_with_markup() {
    let document = Document::literal("# *a* <b>\n1. c");
    assert_eq!(document.render(&FULL, Options::default()), "\\# \\*a\\* \\<b>\n1\\. c");
    assert_eq!(document.render(&HTML, Options::default()), "# *a* &lt;b&gt;\n1. c");
}

#[test]
fn a_reader_that_joins_lines_gets_hard_breaks_outside_code() {
    check(
        &CommonMark { joins_lines: true, ..FULL },
        &[
            ("one\ntwo\n\nthree", "one  \ntwo\n\nthree"),
            ("one  \ntwo", "one  \ntwo"),
            ("> one\n> two", "> one  \n> two"),
            ("- one\n- two", "- one\n- two"),
            ("```\none\ntwo\n```", "```\none\ntwo\n```"),
        ],
    );
}
