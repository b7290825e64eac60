"""The keys of a `[functions]` entry: one row each. docs/contracts.md explains them.

A term keeps its key's name in generated code and in the runtime's `Use`. Keys that answer one
question share the term that `[types]` has for it: `direction`, `nullable` or `extent`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..support.toml_schema import ANY_KEY
from . import answers
from .contract import RESULT
from .draft import Draft
from .statements import NAME_BY_NAME, NAMES, VALUE, Statement

# Statements are followed in rounds, since one may rely on those of an earlier round.
DIRECTIONS, OWNERS, THE_REST, REFINEMENTS = range(4)
_COUNTS, _NAMES_BY_NAME, _OWNER = {ANY_KEY: VALUE}, {ANY_KEY: NAMES}, (str, NAME_BY_NAME)


class Key(NamedTuple):
    shape: Any
    """Its form in TOML."""
    about: Callable[[Draft, str], str]
    """Finds the name that a statement is about."""
    answer: Callable[[Draft, str, str, Any], None] = answers.as_it_is
    says: str = ""
    """The sentence for a docstring: `it` is the name in words, and `value` the term."""
    round: int = THE_REST


def _as_written(draft: Draft, names: str) -> str:
    return names


# fmt: off
KEYS = {
    "in": Key(NAMES, Draft.passed, answers.direction, round=DIRECTIONS),
    "out": Key(NAMES, Draft.passed, answers.direction, round=DIRECTIONS),
    "in_out": Key(NAMES, Draft.passed, answers.direction, round=DIRECTIONS),
    "nullable": Key(NAMES, Draft.pointer, answers.nullable),
    "not_null": Key(NAMES, Draft.pointer, answers.nullable),
    "one": Key(NAMES, Draft.pointer, answers.extent),
    "text": Key(NAMES, Draft.pointer, answers.extent, round=OWNERS),
    "path": Key(NAMES, Draft.argument, answers.path,
        "{it} names a file, and is encoded as `fopen` reads it."),
    "opaque": Key(NAMES, Draft.pointer, answers.extent),
    "sized": Key(_COUNTS, Draft.pointer, answers.count),
    "sized_in_bytes": Key(_COUNTS, Draft.pointer, answers.count),
    "frees_with": Key(_OWNER, Draft.given, answers.deleter,
        "You own {it}: close() it, drop it, or call {value}.", OWNERS),
    "view_of": Key(_OWNER, Draft.given, answers.parent,
        "{it} lives inside {value}, and is closed with it.", OWNERS),
    "static": Key(NAMES, _as_written, answers.static, "Nobody frees {it}.", OWNERS),
    "fleeting": Key(NAMES, Draft.given, answers.fleeting,
        "A call that changes what {it} lives in closes it too."),
    "changes": Key(NAMES, Draft.argument,
        says="Changes {it}, which closes the views that last only until then."),
    "moves": Key(_NAMES_BY_NAME, Draft.argument, answers.moved,
        "Closes the views into {it} from {value}; raises BufferError while an array has one."),
    "may_move": Key(_NAMES_BY_NAME, Draft.argument, answers.moved,
        "Closes the views into {it} from {value}, if their memory has moved."),
    "frees_if": Key(NAME_BY_NAME, Draft.argument, answers.flag,
        "With {value}, C frees {it}, which nothing may borrow then."),
    "takes": Key(NAMES, Draft.passed, answers.taken,
        "{on_success}C takes {it} over, so it is closed."),
    "adopts": Key(NAMES, Draft.argument, says="C frees {it} later, so it must come from C."),
    "frees_fields": Key(_NAMES_BY_NAME, Draft.argument_or_record, answers.field,
        "C frees what {it} has in {value}, so that must come from C, and its views are closed."),
    "only_if": Key(NAME_BY_NAME, Draft.argument_or_record, answers.freeing_condition,
        "That needs {condition}.", REFINEMENTS),
    "retains": Key(NAMES, Draft.argument,
        says="{it} gains a reference, which one more call of its deleter gives back."),
    "once": Key(NAME_BY_NAME, Draft.argument,
        says="Uses up the {value} of {it}, so a second such call raises."),
    "keeps": Key(_NAMES_BY_NAME, Draft.holder, answers.borrowed,
        "{value} stays alive as long as {it}."),
    "copies": Key(_NAMES_BY_NAME, Draft.holder, answers.borrowed,
        "What {value} borrows stays alive as long as {it}."),
    "replaces": Key((bool, str), Draft.whole, answers.replaces,
        "What an earlier call kept{for_the_same} is let go.", REFINEMENTS),
    "during_call": Key(NAMES, Draft.argument_or_record, says="{it} is used only during the call."),
    "brief": Key(NAMES, Draft.pointer, answers.of_callback_result,
        "{it} stays alive only until 64 others have followed."),
    "success": Key((*VALUE, [VALUE]), Draft.whole, answers.success),
    "even_on_failure": Key(NAMES, Draft.argument, answers.even_on_failure,
        "That holds after a failure too.", REFINEMENTS),
    "error": Key(VALUE, Draft.whole, answers.error),
    "always": Key(int, Draft.whole, answers.always),
    "null_on_error": Key(bool, Draft.whole),
    "index_below": Key(_COUNTS, Draft.integer, answers.bound,
        "{it} must be at least 0, and below {value}."),
    "valid_if": Key(NAME_BY_NAME, Draft.parameter, answers.condition,
        "For {it} to be valid, it needs {condition}."),
    "printf": Key(str, Draft.whole, answers.printf,
        "{it} is a `printf` format for the further arguments."),
    "needs": Key(NAME_BY_NAME, Draft.argument, answers.getter,
        "{value} must not give NULL for {it}."),
    "needs_callbacks": Key(NAMES, Draft.argument, answers.of_record,
        "Every callback in {it} must be set."),
}
# fmt: on


def follow(draft: Draft, statement: Statement) -> None:
    """Note a statement in a draft, or raise MisfitError."""
    key, (inner, value) = KEYS[statement.key], statement[3:]
    names, value = (value, True) if key.shape is NAMES else (inner or RESULT, value)
    key.answer(draft, statement.key, key.about(draft, names), value)
