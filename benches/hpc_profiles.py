"""Writes a synthetic profile as Caliper or Score-P would. The file's extension gives the format.

python benches/hpc_profiles.py FILE PATHS RANKS THREADS [--big-endian] [--compressed]
"""

import argparse
import gzip
import io
import struct
import tarfile
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from numpy.typing import NDArray

MAX_DEPTH = 12
PATHS_PER_FUNCTION = 5
# The name, the kind, the type and the unit.
METRICS = [
    ("visits", "EXCLUSIVE", "UINT64", "occ"),
    ("time", "INCLUSIVE", "DOUBLE", "sec"),
    ("min_time", "EXCLUSIVE", "MINDOUBLE", "sec"),
    ("max_time", "EXCLUSIVE", "MAXDOUBLE", "sec"),
    ("PAPI_TOT_CYC", "INCLUSIVE", "UINT64", "#"),
    ("PAPI_TOT_INS", "INCLUSIVE", "UINT64", "#"),
]


class Profile:
    """A call tree in depth-first order, with a self time for each path and thread."""

    def __init__(self, paths: int, ranks: int, threads: int) -> None:
        generator = np.random.default_rng(1)
        self.ranks, self.threads = ranks, threads
        self.parents, stack = [-1], [0]
        for path in range(1, paths):
            del stack[max(1, min(len(stack) - generator.geometric(0.5) + 1, MAX_DEPTH)) :]
            self.parents.append(stack[-1])
            stack.append(path)
        functions = max(3, paths // PATHS_PER_FUNCTION)
        self.names = [f"Stage<double, {number}>::step" for number in range(functions)]
        self.functions = generator.integers(functions, size=paths)
        sizes = generator.lognormal(-4, 2, (paths, 1))
        self.times = sizes * generator.uniform(0.5, 1.5, (paths, ranks * threads))

    def inclusive(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = values.copy()
        for path in range(len(self.parents) - 1, 0, -1):
            sums[self.parents[path]] += sums[path]
        return sums


def write_cali(profile: Profile, path: Path) -> None:
    """As `hatchet-region-profile,output.format=cali` does, with a record for each path and rank."""
    times = profile.times.reshape(-1, profile.ranks, profile.threads).sum(axis=2)
    # The id, the attribute, the data and the parent.
    nodes = [
        (12, 10, "64", 3),
        (13, 8, "attribute.unit", 12),
        (14, 13, "sec", 5),
        (15, 10, "65", 14),
        (16, 8, "sum#time.duration", 15),
        (17, 10, "65", 1),
        (18, 8, "mpi.rank", 17),
        (19, 8, "min#aggregate.slot", 17),
        (20, 10, "268", 3),
        (21, 8, "region", 20),
        (22, 10, "588", 3),
        (23, 8, "cali.caliper.version", 22),
    ]
    with path.open("w") as out:
        for node in nodes:
            out.write("__rec=node,id={},attr={},data={},parent={}\n".format(*node))
        for number, parent in enumerate(profile.parents):
            name = profile.names[profile.functions[number]].replace(",", "\\,")
            below = f",parent={100 + parent}" if parent >= 0 else ""
            out.write(f"__rec=node,id={100 + number},attr=21,data={name}{below}\n")
        for rank in range(profile.ranks):
            for number, time in enumerate(times[:, rank].tolist()):
                data = f"{rank}={number}={time:.6f}"
                out.write(f"__rec=ctx,ref={100 + number},attr=18=19=16,data={data}\n")
        out.write("__rec=node,id=24,attr=23,data=2.11.0\n__rec=globals,ref=24\n")


def anchor(profile: Profile) -> bytes:
    xml = ['<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.7">\n<metrics>']
    for number, (name, kind, data_type, unit) in enumerate(METRICS):
        xml.append(f'<metric id="{number}" type="{kind}"><uniq_name>{name}</uniq_name>')
        xml.append(f"<dtype>{data_type}</dtype><uom>{unit}</uom></metric>")
    xml.append("</metrics>\n<program>")
    for number, name in enumerate(profile.names):
        xml.append(f'<region id="{number}" mod="stage.cpp" begin="{number + 1}" end="-1">')
        xml.append(f"<name>{escape(name)}</name><role>function</role></region>")
    stack = [-1]
    for number, parent in enumerate(profile.parents):
        while stack[-1] != parent:
            xml.append("</cnode>")
            stack.pop()
        xml.append(f'<cnode id="{number}" calleeId="{profile.functions[number]}">')
        stack.append(number)
    xml += ["</cnode>"] * (len(stack) - 1)
    xml.append('</program>\n<system><systemtreenode Id="0">')
    xml.append("<name>node node01</name><class>node</class>")
    for rank in range(profile.ranks):
        xml.append(f'<locationgroup Id="{rank}"><rank>{rank}</rank><type>process</type>')
        for thread in range(profile.threads):
            xml.append(f'<location Id="{rank * profile.threads + thread}"><rank>{thread}</rank>')
            xml.append("<type>thread</type></location>")
        xml.append("</locationgroup>")
    return "\n".join([*xml, "</systemtreenode></system>\n</cube>\n"]).encode()


def compressed(rows: list[bytes], order: str) -> bytes:
    blocks, table, offset = [zlib.compress(row) for row in rows], [], 0
    for number, block in enumerate(blocks):
        table.append(struct.pack(f"{order}3q", number * len(rows[0]), offset, len(block)))
        offset += len(block)
    return b"".join([b"ZCUBEX.DATA", struct.pack(f"{order}q", len(rows)), *table, *blocks])


def write_cubex(profile: Profile, path: Path, order: str, is_compressed: bool) -> None:
    paths = len(profile.parents)
    by_parent = np.argsort(profile.parents, kind="stable")
    index = b"CUBEX.INDEX" + struct.pack(f"{order}ihbi{paths}i", 1, 0, 1, paths, *range(paths))
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:

        def add(name: str, content: bytes) -> None:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

        for number, (_, kind, data_type, _) in enumerate(METRICS):
            is_count = data_type == "UINT64"
            values = np.ceil(profile.times * 1e3 * 20**number) if is_count else profile.times
            values = profile.inclusive(values)[by_parent] if kind == "INCLUSIVE" else values
            rows = [row.tobytes() for row in values.astype(order + ("u8" if is_count else "f8"))]
            data = compressed(rows, order) if is_compressed else b"".join([b"CUBEX.DATA", *rows])
            add(f"{number}.data", data)
            add(f"{number}.index", index)
        xml = anchor(profile)
        add("anchor.xml", gzip.compress(xml, mtime=0) if is_compressed else xml)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    for size in ["paths", "ranks", "threads"]:
        parser.add_argument(size, type=int)
    for switch in ["--big-endian", "--compressed"]:
        parser.add_argument(switch, action="store_true")
    arguments = parser.parse_args()
    profile = Profile(arguments.paths, arguments.ranks, arguments.threads)
    if arguments.file.suffix == ".cali":
        write_cali(profile, arguments.file)
    else:
        order = ">" if arguments.big_endian else "<"
        write_cubex(profile, arguments.file, order, arguments.compressed)


if __name__ == "__main__":
    main()
