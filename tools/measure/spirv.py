"""The little reading and editing of SPIR-V that the corpus needs."""

import re
import struct
from collections.abc import Iterator
from enum import IntEnum

HEADER_WORDS = 5
MAGIC_AND_VERSION = re.compile(b"\x03\x02\x23\x07\x00[\x00-\x06]\x01\x00")
STAGES = {0: "vert", 4: "frag", 5: "comp"}
SPEC_ID, BUILT_IN, WORKGROUP_SIZE, LOCAL_SIZE_ID, WORKGROUP_STORAGE = 1, 11, 25, 38, 4


class Op(IntEnum):
    ENTRY_POINT = 15
    TYPE_FLOAT = 22
    TYPE_IMAGE = 25
    CONSTANT = 43
    CONSTANT_NULL = 46
    SPEC_CONSTANT = 50
    SPEC_CONSTANT_COMPOSITE = 51
    FUNCTION = 54
    FUNCTION_END = 56
    VARIABLE = 59
    STORE = 62
    DECORATE = 71
    LOOP_MERGE = 246
    EXECUTION_MODE_ID = 331
    TYPE_COOPERATIVE_MATRIX = 4456


def to_words(module: bytes) -> list[int]:
    return list(struct.unpack(f"<{len(module) // 4}I", module))


def to_bytes(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def instructions(module: bytes) -> Iterator[tuple[int, int, list[int]]]:
    """Each instruction's position in words, its opcode and its operands."""
    words, at = to_words(module), HEADER_WORDS
    while at < len(words):
        size = max(words[at] >> 16, 1)
        yield at, words[at] & 0xFFFF, words[at + 1 : at + size]
        at += size


def stage(module: bytes) -> str | None:
    """None unless the module has one entry point, for a vertex, fragment or compute shader."""
    models = [operands[0] for _, op, operands in instructions(module) if op == Op.ENTRY_POINT]
    return STAGES.get(models[0]) if len(models) == 1 else None


def has_loop(module: bytes) -> bool:
    return any(op == Op.LOOP_MERGE for _, op, _ in instructions(module))


def uses_images(module: bytes) -> bool:
    return any(op == Op.TYPE_IMAGE for _, op, _ in instructions(module))


def uses_only_buffers(module: bytes) -> bool:
    """Whether it has no image, cooperative matrix, bfloat16 or vendor's dot product."""
    return b"SPV_VALVE" not in module and not any(
        op in (Op.TYPE_IMAGE, Op.TYPE_COOPERATIVE_MATRIX) or (op == Op.TYPE_FLOAT and len(operands) > 2)
        for _, op, operands in instructions(module)
    )


def embedded_in(data: bytes) -> Iterator[bytes]:
    """The modules inside a binary. Each ends at its last OpFunctionEnd."""
    for match in MAGIC_AND_VERSION.finditer(data):
        at, end = match.start() + 4 * HEADER_WORDS, None
        while at + 4 <= len(data):
            op, size = struct.unpack_from("<HH", data, at)
            if size == 0 or (at == end and op != Op.FUNCTION):
                break
            at += 4 * size
            if op == Op.FUNCTION_END:
                end = at
        if end:
            yield data[match.start() : end]


def without_zero_fill(module: bytes) -> bytes:
    """Drops naga's stores of a null constant to whole workgroup variables.

    naga's command line cannot turn them off, and Mesa takes up to minutes over them.
    """
    kept, shared, nulls = to_words(module)[:HEADER_WORDS], set[int](), set[int]()
    for _, op, operands in instructions(module):
        if op == Op.VARIABLE and operands[2] == WORKGROUP_STORAGE:
            shared.add(operands[1])
        elif op == Op.CONSTANT_NULL:
            nulls.add(operands[1])
        if not (op == Op.STORE and operands[0] in shared and operands[1] in nulls):
            kept += [(len(operands) + 1) << 16 | op, *operands]
    return to_bytes(kept)


def with_realistic_workgroup(module: bytes) -> bytes:
    """Gives a specialisable workgroup size a realistic default.

    Programs always set it, so it often defaults to 0 or to one invocation, where nothing can diverge. This takes the
    default of another constant with the same SpecId if there is one, and otherwise makes x 64.
    """
    spec_ids, value_at, composites = dict[int, int](), dict[int, int](), dict[int, list[int]]()
    built_in, size = 0, list[int]()
    for at, op, operands in instructions(module):
        if op == Op.DECORATE and operands[1] == SPEC_ID:
            spec_ids[operands[0]] = operands[2]
        elif op == Op.DECORATE and operands[1:] == [BUILT_IN, WORKGROUP_SIZE]:
            built_in = operands[0]
        elif op == Op.EXECUTION_MODE_ID and operands[1] == LOCAL_SIZE_ID:
            size = operands[2:]
        elif op in (Op.CONSTANT, Op.SPEC_CONSTANT):
            value_at[operands[1]] = at + 3
        elif op == Op.SPEC_CONSTANT_COMPOSITE:
            composites[operands[1]] = operands[2:]
    size = composites.get(built_in, size)
    if not size or any(axis not in value_at for axis in size):
        return module

    words = to_words(module)
    twins = [[value_at[other] for other, id in spec_ids.items() if id == spec_ids.get(axis)] for axis in size]
    for places in twins:
        largest = max([1, *(words[at] for at in places)])
        for at in places:
            words[at] = largest
    if all(words[value_at[axis]] == 1 for axis in size):
        for at in twins[0]:
            words[at] = 64
    return to_bytes(words)
