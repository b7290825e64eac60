"""Two packages take each other's records and handles where C would."""

import gc
import importlib

import pytest

from toolkit import bind

SHAPE = "struct shape { int w, h; struct shape *next; int (*weigh)(int); };"
MAKER = f"""
    {SHAPE} typedef struct shape Shape;
    typedef struct pen {{ int ink; }} Pen;
    Shape square(int side); Pen *pen_new(int ink); void pen_free(Pen *pen); int pens_freed(void);
"""
MAKER_C = """
    #include <stdlib.h>
    static int freed;
    Shape square(int side) { return (Shape){side, side}; }
    Pen *pen_new(int ink) { Pen *pen = malloc(sizeof *pen); pen->ink = ink; return pen; }
    void pen_free(Pen *pen) { freed++; free(pen); }
    int pens_freed(void) { return freed; }
"""
USER = f"""
    {SHAPE} typedef struct shape Form; typedef struct pen Pen;
    int area(const Form *form); int width(Form form); void grow(Form *form);
    int last_width(const Form *forms, int count); int first_ink(Pen *const *pens);
    int pen_ink(Pen *pen); void pen_drop(Pen *pen); int pens_dropped(void); Pen *pen_blank(void);
"""
USER_C = """
    #include <stdlib.h>
    static int dropped;
    int area(const Form *form) { return form->w * form->h; }
    int width(Form form) { return form.w; }
    void grow(Form *form) { form->w++; }
    int last_width(const Form *forms, int count) { return forms[count - 1].w; }
    int pen_ink(Pen *pen) { return *(int *)pen; }
    int first_ink(Pen *const *pens) { return pen_ink(pens[0]); }
    void pen_drop(Pen *pen) { dropped++; free(pen); }
    Pen *pen_blank(void) { return calloc(1, sizeof(int)); }
    int pens_dropped(void) { return dropped; }
"""
OWNS = 'format = 2\n[types."Pen*"]\nfrees_with = "{}"\nmade_by = ["{}"]'.format


@pytest.fixture(scope="module", params=[(), ("--standalone",)], ids=["shared", "standalone"])
def pair(request, tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("pair"), request.param
    maker = bind(folder, MAKER, MAKER_C, OWNS("pen_free", "pen_new"), *flags)
    return maker, bind(folder, USER, USER_C, OWNS("pen_drop", "pen_blank"), *flags)


def test_a_record_passes_by_pointer_by_value_in_lists_and_into_fields(pair):
    maker, user = pair
    shape = maker.square(3)
    user.grow(shape)
    assert (user.area(shape), user.width(shape)) == (12, 4)
    assert user.last_width([maker.square(1), shape], 2) == 4
    assert user.Form(next=shape).next.w == 4
    with pytest.raises(TypeError, match="expected"):
        user.pen_ink(shape)


def test_an_opaque_record_matches_by_its_tag(pair):
    maker, user = pair
    pen = maker.pen_new(5)
    assert (user.pen_ink(pen), user.first_ink([pen])) == (5, 5)


def test_a_handle_is_filled_by_another_package(tmp_path):
    header = "typedef struct key Key; void lend(Key **key); int look(Key *key);"
    source = (
        "int n = 6; void lend(Key **k) { *k = (Key *)&n; } int look(Key *k) { return *(int *)k; }"
    )
    one, two = bind(tmp_path, header, source), bind(tmp_path, header, source)
    two.lend(key := one.Key())
    assert one.look(key) == 6
    whole = bind(
        tmp_path,
        "struct key { int n; }; int see(struct key *k);",
        "int see(struct key *k) { return k->n; }",
    )
    assert whole.see(key) == 6


def test_the_other_deleter_frees_once(pair):
    maker, user = pair
    gc.collect()
    freed, dropped, pen = maker.pens_freed(), user.pens_dropped(), maker.pen_new(1)
    user.pen_drop(pen)
    maker.pen_free(pen)
    with pytest.raises(maker.ClosedError):
        user.pen_ink(pen)
    del pen
    gc.collect()
    assert (maker.pens_freed(), user.pens_dropped()) == (freed, dropped + 1)


def test_objects_take_and_wrap_each_other(pair):
    made, used = (importlib.import_module(f"{each.__name__}.objects") for each in pair)
    gc.collect()
    freed, pen = pair[0].pens_freed(), made.Pen(pair[0].pen_new(7))
    assert pair[1].pen_ink(pen) == pair[1].first_ink([pen]) == 7
    with used.Pen(pen) as wrapped:
        assert pair[1].pen_ink(wrapped) == 7
    del pen, wrapped
    gc.collect()
    assert pair[0].pens_freed() == freed + 1


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("struct box { int a, b, c; struct in *p; }", r"box has \d+ bytes here and \d+ there"),
        ("struct box { int b, a; struct in *p; }", "box.b is not in the same place"),
        ("struct box { float a; int b; struct in *p; }", "box.a is float here and int there"),
        ("struct in { long long n; }; struct box { int a, b; struct in *p; }", "in has 8 bytes"),
    ],
)
def test_the_same_tag_with_another_layout_is_refused(tmp_path, record, reason):
    one = bind(tmp_path, "struct in { int n; }; struct box { int a, b; struct in *p; };")
    header = f"{record}; void at(struct box *box); void of(struct box box);"
    two = bind(tmp_path, header, "void at(struct box *box) {} void of(struct box box) {}")
    for function in (two.at, two.of):
        with pytest.raises(TypeError, match=f"of {one.__name__}, whose layout differs: {reason}"):
            function(one.box())
