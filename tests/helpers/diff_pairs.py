"""For each rule: a header, a change to it that fires the rule, and one that must not."""

import re

F = "int lib_open(int a);"
REC = "struct s { int a; int b; }; struct s *make(void); int use(struct s *);"
PADDED = "struct s { double a; int b; }; int use(struct s);"
ENUM = "typedef enum { A, B } e; e get(void);"
CALLBACK = "void on(int (*done)(int code));"
UNION = "union u { int *a; char *b; }; int use(union u);"
CLEAR = UNION.replace("};", "} __attribute__((transparent_union));")
ARRAY = "void fill(char out[20]);"
BITS = "struct s { unsigned a : 3; unsigned b : 4; }; int use(struct s *);"


def edit(old, fires, quiet):
    """Each change is text to append, or a pair of what to replace and with what."""
    return old, *(
        old + each if isinstance(each, str) else old.replace(*each) for each in (fires, quiet)
    )


PAIRS = {
    "function-added": edit(F, "void more(void);", "/* comment */ int lib_open(int a);"),
    "variable-added": edit(F, "extern int more;", "static const int MORE = 1;"),
    "type-added": edit(F, "typedef struct { int x; } more;", "void more(void);"),
    "constant-added": edit(F, "\n#define MORE 1\n", "\n#define MORE(x) x\n"),
    "name-collision": edit(REC, "int s(void);", "int t(void);"),
    "function-removed": edit(F + "void keep(void);", (F, ""), (F, "\n\n" + F)),
    "variable-removed": edit(F + "extern int v;", ("extern int v;", ""), ("int v", "signed v")),
    "symbol-unexported": edit(
        F,
        ("int lib", '__attribute__((visibility("hidden"))) int lib'),
        ("int lib", "extern int lib"),
    ),
    "symbol-renamed": edit(F, ("lib_open", "lib_open2"), ("lib_open", "lib_shut")),
    "symbol-renamed-aliased": edit(
        F,
        (F, "int lib_start(int a);\n#define lib_open lib_start\n"),
        "\n#define lib_start lib_open\n",
    ),
    "function-inlined": edit(
        F,
        (F, "static inline int lib_open(int a) { return a; }"),
        "\n#define lib_open(a) lib_open(a)\n",
    ),
    "alias-removed": edit(
        F + "\n#define old lib_open\n",
        ("#define old lib_open", ""),
        ("old lib_open", "old (lib_open)"),
    ),
    "alias-retargeted": edit(
        F + "int other(int a);\n#define old lib_open\n",
        ("old lib_open", "old other"),
        ("old lib_open", "old  lib_open"),
    ),
    "became-unsupported": edit(F, ("int a", "double _Complex a"), ("int a", "double a")),
    "deprecated": edit(F, (";", " __attribute__((deprecated));"), (";", " __attribute__((pure));")),
    "parameters-changed": edit(F, ("int a", "int a, int b"), ("int a", "const int a")),
    "parameter-renamed": edit(F, ("int a", "int b"), ("int a", "int")),
    "parameter-moved": edit(
        "int read_at(int offset, int size);",
        ("offset, int size", "length, int offset"),
        ("offset, int size", "start, int length"),
    ),
    "array-parameter-grew": edit(ARRAY, ("20", "32"), ("20", "static 4 * 5")),
    "array-parameter-shrank": edit(ARRAY, ("20", "16"), ("20", "")),
    "array-length-stated": edit("void fill(char *out);", ("*out", "out[8]"), ("*out", "out[1]")),
    "array-typedef-shrank": edit(
        "typedef char key[20]; void fill(key out);", ("20]", "16]"), ("20]", "32]")
    ),
    "callback-array-shrank": edit(
        "typedef void (*cb)(char out[20]); void on(cb);", ("20", "16"), ("20", "static 20")
    ),
    "callback-signature-changed": edit(
        "typedef int (*cb)(int); void on(cb);",
        ("(int);", "(int, int);"),
        ("(int);", "(signed code);"),
    ),
    "callback-prototype-changed": edit(
        "typedef int (*cb)(void); void on(cb);", ("(void)", "()"), ("int (", "signed (")
    ),
    "callback-class-renamed": edit(CALLBACK, ("done", "finished"), ("code", "status")),
    "type-changed": edit(F, ("int a", "int *a"), ("int a", "long long a")),
    "width-changed": edit(
        F, ("int a", "long long a"), (F, "typedef int number; int lib_open(number a);")
    ),
    "signedness-changed": edit(
        F, ("int a", "unsigned a"), (F, "#include <stdint.h>\nint32_t lib_open(int32_t a);")
    ),
    "enum-type-changed": edit(ENUM, ("e get", "int get"), ("e get", "typedef e f; f get")),
    "handle-retyped": edit(
        "struct h; struct s { int a; }; void *make(void);",
        ("void *", "struct h *"),
        ("void *", "struct s *"),
    ),
    "const-changed": edit(
        "int use(int *p);", ("int *p", "const int *p"), ("int *p", "int *const p")
    ),
    "input-const-lost": edit(
        "int use(const int *p);", ("const ", ""), ("const int *p", "int const p[]")
    ),
    "input-string-lost": edit(
        "int use(const char *p);", ("const ", ""), ("const char", "char const")
    ),
    "const-mapping-changed": edit(
        "char *name(char *p);", ("char *name", "const char *name"), ("char *p", "const char *p")
    ),
    "field-inserted": edit(REC, ("int b;", "int x; int b;"), ("int b;", "int b; int x;")),
    "field-removed": edit(REC, ("int a; ", ""), ("int a;", "int x;")),
    "field-moved": edit(REC, ("int a; int b;", "int b; int a;"), ("int a; int b;", "int a, b;")),
    "field-retyped": edit(REC, ("int b;", "float b;"), ("int b;", "unsigned b;")),
    "field-renamed": edit(REC, ("int b;", "int x;"), ("int b;", "float x;")),
    "bit-width-changed": edit(BITS, ("a : 3", "a : 5"), ("a : 3", "a : 1 + 2")),
    "bit-field-retyped": edit(
        "struct s { _Bool a : 1; int b; }; int use(struct s *);",
        ("_Bool", "unsigned"),
        ("_Bool", "int"),
    ),
    "layout-changed": edit(
        PADDED, ("};", "} __attribute__((packed));"), ("};", "} __attribute__((aligned(8)));")
    ),
    "field-added-in-place": edit(
        PADDED, ("int b;", "int b; int x;"), ("int b;", "int b; double x;")
    ),
    "record-grew": edit(PADDED, ("int b;", "int b; double x;"), ("int b;", "int b; char x;")),
    "record-grew-behind-pointer": edit(
        REC, ("int b;", "int b; int x;"), ("int b;", "union { int b; float x; };")
    ),
    "register-class-changed": edit(
        "union u { float a; }; union u get(void);", ("a;", "a; int b;"), ("a;", "a; float b;")
    ),
    "reserved-room-used": edit(
        "struct s { int a; int reserved[3]; }; int use(struct s *);",
        ("int reserved[3]", "int b; int reserved[2]"),
        ("int reserved[3]", "int b; int reserved[3]"),
    ),
    "transparency-gained": edit(UNION, (UNION, CLEAR), ("};", "} __attribute__((unused));")),
    "transparency-lost": edit(CLEAR, (CLEAR, UNION), ("*b;", "*b; long *c;")),
    "record-completed": edit(
        "struct s; int use(struct s *);", ("struct s;", "struct s { int a; };"), "struct s;"
    ),
    "record-made-opaque": edit(
        REC, (" { int a; int b; }", ""), ("struct s {", "struct s; struct s {")
    ),
    "type-removed": edit(
        F + "typedef int unused;", ("typedef int unused;", ""), ("int unused", "signed unused")
    ),
    "type-renamed": edit(REC, ("struct s", "struct t"), "typedef struct s t;"),
    "type-renamed-aliased": edit(
        "typedef struct s s; int use(s *);",
        ("struct s s;", "struct t t; typedef t s;"),
        "typedef s t;",
    ),
    "enumerator-added": edit(ENUM, ("B }", "B, C }"), ("B }", "B = 1, }")),
    "enumerator-renamed": edit(ENUM, ("B }", "C }"), ("B }", "C, B = C }")),
    "enumerator-moved": edit(ENUM, (", B } e;", " } e;\n#define B 1\n"), ("A, B", "B = 1, A = 0")),
    "enum-width-changed": edit(ENUM, ("B }", "B, C = 1LL << 40 }"), ("B }", "B, C = 1 << 30 }")),
    "sentinel-moved": edit(
        "typedef enum { A, kCount } e; e get(void);", ("A,", "A, B,"), ("kCount", "kCount = 5")
    ),
    "value-changed": edit(ENUM, ("B }", "B = 2 }"), ("B }", "B = A + 1 }")),
    "constant-retyped": edit(F + "\n#define MASK 15\n", ("15", "15u"), ("15", "(int)0xFu")),
    "version-changed": edit(
        F + "\n#define LIB_VERSION 1\n#define CONVERSION 1\n",
        ("_VERSION 1", "_VERSION 2"),
        ("CONVERSION 1", "CONVERSION 2"),
    ),
    "constant-removed": edit(
        F + "\n#define LIMIT 1\n",
        ("#define LIMIT 1", ""),
        ("#define LIMIT 1", "enum { LIMIT = 1 };"),
    ),
}

# A library with a module `objects`: one definition a line, so that it can be compiled too.
LIBRARY = """
typedef struct lib_doc lib_doc;
typedef struct lib_page lib_page;
typedef struct { int width; int height; } lib_box;
typedef enum { LIB_OK, LIB_BAD } lib_status;
typedef enum { LIB_PLAIN, LIB_RICH } lib_style;
typedef void (*lib_visitor)(lib_page *page, int depth);
lib_doc *lib_doc_create(int pages) { return malloc(8); }
void lib_doc_delete(lib_doc *doc) { free(doc); }
int lib_doc_size(lib_doc *doc) { return 3; }
int lib_doc_get_num_pages(const lib_doc *doc) { return 2; }
lib_page *lib_doc_get_page(const lib_doc *doc, int index) { return (lib_page *)doc; }
lib_status lib_doc_resize(lib_doc *doc, int rows, int columns) { return 0; }
int lib_doc_write(lib_doc *doc, const void *data, int length) { return 0; }
void lib_doc_visit(lib_doc *doc, lib_visitor visit) { visit((lib_page *)doc, 1); }
void lib_doc_link(lib_doc *doc, int at, lib_doc *parent) { }
void lib_doc_get_cover(lib_doc *doc, lib_page **cover) { *cover = (lib_page *)doc; }
const char *lib_page_get_name(const lib_page *page) { return "p"; }
lib_style lib_page_get_style(const lib_page *page) { return 0; }
void lib_page_get_box(const lib_page *page, lib_box *box) { }
void lib_page_measure(lib_page *page, int *lines, int *words) { }
void lib_page_get_cells(lib_page *page, int **cells, int *count) { *cells = (int *)page; *count=2; }
int lib_page_fit(lib_page *page, int *limit) { return 0; }
void lib_page_get_marks(lib_page *page, const int **marks, int *count) { }
int lib_page_turn(lib_page *page, int angle) { return 0; }
int lib_add(int left, int right) { return 0; }
"""
LIBRARY_PRESET = """
format = 2
objects.prefix = "lib_"
types.lib_status.success = "LIB_OK"
types."lib_doc, lib_page, lib_visitor".nullable = false
types."int*, lib_box, lib_page**, int**, const int**" = { direction = "out", nullable = false, extent = "one" }
types.lib_page.view_of = ["lib_doc"]
[functions]
lib_doc_create.frees_with = "lib_doc_delete"
lib_doc_write = { sized_in_bytes = { data = "length" }, not_null = ["data"] }
lib_doc_visit.during_call = ["visit"]
lib_doc_link.nullable = ["parent"]
lib_doc_get_cover.not_null = ["*cover"]
lib_visitor.not_null = ["page"]
lib_page_get_name.view_of = "page"
lib_page_fit.in = ["limit"]
lib_page_get_marks = { view_of = { marks = "page" }, sized = { "*marks" = "count" } }
lib_page_get_cells = { view_of = { cells = "page" }, sized = { "*cells" = "count" } }
"""  # noqa: E501


def declared(library):
    return re.sub(r"\) \{.*", ");", library)


OBJECT_PAIRS = {
    rule: edit(LIBRARY, *edits)
    for rule, edits in {
        "object-removed": (("int length", "int amount"), ("int angle", "int degrees")),
        "object-renamed": ("typedef lib_doc lib_d;", "typedef lib_doc lib_document;"),
        "object-kind-changed": (("_size(lib", "_size(const lib"), ("turn(lib", "turn(const lib")),
        "object-arguments-changed": (("*parent", "*owner"), ("int depth", "int level")),
        "object-result-changed": (("*limit", "*most"), ("int *lines", "signed *lines")),
        "object-field-renamed": (("*words", "*tokens"), ("*box", "*frame")),
        "object-keyword-renamed": (("rows", "height"), ("*page, int angle", "*p, int angle")),
        "object-may-be-none": (("cover) { *cover", "front) { *front"), ("*box", "*frame")),
        "object-none-refused": (("*parent", "*owner"), ("int at", "int place")),
        "object-read-only": (("int **cells", "const int **cells"), ("cells(", "cells(const ")),
        "object-failure-changed": (("lib_status lib_doc", "int lib_doc"), ("_BAD", "_BAD, WORSE")),
    }.items()
}
