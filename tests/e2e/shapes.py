# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of large machines, on which cost could grow faster than the job.

Each writes FOLDER/NAME with its dump, and returns the name of each sample's leaf, in time order.
restless_code() is not about cost, and returns whole stacks.
"""

import random
import struct
import subprocess
from pathlib import Path

from synth import MISC_USER, Jitdump, Recording, c_string

SERVER, CODE, STRIDE = 4200001, 0x20000000, 0x80
MILLISECOND = 10**6
MMAP2, FINISHED_ROUND, COMPRESSED, DIR_FORMAT = 10, 68, 81, 24


def begin(folder: Path, stacks: bool = False) -> tuple[Recording, Jitdump]:
    recording = Recording(stacks)
    recording.comm(SERVER, 1, "server", is_exec=True)
    recording.mmap(SERVER, 2, 0x7F0000000000, 0x1000, folder / f"jit-{SERVER}.dump")
    return recording, Jitdump(SERVER)


def within(function: int) -> int:
    return CODE + STRIDE * function + 4


def one_of(count: int, seed: int) -> int:
    return seed * 2654435761 % 4294967291 % count


def compressed(records: bytes) -> bytes:
    """As one stream, which is cut into records without regard for those that it holds."""
    stream = subprocess.run(["zstd", "-1", "-c"], input=records, capture_output=True, check=True).stdout
    pieces = (stream[at : at + 60000] for at in range(0, len(stream), 60000))
    return b"".join(struct.pack("<IHH", COMPRESSED, 0, 8 + len(piece)) + piece for piece in pieces)


def busy_cpus(
    folder: Path, name: str, cpus: int, buffers: int = 1024, parts: bool = False, compress: bool = False
) -> list[str]:
    """All CPUs are sampled in turn, and each fills buffers of 1,280 samples. With `parts`, each has a file."""
    recording, dump = begin(folder)
    functions, each = 500, 1280
    for function in range(functions):
        dump.load(3, CODE + STRIDE * function, 64, f"f{function}")
    dump.write(folder)
    callers = [within(function) for function in range(19)]
    writers = [Recording() if parts else recording for _ in range(cpus)]
    head = len(recording.records)
    for turn in range(buffers // cpus):
        for cpu, writer in enumerate(writers):
            for tick in range(turn * each, (turn + 1) * each):
                number = tick * cpus + cpu * 37 % cpus
                writer.sample(SERVER, MILLISECOND + 1000 * number, within(one_of(functions, number)), *callers)
        if not parts:
            recording.raw(FINISHED_ROUND, 0, b"")
    pack = compressed if compress else bytes
    if parts:
        (folder / name).mkdir()
        for cpu, writer in enumerate(writers):
            (folder / name / f"data.{cpu}").write_bytes(pack(b"".join(writer.records)))
        recording.write(folder / name / "data", {DIR_FORMAT: struct.pack("<Q", 1)})
    else:
        recording.records[head:] = [pack(b"".join(recording.records[head:]))]
        recording.write(folder / name)
    return [f"f{one_of(functions, number)}" for number in range(buffers * each)]


def brief_children(folder: Path, name: str, children: int) -> list[str]:
    """A server goes on compiling while it forks children, which exit without an exec."""
    recording, dump = begin(folder)
    leaves = []
    for child in range(children):
        pid, time, compiled = SERVER + 1 + child, 5 * MILLISECOND * (child + 1), 5 * (child + 1)
        for function in range(compiled - 5, compiled):
            dump.load(time - 1, CODE + STRIDE * function, 64, f"f{function}")
        recording.fork(pid, time, SERVER)
        for sample in range(5):
            function = one_of(compiled, 5 * child + sample)
            recording.sample(pid, time + 1 + sample, within(function), within(0))
            leaves.append(f"f{function}")
        recording.exit(pid, time + 10)
    dump.write(folder)
    recording.write(folder / name)
    return leaves


def map_shared(recording: Recording, pid: int, time: int, start: int, size: int, path: str) -> None:
    body = struct.pack("<IIQQQ24xII", pid, pid, start, size, 0, 7, 1) + c_string(path)
    recording.raw(MMAP2, MISC_USER, body + struct.pack("<IIQ", pid, pid, time))


def shared_code(folder: Path, name: str, workers: int, functions: int = 20000) -> list[str]:
    """A pool of workers compiles into memory that all share, and each runs what others compiled."""
    recording, dump = begin(folder)
    leaves = []
    map_shared(recording, SERVER, 3, CODE, STRIDE * functions, "/dev/zero (deleted)")
    for worker in range(workers):
        recording.fork(SERVER + 1 + worker, 4, SERVER)
    for function in range(functions):
        time, ran = MILLISECOND + 1000 * function, one_of(function + 1, function + 7)
        dump.pid = SERVER + 1 + one_of(workers, function)
        dump.load(time, CODE + STRIDE * function, 64, f"f{function}")
        recording.sample(SERVER + 1 + one_of(workers, 3 * function + 1), time + 1, within(ran), within(0))
        leaves.append(f"f{ran}")
    dump.pid = SERVER
    dump.write(folder)
    recording.write(folder / name)
    return leaves


def reused_slots(folder: Path, name: str, queries: int) -> list[str]:
    """A database compiles each query into the same two places. With stack copies, each needs an image."""
    recording, dump = begin(folder, stacks=True)
    for query in range(queries):
        time = MILLISECOND * (query + 1)
        for addr, part in (CODE, "scan"), (CODE + 0x10000, "sort"):
            dump.unwinding(time, 64, 16, 0)
            dump.load(time, addr, 64, f"{part}{query}")
        recording.sample(SERVER, time + 1, CODE + 4, stack=[0, CODE + 0x10008, 0, 0])
    dump.write(folder)
    recording.write(folder / name)
    return [f"scan{query}" for query in range(queries)]


def restless_code(folder: Path, name: str, steps: int, seed: int) -> list[list[str | None]]:
    """Between any two samples, what lies at a few addresses may change."""
    recording, dump = begin(folder)
    rng, time, stacks = random.Random(seed), MILLISECOND, []
    private, shared, mapped, first_late = range(12), range(64, 70), 100, 128
    recording.mmap(SERVER, 3, CODE, STRIDE * (first_late + steps), "//anon")
    map_shared(recording, SERVER, 3, CODE + STRIDE * shared[0], STRIDE * len(shared), "/dev/zero (deleted)")
    (folder / f"perf-{SERVER}.map").write_text(f"{CODE + STRIDE * mapped:x} 40 mapped\n")
    common, spaces, late = {mapped: "mapped"}, {SERVER: {}}, []

    def load(pid: int, function: int, when: int) -> str:
        dump.pid = pid
        dump.load(when, CODE + STRIDE * function, 64, f"f{dump.loads}")
        return f"f{dump.loads - 1}"

    for function in [*private, *shared] * 2:
        (common if function in shared else spaces[SERVER])[function] = load(SERVER, function, 4)
    for step in range(steps):
        time += rng.choice([1000] * 19 + [40 * MILLISECOND])
        pid, action = rng.choice(list(spaces)), rng.randrange(100)
        own, function = spaces[pid], rng.choice(private)
        if action < 12:
            own[function] = load(pid, function, time)
        elif action < 15:
            function = rng.choice(shared)
            common[function] = load(pid, function, time)
        elif action < 17:
            own.pop(function, None)
            recording.mmap(pid, time, CODE + STRIDE * function, STRIDE, f"/gone/lib{step}.so")
        elif action < 19 and len(spaces) < 4:
            spaces[SERVER + 1 + step] = dict(spaces[SERVER])
            recording.fork(SERVER + 1 + step, time, SERVER)
        elif action < 20 and pid != SERVER:
            recording.sample(pid, time - 1, within(mapped))
            recording.comm(pid, time, "next", is_exec=True)
            recording.sample(pid, time + 1, within(mapped))
            stacks += ["mapped"], [None]
            del spaces[pid]
        elif action < 23:
            due = time + 150 * MILLISECOND + 500
            late.append((first_late + step, due, load(SERVER, first_late + step, due)))
        else:
            names = {key: own.get(key) or common.get(key) for key in [*private, *shared, mapped]}
            # Code has its name from a tenth of a second before it is logged.
            for key, due, label in late[-4:] if pid == SERVER else ():
                names[key] = label if due - time <= 100 * MILLISECOND else None
            chain = rng.choices(list(names), k=rng.randrange(1, 12))
            recording.sample(pid, time, *map(within, chain))
            stacks.append([names[key] for key in chain])
    dump.pid = SERVER
    dump.write(folder)
    recording.write(folder / name)
    return stacks
