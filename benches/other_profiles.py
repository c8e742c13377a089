"""Writes large synthetic callgrind and pprof files."""

import gzip
import random
from pathlib import Path

FUNCTIONS = 20_000
FILES = 500
EVENTS = "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw"
MAX_DEPTH = 40


def name(function: int) -> str:
    return f"solver::Stage{function % 97}<double>::step_{function}(Mesh const&, int)"


def callgrind(path: Path, megabytes: float) -> None:
    """As `--dump-instr=yes --cache-sim=yes` writes it, with 5 calls in each function."""
    generator, totals = random.Random(1), [0] * len(EVENTS.split())
    instructions = round(megabytes * 1e6 / FUNCTIONS / 22.5)
    named: set[int] = set()

    def reference(function: int) -> str:
        is_new = function not in named
        named.add(function)
        return f"({function + 1}) {name(function)}" if is_new else f"({function + 1})"

    with path.open("w") as out:
        out.write("# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\ncmd: ./solver\n")
        out.write(f"\npositions: instr line\nevents: {EVENTS}\n\nob=(1) /opt/solver\n")
        for function in range(FUNCTIONS):
            file = function % FILES + 1
            out.write(f"\nfl=({file}) src/{file}.cpp\n" if function < FILES else f"\nfl=({file})\n")
            out.write(f"fn={reference(function)}\n{hex(0x1000 * (function + 1))} {function + 1}\n")
            for number in range(instructions):
                count = generator.randrange(1, 4_000_000_000 // (function + 1))
                costs = [count, count // 3, count // 7, 1, count // 900][: generator.randint(1, 5)]
                for event, cost in enumerate(costs):
                    totals[event] += cost
                line = "*" if number % 8 else "+1"
                out.write(f"+{generator.randint(1, 7)} {line} {' '.join(map(str, costs))}\n")
            for callee in range(5 * function + 1, min(5 * function + 6, FUNCTIONS)):
                out.write(f"cfi=({callee % FILES + 1}) src/{callee % FILES + 1}.cpp\n")
                out.write(f"cfn={reference(callee)}\ncalls=9 0x10 1\n* * 1000\n")
        out.write(f"\ntotals: {' '.join(map(str, totals))}\n")


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    return bytes([*encoded, value])


def number(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def message(field: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return varint(field << 3 | 2) + varint(len(body)) + body


def pprof(path: Path, stacks: int) -> None:
    """A CPU profile of this many distinct stacks, with 5 source lines in each function."""
    generator, locations = random.Random(1), 5 * FUNCTIONS
    strings = ["", "samples", "count", "cpu", "nanoseconds", "solver.go"]
    with gzip.open(path, "wb", compresslevel=1) as out:
        out.write(message(1, number(1, 1), number(2, 2)) + message(1, number(1, 3), number(2, 4)))
        paths = [(varint(1), 1)]
        for _ in range(stacks):
            callers, depth = paths[generator.randrange(len(paths) // 2, len(paths))]
            callers, depth = (callers, depth) if depth < MAX_DEPTH else paths[0]
            location = 1 + int(locations * generator.random() ** 3)
            paths.append((varint(location) + callers, depth + 1))
            samples = generator.randint(1, 9)
            values = message(2, varint(samples), varint(samples * 10_000_000))
            out.write(message(2, message(1, paths[-1][0]), values))
        for location in range(locations):
            line = message(4, number(1, location // 5 + 1), number(2, location + 1))
            out.write(message(4, number(1, location + 1), number(3, 0x1000 + 4 * location), line))
        for function in range(FUNCTIONS):
            name = number(2, len(strings) + function)
            out.write(message(5, number(1, function + 1), name, number(4, 5)))
        for text in [*strings, *(f"solver.step{function}" for function in range(FUNCTIONS))]:
            out.write(message(6, text.encode()))
