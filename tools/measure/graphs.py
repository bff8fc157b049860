"""AMDGPU kernels, as LLVM IR, whose control flow has a chosen shape. They are for analysis, and need not terminate.

Each block merges its predecessors' values in a phi and adds a constant. Some also read a value from a dominator, so
values leave loops with no phi at the exit. The lane's id reaches only branch conditions, so all other divergence comes
from control flow.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from processes import WORK


@dataclass
class Graph:
    """Block 0 is the entry. The blocks are in reverse post-order, and all are reachable."""

    successors: list[list[int]]
    divergent_branches: set[int]
    is_reducible: bool = True


def diamonds(blocks: int, _: Random) -> Graph:
    """A chain of divergent selections."""
    tops = range(0, blocks - 1, 3)
    successors = [targets for top in tops for targets in ([top + 1, top + 2], [top + 3], [top + 3])]
    return Graph([*successors, []], set(tops))


def nest(blocks: int, _: Random) -> Graph:
    """One deep nest of loops, each with a divergent exit at its latch."""
    depth = blocks // 2 - 1
    successors = [[block + 1] for block in range(depth + 1)]
    successors += [[depth - level, depth + level + 2] for level in range(depth)]
    return Graph([*successors, []], set(range(depth + 1, len(successors))))


def exits(blocks: int, _: Random) -> Graph:
    """One loop with many divergent exits, each to a block of its own."""
    count = blocks // 2 - 1
    body = [[block % count + 1, block + count] for block in range(1, count + 1)]
    return Graph([[1], *body, *([2 * count + 1] for _ in body), []], set(range(1, count + 1)))


def ladder(blocks: int, _: Random) -> Graph:
    """Divergent early returns that all go to one block."""
    rungs = [[block + 1, blocks - 1] for block in range(blocks - 2)]
    return Graph([*rungs, [blocks - 1], []], set(range(blocks - 2)))


def reducible(blocks: int, random: Random, share_into_loops: float = 0.0) -> Graph:
    """Random forward jumps and loops, with breaks and continues of several levels."""
    successors = [*([block + 1] for block in range(blocks - 1)), []]
    # Each loop is its header and its latch.
    loops_round: list[list[tuple[int, int]]] = [[] for _ in range(blocks)]
    open_loops: list[tuple[int, int]] = []
    for block in range(1, blocks - 1):
        last = min(open_loops[-1][1] - 1 if open_loops else blocks - 2, block + 60)
        if block < last and random.random() < 0.1:
            open_loops.append((block, random.randint(block + 1, last)))
        loops_round[block] = list(open_loops)
        if open_loops and open_loops[-1][1] == block:
            successors[block].append(open_loops.pop()[0])
    for block in range(blocks - 2):
        if len(successors[block]) == 2 or random.random() < 0.4:
            continue
        target = min(block + random.randint(2, 12), blocks - 1)
        if loops_round[block] and random.random() < 0.3:
            header, latch = random.choice(loops_round[block])
            target = random.choice([header, latch + 1])
        elif random.random() >= share_into_loops:
            target = next((header for header, _ in loops_round[target] if header > block), target)
        if target != block + 1:
            successors[block].append(target)
    return Graph(successors, {block for block in range(blocks) if random.random() < 0.1}, share_into_loops == 0)


def irreducible(blocks: int, random: Random) -> Graph:
    """The same, but half of the forward jumps may land inside a loop."""
    return reducible(blocks, random, share_into_loops=0.5)


def immediate_dominators(predecessors: list[list[int]]) -> list[int]:
    parents, changed = [0, *(min(sources) for sources in predecessors[1:])], True
    while changed:
        changed = False
        for block in range(1, len(predecessors)):
            common, *rest = sorted(predecessors[block], reverse=True)
            for other in [*rest, parents[block]]:
                while common != other:
                    common, other = (parents[common], other) if common > other else (common, parents[other])
            if common != parents[block]:
                parents[block], changed = common, True
    return parents


def kernel(graph: Graph, random: Random) -> Iterator[str]:
    predecessors: list[list[int]] = [[] for _ in graph.successors]
    for block, targets in enumerate(graph.successors):
        for target in targets:
            predecessors[target].append(block)
    # The back edges of a reducible graph change no dominator, and would only cost time.
    forward = [[source for source in sources if source < block] for block, sources in enumerate(predecessors)]
    parents = immediate_dominators(forward if graph.is_reducible else predecessors)
    # Half of the blocks hand on a constant, which keeps one divergent phi from making all later ones divergent.
    handed_on = [f"%v{block}" if random.random() < 0.5 else str(block) for block in range(len(predecessors))]

    yield 'target triple = "amdgcn-amd-amdhsa"'
    yield "declare i32 @llvm.amdgcn.workitem.id.x()"
    yield "define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %n) {"
    for block, targets in enumerate(graph.successors):
        yield f"b{block}:"
        incoming = ", ".join(f"[ {handed_on[source]}, %b{source} ]" for source in predecessors[block])
        yield f"  %p{block} = phi i32 {incoming}" if block else "  %tid = call i32 @llvm.amdgcn.workitem.id.x()"
        yield f"  %v{block} = add i32 {f'%p{block}' if block else '%n'}, {block + 1}"
        if block and random.random() < 0.5:
            dominator = parents[block]
            for _ in range(random.randrange(4)):
                dominator = parents[dominator]
            yield f"  %u{block} = xor i32 %v{dominator}, %n"
        if len(targets) == 2:
            left = "%tid" if block in graph.divergent_branches else "%n"
            yield f"  %c{block} = icmp ult i32 {left}, {f'%v{block}' if random.random() < 0.25 else block}"
            yield f"  br i1 %c{block}, label %b{targets[0]}, label %b{targets[1]}"
        elif targets:
            yield f"  br label %b{targets[0]}"
        else:
            yield f"  store i32 %v{block}, ptr addrspace(1) %out"
            yield "  ret void"
    yield "}"


def write(sizes: list[int]) -> Iterator[Path]:
    (WORK / "graphs").mkdir(parents=True, exist_ok=True)
    for shape in (diamonds, reducible, irreducible, ladder, exits, nest):
        for blocks in sizes:
            path, random = WORK / f"graphs/{shape.__name__}-{blocks}.ll", Random(0)
            path.write_text("\n".join(kernel(shape(max(blocks, 4), random), random)) + "\n")
            yield path
