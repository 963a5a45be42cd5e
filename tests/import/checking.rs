//! `apic check --header`.

use std::fs;

use apic::diagnostic::Code;

use crate::manual::blocks;
use crate::shell;

/// Each difference, after the number of its line.
fn differences(description: &str, header: &str) -> Vec<String> {
    let shell = shell();
    fs::write(shell.path("lib.api"), description).unwrap();
    fs::write(shell.path("lib.h"), header).unwrap();
    let ran = shell.try_run("apic check lib.api --header lib.h --format json");
    assert_eq!(ran.status, Some(i32::from(!ran.stdout.is_empty())), "{}", ran.stderr);
    let found = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    let show = |it: serde_json::Value| {
        assert_eq!(it["code"], "E0701", "{it}");
        format!("{}: {}", it["line"], it["message"].as_str().unwrap())
    };
    found.map(show).collect()
}

#[test]
fn each_difference_is_reported_at_its_line() {
    let header = "
        #define LIMIT 8
        #define NAME \"a\"
        enum mode { SLOW, FAST };
        struct box { int width; long area; unsigned flag : 1; short sides[4]; };
        typedef int (*visit)(long);
        int resize(struct box *box, unsigned by, float *scale, visit each);
        long total(void);
        void clear(int all);
        void print(const char *, ...);";
    let description = "define LIMIT 9
        define NAME \"b\"
        enum mode { SLOW = 0  FAST = 2 }
        class Box {
          int width
          int area
          @bits(2) u32 flag
          s16[3] sides
        }
        callback int Visit(int value)
        cmd int resize(
          Box* box,
          int by,
          f64* scale,
          Visit each,
        ) { return ? }
        cmd int total() { return ? }
        cmd void clear() {}
        cmd void print(string format) {}
        cmd void absent() {}
        @synthetic cmd void noted() {}";
    let expected = [
        "1: `LIMIT` is 9, but 8 in the header",
        "2: `NAME` is \"b\", but \"a\" in the header",
        "3: `FAST` is 2, but 1 in the header",
        "4: `Box` takes 16 bytes, but 32 in the header",
        "6: `area` is at byte 4, but at byte 8 in the header",
        "7: `flag` is at byte 8, but at byte 16 in the header",
        "8: `sides` is at byte 10, but at byte 18 in the header",
        "10: `value` is `s32`, but `s64` in the header",
        "13: `by` is `s32`, but `u32` in the header",
        "14: `scale` is `f64*`, but `f32*` in the header",
        "17: the result of `total` is `s32`, but `s64` in the header",
        "18: `clear` has 0 parameters, but 1 in the header",
        "19: `print` cannot be described: it takes a variable number of arguments",
        "20: the header has no function `absent`",
    ];
    assert_eq!(differences(description, header), expected);
}

#[test]
fn a_field_of_another_name_width_or_length_is_found() {
    let header = "struct s { float x, y; unsigned a : 3; short list[4]; };";
    let description = "class s {\nu32 first\nf32 y\n@bits(4) u32 a\ns16[3] list\n}";
    let expected = [
        "1: `s` takes 16 bytes, but 20 in the header",
        "2: `first` is `u32`, but `f32` in the header",
        "4: `a` has 4 bits, but 3 in the header",
        "5: `list` is `s16[3]`, but `s16[4]` in the header",
    ];
    assert_eq!(differences(description, header), expected);
}

#[test]
fn the_tutorials_description_has_its_own_names_and_still_agrees() {
    let page = fs::read_to_string("docs/describing-an-api.md").unwrap();
    let description = blocks(&page, "api").next().unwrap();
    assert_eq!(differences(description, "#include <zlib.h>"), [""; 0]);
}

#[test]
fn the_errors_explanation_is_true() {
    let section = Code::explanation("E0701").unwrap();
    let [header, wrong, right] =
        ["c", "api error", "api"].map(|it| blocks(section, it).next().unwrap());
    assert_eq!((differences(wrong, header).len(), differences(right, header).len()), (1, 0));
}
