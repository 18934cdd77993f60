# SPDX-License-Identifier: GPL-2.0-only
"""For the tests of native code: recordings of any architecture, and facts about ELF files."""

import json
import re
import struct

import synth

BASE = 0x555500000000
PID = 7
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, synth.CONTEXT_USER, 2**64 - 640
REGISTER_MASKS = {"x86_64": 0xFF01FF, "i686": 0x1FF, "aarch64": 2**33 - 1}


class Recording(synth.Recording):
    """Samples hold a chain as given, the registers in `mask`, and a stack copy if `stacks`."""

    def __init__(self, arch="x86_64", stacks=False, mask=None):
        super().__init__(stacks)
        self.arch, self.time = arch, 10
        self.mask = mask or (REGISTER_MASKS[arch] if stacks else 0)

    def add(self, ip, chain=(), registers=(), stack=b"", abi=2, is_full=False, kernel=False):
        self.time += 1
        body = struct.pack(f"<QIIQQQ{len(chain)}Q", ip, PID, PID, self.time, 1, len(chain), *chain)
        if self.mask:
            body += struct.pack(f"<Q{len(registers)}Q", abi if registers else 0, *registers)
        if self.stacks:
            room = synth.padded(stack + bytes(0 if is_full else 8)) if registers else b""
            body += struct.pack("<Q", len(room)) + room + (struct.pack("<Q", len(stack)) if room else b"")
        self.raw(9, 1 if kernel else 2, body)

    def map_elf(self, elf, path=None, with_id=True):
        """Maps its code as the kernel would; returns what was added to its addresses."""
        bias = 0 if not elf.is_pie else BASE if elf.is_64 else 0x56550000
        for offset, addr, size in elf.code:
            skew = addr % 4096
            build_id = elf.build_id if with_id else None
            self.mmap(PID, 1, bias + addr - skew, size + skew, path or elf.path, offset - skew, build_id)
        return bias

    def map_kernel(self, start, size, name, pgoff=0):
        self._side_band(1, 1, struct.pack("<iIQQQ", -1, 0, start, size, pgoff) + synth.c_string(name), 0, 1)

    def _attr(self):
        attr = bytearray(super()._attr())
        struct.pack_into("<Q", attr, 24, 0x127 | bool(self.mask) << 12 | self.stacks << 13)
        struct.pack_into("<Q", attr, 80, self.mask)
        return bytes(attr)

    def write(self, path, features=None):
        return super().write(path, {6: struct.pack("<I", 64) + synth.c_string(self.arch, 64), **(features or {})})


class Elf:
    """What readelf says of a file now; it may be stripped or moved afterwards."""

    def __init__(self, box, path):
        self.path = box.dir / path
        text = box.command("readelf", "-hlSsnW", self.path).stdout
        self.is_pie, self.is_64 = bool(re.search(r"Type: +DYN", text)), "ELF64" in text
        loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E", text)
        self.code = [tuple(int(number, 16) for number in load) for load in loads]
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = bytes.fromhex(found[1]) if found else None
        sections = re.findall(r"\] (\S+) +\w+ +(\w{8,}) (\w+) (\w+)", text)
        self.sections = {name: tuple(int(number, 16) for number in rest) for name, *rest in sections}
        self.functions = [
            (name, int(addr, 16), int(size, 0))
            for addr, size, name in re.findall(r"(?m): (\w+) +(\w+) I?FUNC .* \d+ (\S+)$", text)
        ]

    def start(self, name):
        return self.range(name).start

    def range(self, name):
        return next(range(addr, addr + size) for own, addr, size in self.functions if own == name)

    def recording(self, addresses, **options):
        """A sample at each of these ELF addresses."""
        recording = Recording()
        bias = recording.map_elf(self, **options)
        for addr in addresses:
            recording.add(bias + addr)
        return recording


def physical(sample):
    return [frame for frame in sample["frames"] if not frame.get("inlined")]


def names(sample):
    return [frame.get("sym") for frame in physical(sample)]


class Program(Elf):
    """An x86-64 program at a fixed address, and recordings of it from the text form."""

    def __init__(self, box, source, *flags, **options):
        super().__init__(box, box.compile(source, "-no-pie", "-fcf-protection=none", *flags, **options))
        self.box, self.listing = box, box.command("objdump", "-d", "--no-show-raw-insn", self.path).stdout
        ((offset, addr, size),) = self.code
        self.mapping = {"record": "MMAP2", "start": addr, "len": size, "pgoff": offset, "filename": str(self.path)}

    def __getitem__(self, name):
        return self.start(name)

    def after_call(self, name):
        return int(re.search(rf"(?m)^ *(\w+):\s+call +\w+ <{name}>", self.listing)[1], 16) + 5

    def build(self, events, *records):
        """A record is a sample unless it says otherwise. The text form wants numbers of 64 bits in quotes."""
        lines = [
            {"pjit": 1, "format": "perf.data"},
            *({"record": "event", **event} for event in (events if isinstance(events, list) else [events])),
            {"record": "COMM", "pid": PID, "comm": "app", "time": 1},
            self.mapping,
            *({"record": "SAMPLE", **record} for record in records),
            {"record": "feature", "feature": "ARCH", "value": "x86_64"},
        ]
        self.box.write("perf.txt", re.sub(r"(?<=[ \[])\d{19,}", r'"\g<0>"', "".join(json.dumps(line) + "\n" for line in lines)))
        self.box.pjit("build", "-i", "perf.txt", "-o", "perf.data")
