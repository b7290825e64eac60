"""Random records, with C functions that fill, check, take and return each."""

import contextlib
import ctypes
import itertools
import operator
import re

from tflite_ffi import TARGET

INTEGERS = {
    "signed char": 8,
    "unsigned char": 8,
    "short": 16,
    "unsigned short": 16,
    "int": 32,
    "unsigned": 32,
    "long long": 64,
    "unsigned long long": 64,
    "_Bool": 1,
}


class Records:
    """Writes random records, and for each a path and a value for every leaf that can coexist."""

    def __init__(self, random, plain):
        self.random, self.plain, self.count = random, plain, 0

    def value(self, kind, bits):
        if kind in ("float", "double"):
            return self.random.randrange(-999, 999) / 4
        signed = not kind.startswith(("unsigned", "_Bool"))
        return self.random.randrange(2**bits) - signed * 2 ** (bits - 1)

    def member(self, depth):
        """Return its text, its leaves, and all its numbers with whether each is a bit-field."""
        random, name = self.random, f"m{self.count}"
        self.count += 1
        roll = random.random()
        if roll < 0.2 and depth < 2:
            text, leaves, numbers = self.body(depth + 1)
            if random.random() < 0.5:
                return f"{text};", leaves, numbers
            leaves, numbers = (
                [(f"{name}.{path}", fact) for path, fact in each] for each in (leaves, numbers)
            )
            return f"{text} {name};", leaves, numbers
        kind = random.choice([*INTEGERS, *["float", "double"] * 3])
        if roll < 0.45 and kind in INTEGERS and not self.plain:
            bits = random.randint(1, INTEGERS[kind])
            gap = f" {kind} : {random.randint(0, INTEGERS[kind])};" * (random.random() < 0.3)
            return f"{kind} {name} : {bits};{gap}", [(name, self.value(kind, bits))], [(name, True)]
        if roll < 0.6:
            shape = [random.randint(1, 3) for _ in range(random.randint(1, 2))]
            last = "".join(f"[{each - 1}]" for each in shape)
            text = f"{kind} {name}{''.join(f'[{each}]' for each in shape)};"
            cells = itertools.product(*([f"[{at}]" for at in range(each)] for each in shape))
            numbers = [(name + "".join(cell), False) for cell in cells]
            return text, [(name + last, self.value(kind, INTEGERS.get(kind)))], numbers
        text = f"{kind} {name}{self.attribute(0.1)};"
        return text, [(name, self.value(kind, INTEGERS.get(kind)))], [(name, False)]

    def attribute(self, chance):
        if self.plain or self.random.random() > chance:
            return ""
        aligned = f"aligned({2 ** self.random.randint(0, 5)})"
        return f" __attribute__(({self.random.choice(['packed', aligned, f'packed, {aligned}'])}))"

    def body(self, depth, tag=""):
        keyword = self.random.choice(["struct", "struct", "union"])
        members = [self.member(depth) for _ in range(self.random.randint(1, 4))]
        chosen = members if keyword == "struct" else [self.random.choice(members)]
        inside = " ".join(text for text, _, _ in members)
        return (
            f"{keyword} {tag} {{ {inside} }}{self.attribute(0.25)}",
            [leaf for _, leaves, _ in chosen for leaf in leaves],
            [number for _, _, numbers in members for number in numbers],
        )


def traits_of(text, pack):
    patterns = {
        "aligned": r"aligned",
        "packed": r"packed",
        "float": r"float|double",
        "bit-field": r":",
        "unnamed bit-field": r"(?<!\d) :",
    }
    found = {trait for trait, pattern in patterns.items() if re.search(pattern, text)}
    return found | {"packed"} if pack else found


def is_irregular(record, numbers):
    """Return C that says whether a number is misaligned, or eight bytes hold none."""
    body = f"union {{ {record} r; long long words[2]; }} u; __builtin_memset(&u, 0, sizeof u);"
    for path, is_bit_field in numbers:
        size = f"sizeof u.r.{path}"
        if is_bit_field:
            body += f"u.r.{path} = -1;"
        else:
            body += f"if (__builtin_offsetof({record}, {path}) % {size}) return 1;"
            body += f"__builtin_memset(&u.r.{path}, 255, {size});"
    return body + "return !u.words[0] || (sizeof u.r > 8 && !u.words[1]);"


def is_ordinary(traits, size, alignment, irregular):
    """Whether docs/c-constructs.md says that a record passes by value. The numbers are gcc's."""
    if alignment > 8:
        return False
    if TARGET.startswith("linux-arm"):
        return not traits & {"aligned", "bit-field"}
    doubtful_bits = {"bit-field", "packed"} <= traits or {"unnamed bit-field", "float"} <= traits
    return size > 16 or not (irregular or doubtful_bits)


def assign(record, path, value):
    exec(f"record.{path} = value", {"record": record, "value": value})  # noqa: S102


def read(record, path):
    return eval(f"record.{path}", {"record": record})


def write(random, plain=False):
    """Return a header, its C source, and what `check` needs. Plain records have no attributes."""
    writer, header, source, records = Records(random, plain), [], [], []
    for index in range(20):
        text, leaves, numbers = writer.body(0, f"tag{index}")
        pack = random.choice([None] * 4 + [1, 2, 4]) if not writer.plain else None
        header += (
            [f"#pragma pack(push, {pack})"] * bool(pack)
            + [f"typedef {text} r{index};"]
            + ["#pragma pack(pop)"] * bool(pack)
        )
        holds = " && ".join(
            f"p->{path} == (__typeof__(p->{path} + 0)){value}{'ULL' * isinstance(value, int)}"
            for path, value in leaves
        )
        stores = "".join(
            f"p->{path} = {value}{'ULL' * isinstance(value, int)};" for path, value in leaves
        )
        # Earlier arguments use up registers, which changes how the record is passed.
        before = [random.choice(["long", "long", "double"]) for _ in range(random.randint(0, 8))]
        parameters = "".join(f"{kind} a{place}, " for place, kind in enumerate(before))
        intact = "".join(f" && a{place} == {place + 1}" for place in range(len(before)))
        functions = {
            f"int shape{index}(void)": f"return sizeof(r{index}) * 1000 + _Alignof(r{index});",
            f"int irregular{index}(void)": is_irregular(f"r{index}", numbers),
            f"int holds{index}(r{index} *p)": f"return {holds};",
            f"void store{index}(r{index} *p)": stores,
            f"int takes{index}({parameters}r{index} r, int z)": (
                f"return holds{index}(&r) && z == 77{intact};"
            ),
            f"r{index} gives{index}(void)": f"r{index} r; store{index}(&r); return r;",
        }
        header += [f"{prototype};" for prototype in functions]
        source += [f"{prototype} {{ {body} }}" for prototype, body in functions.items()]
        records.append((leaves, len(before), sorted(traits_of(text, pack))))
    return "\n".join(header), "\n".join(source), records


def check(m, records):
    for index, (leaves, earlier, traits) in enumerate(records):
        cls, shape, holds, store, takes, gives = operator.attrgetter(
            *(f"{name}{index}" for name in ("r", "shape", "holds", "store", "takes", "gives"))
        )(m)
        size, alignment = divmod(shape(), 1000)
        ours, theirs = cls(), cls()
        assert (ctypes.sizeof(cls), ours.address % alignment) == (size, 0), cls.__doc__
        store(theirs)
        for path, value in leaves:
            assign(ours, path, value)
        assert holds(ours)
        assert [(path, read(theirs, path)) for path, _ in leaves] == leaves
        ordinary = is_ordinary(set(traits), size, alignment, getattr(m, f"irregular{index}")())
        with refusal_allowed(not ordinary):
            assert takes(*range(1, earlier + 1), ours, 77)
        with refusal_allowed(not ordinary):
            assert holds(gives())


@contextlib.contextmanager
def refusal_allowed(allowed):
    try:
        yield
    except TypeError as refusal:
        assert "by value" in str(refusal)
        assert allowed, f"an ordinary record was refused: {refusal}"
