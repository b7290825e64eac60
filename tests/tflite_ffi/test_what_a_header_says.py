"""What holds without a preset, since C's declaration says it or leaves it in doubt."""

import ctypes
import importlib
from pathlib import Path

import pytest

from toolkit import bind, report_of

HEADER = """
#include <stddef.h>
typedef unsigned char id_t16[16];
struct command { char **words; const wchar_t *title; wchar_t tag[4]; };
void digest(unsigned char out[static 32]);
int id_sum(const id_t16 id);
int last_of(const char name[8]);
void with_id(void (*use)(id_t16 id));
void chunk(void (*take)(void *user, const char *s, int len));
void unnamed(void (*take)(int, const char *));
void logged(void (*log)(int level, const char *message));
size_t wide_length(const wchar_t *text);
int letters(char **argv);
int const_letters(int count, const char **words);
int run(const struct command *c);
void keep(const char *(*name)(int));
const char *first_kept(void);
"""
SOURCE = """
#include <string.h>
#include <wchar.h>
void digest(unsigned char out[static 32]) { memset(out, 9, 32); }
int id_sum(const id_t16 id) { int n = 0; for (int i = 0; i < 16; i++) n += id[i]; return n; }
int last_of(const char name[8]) { return name[7]; }
void with_id(void (*use)(id_t16)) { id_t16 id = {1}; use(id); }
void chunk(void (*take)(void *, const char *, int)) { take(0, "a\\0bcd", 3); }
void unnamed(void (*take)(int, const char *)) { take(2, "abcd"); }
void logged(void (*log)(int, const char *)) { log(1, "text"); }
size_t wide_length(const wchar_t *text) { return wcslen(text); }
int letters(char **argv) {
    int n = 0; for (; *argv; argv++) n += strlen(*argv), **argv = 0; return n;
}
int const_letters(int count, const char **words) { return count ? strlen(words[count - 1]) : 0; }
int run(const struct command *c) { return letters(c->words) + wcslen(c->title) + wcslen(c->tag); }
static const char *kept;
void keep(const char *(*name)(int)) { kept = name(0); for (int i = 1; i < 500; i++) name(i); }
const char *first_kept(void) { return kept; }
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("said"), HEADER, SOURCE)


def test_an_array_parameters_length_is_a_bound(m):
    m.digest(whole := bytearray(32))
    assert (whole, m.id_sum([1] * 16), m.last_of("short")) == (b"\x09" * 32, 16, 0)
    for call in (lambda: m.digest(bytearray(31)), lambda: m.id_sum(b"1"), lambda: m.last_of(b"a")):
        with pytest.raises(ValueError, match="C needs"):
            call()
    lengths = []
    m.with_id(lambda id: lengths.append(len(id)))
    assert lengths == [16]


def test_characters_beside_what_may_be_their_length_are_not_read_as_text(m):
    seen = []
    m.chunk(lambda user, s, size: seen.append(s[:size]))
    m.unnamed(lambda size, s: seen.append(s[:size]))
    m.logged(lambda level, message: seen.append(message))
    assert seen == [b"a\0b", b"ab", b"text"]
    assert "`s` (extent)" in report_of(m)


def test_a_contract_says_what_they_are(tmp_path):
    preset = '[functions]\n"chunk.take".sized = { s = "len" }\n"unnamed.take".text = ["arg1"]'
    m, seen = bind(tmp_path, HEADER, SOURCE, preset), []
    m.chunk(lambda user, s, size: seen.append(bytes(s)))
    m.unnamed(lambda size, s: seen.append(s))
    assert seen == [b"a\0b", b"abcd"]


def test_wide_text_and_lists_of_strings(m):
    assert (m.wide_length("é𝄞"), m.wide_length(""), m.wide_length(ctypes.c_wchar_p("abc"))) == (
        2,
        0,
        3,
    )
    word = b"bytes"
    assert (m.letters(["é", word, Path("a")]), m.letters([]), word.decode()) == (8, 0, "bytes")
    assert (m.letters(("ab", None)), m.const_letters(2, ["a", "bcd"])) == (2, 3)
    command = m.command(words=["ab", "c"], title="é" * 4, tag="xy")
    assert (len(command.words), command.words.getString(1), m.run(command)) == (2, "c", 9)
    for wrong in ([None], [1], "text"):
        with pytest.raises(TypeError):
            m.letters(wrong)


def test_what_a_callback_returns_lives_as_long_as_it_does(m):
    m.keep(lambda number: f"{number:040}")
    assert m.first_kept() == b"0" * 40


def test_counted_text_from_c_ends_at_its_count(tmp_path):
    header = """
        struct span { int n; };
        const char *start(int n);
        void stored(const char **s, int *n);
        void lent(void (*f)(const char *s, int n), int count);
        void spanned(void (*f)(const char *s, const struct span *r));
    """
    source = """
        const char *start(int n) { return "abcdef"; }
        void stored(const char **s, int *n) { *s = "abcdef", *n = 3; }
        void lent(void (*f)(const char *, int), int count) { f("abcdef", count); }
        void spanned(void (*f)(const char *, const struct span *)) { f("abc", &(struct span){1}); }
    """
    preset = """
        format = 2
        [functions]
        start = { text = ["return"], sized = { return = "n" }, static = ["return"] }
        "lent, spanned" = { not_null = ["f"], during_call = ["f"] }
        "lent.f" = { text = ["s"], sized = { s = "n" } }
        "spanned.f" = { text = ["s"], sized = { s = "r.n" } }
        [functions.stored]
        out = ["s", "n"]
        one = ["s", "n"]
        not_null = ["s", "n"]
        static = ["s"]
        text = ["*s"]
        sized = { "*s" = "n" }
    """
    m, seen = bind(tmp_path, header, source, preset), []
    objects = importlib.import_module(f"{m.__name__}.objects")
    for count in (2, 0, -1):
        m.lent(lambda s, n: seen.append(s), count)
    m.spanned(lambda s, r: seen.append(s))
    objects.lent(seen.append, 4)
    assert seen == [b"ab", b"", b"abcdef", b"a", "abcd"]
    assert (m.start(2), m.start(-1), objects.start(1)) == (b"ab", b"abcdef", "a")
    assert objects.stored() == "abc"
