"""The kinds of change, each with a stable id and two verdicts.

`abi` judges the old bindings on the new library; `python`, old code on the new bindings.
"""

from __future__ import annotations

from typing import NamedTuple

SAFE, REVIEW, BREAK = VERDICTS = ("safe", "review", "break")


class Rule(NamedTuple):
    abi: str
    python: str
    meaning: str


RULES = {
    "function-added": Rule(SAFE, SAFE, "A function is new"),
    "variable-added": Rule(SAFE, SAFE, "A variable is new"),
    "type-added": Rule(SAFE, SAFE, "A record, enum or typedef is new"),
    "constant-added": Rule(SAFE, SAFE, "A macro or constant is new"),
    "name-collision": Rule(
        SAFE, BREAK, "A new C name takes a Python name that meant something else"
    ),
    "function-removed": Rule(BREAK, BREAK, "A function is gone"),
    "variable-removed": Rule(BREAK, BREAK, "A variable is gone"),
    "symbol-unexported": Rule(BREAK, BREAK, "A function or variable became hidden or static"),
    "symbol-renamed": Rule(BREAK, BREAK, "A function or variable is gone, and one like it is new"),
    "symbol-renamed-aliased": Rule(BREAK, SAFE, "Its symbol changed, but its old name still works"),
    "function-inlined": Rule(BREAK, BREAK, "A function became static inline or a macro"),
    "alias-removed": Rule(SAFE, BREAK, "A macro that named a function or variable is gone"),
    "alias-retargeted": Rule(SAFE, REVIEW, "Such a macro names another function or variable"),
    "became-unsupported": Rule(
        REVIEW, BREAK, "A declaration is still there, but can no longer be bound"
    ),
    "deprecated": Rule(SAFE, SAFE, "A function or variable is now marked deprecated"),
    "parameters-changed": Rule(
        BREAK, BREAK, "Parameters differ in number or order, or `...` came or went"
    ),
    "parameter-renamed": Rule(
        SAFE, SAFE, "A parameter has another name; raw ones are positional-only"
    ),
    "parameter-moved": Rule(REVIEW, REVIEW, "A parameter's name stands in another place"),
    "array-parameter-grew": Rule(BREAK, BREAK, "An array parameter states a greater length"),
    "array-parameter-shrank": Rule(SAFE, SAFE, "An array parameter states a smaller length"),
    "array-length-stated": Rule(
        REVIEW, REVIEW, "A parameter that stated no length is an array of several elements"
    ),
    "array-typedef-shrank": Rule(
        SAFE, REVIEW, "An array type is shorter, and only functions' parameters have it"
    ),
    "callback-array-shrank": Rule(
        REVIEW, REVIEW, "A callback is given a shorter array, which old callbacks may overrun"
    ),
    "callback-signature-changed": Rule(BREAK, BREAK, "A callback takes or returns other types"),
    "callback-prototype-changed": Rule(
        REVIEW, REVIEW, "A callback's `(void)` became `()`, which may pass anything, or the reverse"
    ),
    "callback-class-renamed": Rule(SAFE, BREAK, "A callback's class has another name"),
    "type-changed": Rule(BREAK, BREAK, "A value has a type that other Python objects stand for"),
    "width-changed": Rule(
        BREAK, REVIEW, "A value has another C type, but the same Python objects fit"
    ),
    "signedness-changed": Rule(REVIEW, REVIEW, "An integer changed its sign and nothing else"),
    "enum-type-changed": Rule(
        SAFE, REVIEW, "An enum became another enum, or an integer, of its width"
    ),
    "handle-retyped": Rule(
        SAFE, REVIEW, "A `void*` became a pointer to an opaque record, or the reverse"
    ),
    "const-changed": Rule(SAFE, SAFE, "A `const` came or went, to no effect"),
    "input-const-lost": Rule(REVIEW, REVIEW, "C may now write through a pointer that it is given"),
    "input-string-lost": Rule(
        REVIEW, BREAK, "A `const char*` parameter became `char*`, which takes no str"
    ),
    "const-mapping-changed": Rule(
        SAFE, BREAK, "A `const` decides between bytes and a pointer, or makes a variable read-only"
    ),
    "field-inserted": Rule(
        BREAK, REVIEW, "A field is new, ahead of others; positional construction breaks"
    ),
    "field-removed": Rule(BREAK, BREAK, "A field is gone"),
    "field-moved": Rule(BREAK, REVIEW, "Fields changed places; positional construction breaks"),
    "field-retyped": Rule(BREAK, BREAK, "A field has another type, width or length"),
    "field-renamed": Rule(SAFE, BREAK, "A field has another name at the same offset"),
    "bit-width-changed": Rule(BREAK, REVIEW, "A bit-field has another width"),
    "bit-field-retyped": Rule(
        SAFE, SAFE, "A bit-field has another type, and the same place, width and values"
    ),
    "layout-changed": Rule(BREAK, SAFE, "Packing or alignment changed"),
    "field-added-in-place": Rule(
        SAFE, SAFE, "A field is appended, or a union has a new member, at the same size"
    ),
    "record-grew": Rule(
        BREAK,
        SAFE,
        "As above, but a record grew that is passed by value, embedded, or allocated by callers",
    ),
    "record-grew-behind-pointer": Rule(
        REVIEW, SAFE, "As above, but a record grew that only the library seems to allocate"
    ),
    "register-class-changed": Rule(
        BREAK,
        REVIEW,
        "A record that is passed by value keeps its size, but travels in other registers",
    ),
    "reserved-room-used": Rule(
        REVIEW, SAFE, "A field takes over reserved room or padding, and nothing else moves"
    ),
    "transparency-gained": Rule(SAFE, SAFE, "A parameter is a transparent union now"),
    "transparency-lost": Rule(
        SAFE, BREAK, "A parameter is no longer a transparent union, and takes fewer Python types"
    ),
    "record-completed": Rule(SAFE, SAFE, "An opaque record has a body now"),
    "record-made-opaque": Rule(REVIEW, BREAK, "A record lost its body"),
    "type-removed": Rule(SAFE, BREAK, "The name of a record, enum or typedef is gone"),
    "type-renamed": Rule(SAFE, BREAK, "A record or enum has another name"),
    "type-renamed-aliased": Rule(SAFE, SAFE, "As above, but a typedef keeps the old name"),
    "enumerator-added": Rule(SAFE, SAFE, "An enum has a new member"),
    "enumerator-renamed": Rule(SAFE, BREAK, "A member has another name and the same value"),
    "enumerator-moved": Rule(
        SAFE, REVIEW, "A name left its enum's class, and stays at the top level"
    ),
    "enum-width-changed": Rule(BREAK, REVIEW, "An enum has another size"),
    "sentinel-moved": Rule(REVIEW, REVIEW, "An enum's closing count followed its new members"),
    "value-changed": Rule(
        BREAK, REVIEW, "An enumerator or constant has another value, or a macro another body"
    ),
    "constant-retyped": Rule(
        SAFE, REVIEW, "A constant keeps its value in another C type, which macros calculate in"
    ),
    "version-changed": Rule(SAFE, SAFE, "A version macro has another value"),
    "constant-removed": Rule(
        REVIEW, BREAK, "An enumerator, constant, macro or inline function is gone"
    ),
    # What changes only in the module `objects`
    "object-removed": Rule(
        SAFE, BREAK, "A name of `objects` is gone, though its C declaration is not"
    ),
    "object-renamed": Rule(
        SAFE, BREAK, "A class, member, function or named tuple of `objects` has another name"
    ),
    "object-kind-changed": Rule(
        SAFE, BREAK, "One of property, method and class method became another"
    ),
    "object-arguments-changed": Rule(SAFE, BREAK, "It takes other arguments, or its callback does"),
    "object-result-changed": Rule(
        SAFE, BREAK, "It gives another type, or a named tuple with other fields"
    ),
    "object-field-renamed": Rule(SAFE, BREAK, "A field of a named tuple has another name"),
    "object-keyword-renamed": Rule(
        SAFE, REVIEW, "A parameter has another name, which breaks a call by keyword"
    ),
    "object-may-be-none": Rule(
        SAFE, REVIEW, "A result, or what a callback gets, may be `None` now"
    ),
    "object-none-refused": Rule(SAFE, REVIEW, "An argument may no longer be `None`"),
    "object-read-only": Rule(SAFE, REVIEW, "A `memoryview` that C gives is read-only now"),
    "object-failure-changed": Rule(
        SAFE, REVIEW, "It raises `StatusError` where it returned, or the reverse"
    ),
}
