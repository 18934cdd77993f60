// SPDX-License-Identifier: GPL-2.0-only
#include "util/system/arch/arch.h"

#include <elf.h>
#include <fnmatch.h>

#include "format/perf/features.h"

/* ff /2 */
static bool x86_is_indirect_call(const uint8_t *bytes)
{
	return bytes[0] == 0xff && (bytes[1] & 0x38) == 0x10;
}

static bool x86_is_plain_leaf(struct cursor code)
{
	for (size_t i = 0; i + 1 < code.left; i++) {
		if (code.data[i] == X86_CALL || x86_is_indirect_call(code.data + i))
			return false;
	}
	return code.left && memchr(code.data, 0xc3, code.left);
}

static bool x86_call_distance(struct cursor code, int64_t *distance)
{
	code.swap = HOST_IS_BIG_ENDIAN;
	if (code.left < X86_CALL_SIZE || code.data[code.left - X86_CALL_SIZE] != X86_CALL)
		return false;
	code = cursor_from(code, code.left - X86_CALL_SIZE);
	*distance = (int32_t)cursor_u32_at(code, 1);
	return true;
}

static bool x86_ends_in_call(struct cursor code)
{
	const size_t longest = 7;
	int64_t distance;

	for (size_t size = 2; size <= longest && size <= code.left; size++) {
		if (x86_is_indirect_call(code.data + code.left - size))
			return true;
	}
	return x86_call_distance(code, &distance);
}

/* Looks for a mov of the exit system call's number into any register, with `syscall` soon after. */
static bool x86_64_ends_thread(struct cursor code)
{
	const size_t reach = 32, move_size = 5;

	for (size_t i = 0; i + move_size <= code.left; i++) {
		if ((code.data[i] & 0xf8) == 0xb8 && !memcmp(code.data + i + 1, "\x3c\0\0", 4) &&
		    memmem(code.data + i, min_u64(reach, code.left - i), "\x0f\x05", 2))
			return true;
	}
	return false;
}

/* mov x8, #93 */
static bool aarch64_ends_thread(struct cursor code)
{
	code.swap = HOST_IS_BIG_ENDIAN;
	while (code.left >= sizeof(uint32_t)) {
		if (cursor_u32(&code) == 0xd2800ba8)
			return true;
	}
	return false;
}

// clang-format off
/* pop %rbp or leave, and then a jump through a register or memory */
static const char *const x86_tail_calls[] = { "\x5d\xff", "\x5d\x41\xff", "\xc9\xff", "\xc9\x41\xff", NULL };

static const struct code_idioms i386_idioms = {
	/* mov %esp, %ebp in both encodings, and lea N(%esp), %ebp */
	(const char *const[]){ "\x89\xe5", "\x8b\xec", "\x8d\x6c\x24", "\x8d\xac\x24", NULL },
	(const char *const[]){ "\x83\xec", "\x81\xec", NULL }, /* sub $N, %esp */
	x86_tail_calls, x86_is_plain_leaf, x86_ends_in_call, x86_call_distance, NULL,
};

static const struct code_idioms x86_64_idioms = {
	/*
	 * The last pattern is for i386, because a chain of frame pointers does not show that its
	 * task is 32-bit.
	 */
	(const char *const[]){ "\x48\x89\xe5", "\x48\x8b\xec", "\x48\x8d\x6c\x24", "\x48\x8d\xac\x24",
			       "\x48\x8d\x2c\x24", "\x55\x89\xe5", NULL },
	(const char *const[]){ "\x48\x83\xec", "\x48\x81\xec", "\x48\x83\xc4\x80", "\x48\x8d\x64\x24", NULL },
	x86_tail_calls, x86_is_plain_leaf, x86_ends_in_call, x86_call_distance,
	"\x48\x89\xc7", /* mov %rax, %rdi */
};

static const struct code_pattern i386_patterns[] = {
	{ "\x55\x89\xe5", NULL, 3, 0, FRAME_ABSENT, 0 },		/* push %ebp; mov %esp, %ebp */
	{ "\x55\x89\xe5", NULL, 3, 1, FRAME_PUSHED, 0 },
	{ "\xf3\x0f\x1e\xfb\x55", NULL, 5, 0, FRAME_ABSENT, 0 },	/* endbr32; push %ebp */
	{ "\xc3", NULL, 1, 0, FRAME_ABSENT, 0 },			/* ret */
	{ "\xc2", NULL, 1, 0, FRAME_ABSENT, 0 },
	{ "\x8b\x04\x24\xc3", "\xff\xc7\xff\xff", 4, 0, FRAME_ABSENT, 0 }, /* __x86.get_pc_thunk */
	/* pop %eax; mov $119, %eax; int $0x80 */
	{ "\x58\xb8\x77\0\0\0\xcd\x80", NULL, 8, 0, FRAME_SIGRETURN, 4 },
	{ "\xb8\x77\0\0\0\xcd\x80", NULL, 7, 0, FRAME_SIGRETURN, 0 },
	{ "\xb8\x77\0\0\0\xcd\x80", NULL, 7, 5, FRAME_SIGRETURN, 0 },
	/* mov $173, %eax; int $0x80 */
	{ "\xb8\xad\0\0\0\xcd\x80", NULL, 7, 0, FRAME_SIGRETURN, 160 },
	{ "\xb8\xad\0\0\0\xcd\x80", NULL, 7, 5, FRAME_SIGRETURN, 160 },
	{ 0 },
};

static const struct arch arch_i386 = {
	.name = "i386",
	.machine = EM_386,
	.address_size = 4,
	.pc = 8, .sp = 4, .fp = 5, .return_column = 8,
	.address_mask = UINT32_MAX,
	.perf_numbers = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.signal_offsets = { 44, 40, 36, 32, 28, 24, 20, 16, 56 },
	.patterns = i386_patterns,
	.idioms = &i386_idioms,
};

static const struct code_pattern x86_64_patterns[] = {
	{ "\x55\x48\x89\xe5", NULL, 4, 0, FRAME_ABSENT, 0 },	/* push %rbp; mov %rsp, %rbp */
	{ "\x55\x48\x89\xe5", NULL, 4, 1, FRAME_PUSHED, 0 },
	{ "\x55\x48\x8b\xec", NULL, 4, 0, FRAME_ABSENT, 0 },	/* the same, encoded the other way */
	{ "\x55\x48\x8b\xec", NULL, 4, 1, FRAME_PUSHED, 0 },
	{ "\xf3\x0f\x1e\xfa\x55", NULL, 5, 0, FRAME_ABSENT, 0 },	/* endbr64; push %rbp */
	{ "\xc3", NULL, 1, 0, FRAME_ABSENT, 0 },			/* ret */
	{ "\xc2", NULL, 1, 0, FRAME_ABSENT, 0 },
	/* mov $15, %rax; syscall */
	{ "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", NULL, 9, 0, FRAME_SIGRETURN, 40 },
	{ "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", NULL, 9, 7, FRAME_SIGRETURN, 40 },
	/* glibc's __start_context, for makecontext(): mov %rbx, %rsp; mov (%rsp), %rdi */
	{ "\x48\x89\xdc\x48\x8b\x3c\x24", NULL, 7, 0, FRAME_OUTERMOST, 0 },
	{ "\xf3\x0f\x1e\xfa\x48\x89\xdc\x48\x8b\x3c\x24", NULL, 11, 0, FRAME_OUTERMOST, 0 },
	{ 0 },
};

static const struct arch arch_x86_64 = {
	.name = "x86_64",
	.machine = EM_X86_64,
	.address_size = 8,
	.pc = 16, .sp = 7, .fp = 6, .return_column = 16,
	.address_mask = UINT64_MAX,
	.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.signal_offsets = { 104, 96, 112, 88, 72, 64, 80, 120, 0, 8, 16, 24, 32, 40, 48, 56, 128 },
	.patterns = x86_64_patterns,
	.idioms = &x86_64_idioms,
	.ends_thread = x86_64_ends_thread,
	.is_frameless_at = x86_64_is_frameless_at,
	.compat = &arch_i386,
};

static const struct code_pattern aarch64_patterns[] = {
	{ "\xfd\x7b\x80\xa9", "\xff\x7f\xc0\xff", 4, 0, FRAME_ABSENT, 0 },	/* stp x29, x30, [sp, #-N]! */
	{ "\xfd\x03\x00\x91", "\xff\x03\xc0\xff", 4, 0, FRAME_ABSENT, 0 },	/* add x29, sp, #N */
	{ "\x3f\x23\x03\xd5", "\x3f\xff\xff\xff", 4, 0, FRAME_ABSENT, 0 },	/* paciasp, autiasp */
	{ "\x5f\x24\x03\xd5", NULL, 4, 0, FRAME_ABSENT, 0 },		/* bti c */
	{ "\xc0\x03\x5f\xd6", NULL, 4, 0, FRAME_ABSENT, 0 },		/* ret */
	/* mov x8, #139; svc 0 */
	{ "\x68\x11\x80\xd2\x01\0\0\xd4", NULL, 8, 0, FRAME_SIGRETURN, 312 },
	{ "\x68\x11\x80\xd2\x01\0\0\xd4", NULL, 8, 4, FRAME_SIGRETURN, 312 },
	{ 0 },
};

/* Compilers schedule other work between saving the frame pointer and setting it, but no branch. */
static bool aarch64_is_in_prologue(struct cursor code)
{
	code.swap = HOST_IS_BIG_ENDIAN;
	while (code.left >= sizeof(uint32_t)) {
		uint32_t instruction = cursor_u32(&code);
		bool is_hint = (instruction & 0xfffff01f) == 0xd503201f;

		if ((instruction & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
			return true;
		if ((instruction & 0x1c000000) == 0x14000000 && !is_hint)
			break;
	}
	return false;
}

#define SAVED(n) (8 * (n))
#define SAVED_8(n) SAVED(n), SAVED((n) + 1), SAVED((n) + 2), SAVED((n) + 3), \
	SAVED((n) + 4), SAVED((n) + 5), SAVED((n) + 6), SAVED((n) + 7)

static const struct arch arch_aarch64 = {
	.name = "aarch64",
	.machine = EM_AARCH64,
	.address_size = 8,
	.pc = 32, .sp = 31, .fp = 29, .return_column = 30,
	.address_mask = (UINT64_C(1) << 48) - 1,
	.perf_numbers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
			  21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	.signal_offsets = { SAVED_8(0), SAVED_8(8), SAVED_8(16), SAVED_8(24), SAVED(32) },
	.patterns = aarch64_patterns,
	.is_in_prologue = aarch64_is_in_prologue,
	.ends_thread = aarch64_ends_thread,
};

static const struct {
	const char *pattern; /* of `uname -m` */
	uint64_t usual_registers; /* what --call-graph dwarf asks for */
	const struct arch *arch;
} known[] = {
	{ "x86_64", 0xff0fff, &arch_x86_64 },
	{ "i[3-6]86", 0xffff, &arch_i386 },
	{ "aarch64*", 0x1ffffffff, &arch_aarch64 },
	{ "arm64", 0x1ffffffff, &arch_aarch64 },
};
// clang-format on

const struct arch *arch_of_recording(const struct perf_file *file)
{
	const uint64_t vector_length = REGISTER_BIT(46); /* aarch64 adds it where there is SVE */
	const char *name = perf_feature_string(file, FEATURE_ARCH);
	uint64_t registers = 0;

	vector_each(event, &file->events)
		registers |= (*event)->regs_user & ~vector_length;
	/* A recording that was killed has no features. */
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (name ? !fnmatch(known[i].pattern, name, 0)
			 : registers == known[i].usual_registers)
			return known[i].arch;
	}
	return NULL;
}

const struct arch *arch_of_task(const struct arch *recording, enum regs_abi abi)
{
	if (recording && abi == REGS_ABI_32 && recording->address_size == 8)
		return recording->compat;
	return recording;
}
