"""Cutting the unwanted outputs out of a TFLite model, in memory. LiteRT would compute them all."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert.schema_py_generated import Model

_OUTPUTS_FIELD, _OPERATORS_FIELD = 8, 10  # of a SubGraph, in TFLite's schema


def pruned(content: bytes, outputs: Sequence[int]) -> bytes:
    """The model with only these outputs, and only the operators that lead to them."""
    edited = bytearray(content)
    graph = Model.GetRootAs(content).Subgraphs(0)

    def shorten(field: int, values: Sequence[int], are_offsets: bool) -> None:
        """A flatbuffer's vector follows its length. An offset in it counts from its own place."""
        start = graph._tab.Vector(graph._tab.Offset(field))
        items = [value - (start + 4 * at if are_offsets else 0) for at, value in enumerate(values)]
        edited[start - 4 : start + 4 * len(items)] = np.array([len(items), *items], "<i4").tobytes()

    wanted = [graph.Outputs(output) for output in outputs]
    needed, kept = set(wanted), []
    for operator in map(graph.Operators, reversed(range(graph.OperatorsLength()))):
        if needed.intersection(operator.OutputsAsNumpy().tolist()):
            needed.update(operator.InputsAsNumpy().tolist())
            kept.append(operator._tab.Pos)
    shorten(_OUTPUTS_FIELD, wanted, are_offsets=False)
    shorten(_OPERATORS_FIELD, kept[::-1], are_offsets=True)
    return bytes(edited)
