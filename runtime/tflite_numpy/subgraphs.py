"""What the C API shows to delegates alone: each subgraph's context, and the nodes that it runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflowlite as tfl
from tflite_shared.flatbuffer.builtin_names import BUILTIN_NAMES
from tflite_shared.flatbuffer.hazards import refuse_hazards, refuse_overlong_reads

from .errors import supports
from .session import Session

_ACQUIRE = "TfLiteContext.AcquireSubgraphContext"


class Subgraphs:
    """Learns them by applying a delegate that takes no node."""

    def __init__(self, session: Session) -> None:
        found: dict[int, tfl.TfLiteContext] = {}
        # The runtime takes these out of a context when the delegate returns; they still work.
        functions: list[Any] = []

        def note(context: tfl.TfLiteContext, delegate: object) -> int:
            if not functions:
                functions.extend([context.GetExecutionPlan, context.GetNodeAndRegistration])
                found.update((each.address, each) for each in _by_number(context))
            found.setdefault(context.address, context)
            return tfl.kTfLiteOk

        flags = tfl.kTfLiteDelegateFlagsAllowDynamicTensors
        self.probe = tfl.TfLiteDelegate(Prepare=note, flags=flags)
        session.check(session.apply(self.probe), "listing the subgraphs")
        if not functions:
            raise ValueError("the model has only subgraphs for validation")
        session.contexts += found.values()
        for number, source in enumerate(session.file.subgraphs):
            # An old library keeps these out of reach, so each stands as one without tensors.
            if source.name.startswith("VALIDATION:") and not supports(_ACQUIRE):
                session.contexts.insert(number, tfl.TfLiteContext())
        self._session = session
        self._get_plan, self._get_node = functions
        # Made once: Python loses a Ctrl-C that lands in their finalizers.
        self._slots = [tfl.PointerPointer(1) for _ in range(3)]

    def plan(self, context: tfl.TfLiteContext) -> list[int]:
        """Return the nodes that a run visits. A delegate's have numbers beyond the file's."""
        self._get_plan(context, self._slots[0])
        return list(_take(self._slots[0], tfl.TfLiteIntArray).data)

    def nodes(self, context: tfl.TfLiteContext) -> Iterator[tuple[tfl.TfLiteNode, str]]:
        """Yield each node of the plan, with the name of its builtin operator."""
        _, node, registration = self._slots
        for number in self.plan(context):
            self._get_node(context, number, node, registration)
            code = _take(registration, tfl.TfLiteRegistration).builtin_code
            yield _take(node, tfl.TfLiteNode), BUILTIN_NAMES.get(code, "")

    def results(self, context: tfl.TfLiteContext) -> Iterator[int]:
        """Yield the tensors that a run writes. Those inside a delegate are not among them."""
        for node, _ in self.nodes(context):
            yield from (each for each in node.outputs.data if each >= 0)

    def refuse_hazards(self) -> None:
        """Look at the nodes that no delegate has taken, before a library prepares them."""
        refuse_overlong_reads(self._session.file)
        for source, context in zip(
            self._session.file.subgraphs, self._session.contexts, strict=True
        ):
            for number in self.plan(context) if context.tensors_size else ():
                if number < len(source.nodes):
                    refuse_hazards(source, source.nodes[number], knows_block_shapes=False)


def _take(slot: tfl.PointerPointer, record: type[tfl.Pointer]) -> Any:
    """Empty an out-parameter, since each run would look whether it moves a view that is kept."""
    found, slot[0] = slot.get(record), None
    return found


def _by_number(context: tfl.TfLiteContext) -> list[tfl.TfLiteContext]:
    """Ask for each subgraph, because no delegate is applied to one named "VALIDATION:..."."""
    contexts: list[tfl.TfLiteContext] = []
    if supports(_ACQUIRE):
        acquire, release = context.AcquireSubgraphContext, context.ReleaseSubgraphContext
        acquired = tfl.PointerPointer(1)
        while not acquire(context, len(contexts), acquired):
            release(context, len(contexts))
            contexts.append(acquired.get(tfl.TfLiteContext))
    return contexts
