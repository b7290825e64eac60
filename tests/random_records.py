"""Random records, with C functions that fill, check, take and return each."""

import ctypes
import operator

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
        random, name = self.random, f"m{self.count}"
        self.count += 1
        roll = random.random()
        if roll < 0.2 and depth < 2:
            text, leaves = self.body(depth + 1)
            if random.random() < 0.5:
                return f"{text};", leaves
            return f"{text} {name};", [(f"{name}.{path}", value) for path, value in leaves]
        kind = random.choice([*INTEGERS, *["float", "double"] * 3])
        if roll < 0.45 and kind in INTEGERS and not self.plain:
            bits = random.randint(1, INTEGERS[kind])
            gap = f" {kind} : {random.randint(0, INTEGERS[kind])};" * (random.random() < 0.3)
            return f"{kind} {name} : {bits};{gap}", [(name, self.value(kind, bits))]
        if roll < 0.6:
            shape = [random.randint(1, 3) for _ in range(random.randint(1, 2))]
            last = "".join(f"[{each - 1}]" for each in shape)
            return f"{kind} {name}{''.join(f'[{each}]' for each in shape)};", [
                (name + last, self.value(kind, INTEGERS.get(kind)))
            ]
        return f"{kind} {name}{self.attribute(0.1)};", [
            (name, self.value(kind, INTEGERS.get(kind)))
        ]

    def attribute(self, chance):
        if self.plain or self.random.random() > chance:
            return ""
        aligned = f"aligned({2 ** self.random.randint(0, 5)})"
        return f" __attribute__(({self.random.choice(['packed', aligned, f'packed, {aligned}'])}))"

    def body(self, depth, tag=""):
        keyword = self.random.choice(["struct", "struct", "union"])
        members = [self.member(depth) for _ in range(self.random.randint(1, 4))]
        chosen = members if keyword == "struct" else [self.random.choice(members)]
        text = (
            f"{keyword} {tag} {{ {' '.join(text for text, _ in members)} }}{self.attribute(0.25)}"
        )
        return text, [leaf for _, leaves in chosen for leaf in leaves]


def assign(record, path, value):
    exec(f"record.{path} = value", {"record": record, "value": value})  # noqa: S102


def read(record, path):
    return eval(f"record.{path}", {"record": record})


def write(random, plain=False):
    """Return a header, its C source, and what `check` needs. Plain records have no attributes."""
    writer, header, source, records = Records(random, plain), [], [], []
    for index in range(20):
        text, leaves = writer.body(0, f"tag{index}")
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
            f"int holds{index}(r{index} *p)": f"return {holds};",
            f"void store{index}(r{index} *p)": stores,
            f"int takes{index}({parameters}r{index} r, int z)": (
                f"return holds{index}(&r) && z == 77{intact};"
            ),
            f"r{index} gives{index}(void)": f"r{index} r; store{index}(&r); return r;",
        }
        header += [f"{prototype};" for prototype in functions]
        source += [f"{prototype} {{ {body} }}" for prototype, body in functions.items()]
        records.append((leaves, len(before)))
    return "\n".join(header), "\n".join(source), records


def check(m, records, plain=False):
    for index, (leaves, earlier) in enumerate(records):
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
        try:
            arrived, returned = takes(*range(1, earlier + 1), ours, 77), gives()
        except TypeError as refusal:
            assert "by value" in str(refusal)
            assert not plain
        else:
            assert arrived
            assert holds(returned)
