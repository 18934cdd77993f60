// SPDX-License-Identifier: GPL-2.0-only
/* What unwinding knows of an architecture. The recording picks the table, never the host. */
#pragma once

#include "format/perf/file.h"
#include "util/system/arch/x86_64_flow.h"

/* Registers go by their DWARF numbers, and the pc comes last. */
#define MOST_REGISTERS 33
#define REGISTER_BIT(number) (UINT64_C(1) << (number))

/* The first byte and the size of a direct call, where there are `struct code_idioms`. */
#define X86_CALL 0xe8
#define X86_CALL_SIZE 5
#define X86_JUMP 0xe9 /* as long as a call */
#define X86_SHORT_JUMP 0xeb

/* How far a function without CFI has got in setting up its frame. */
enum frame_state {
	FRAME_SET_UP,	 /* the frame pointer leads to the caller */
	FRAME_ABSENT,	 /* as at its first instruction */
	FRAME_PUSHED,	 /* the frame pointer is saved, but not yet set */
	FRAME_SIGRETURN, /* it is the kernel's return path from a signal handler */
	FRAME_OUTERMOST, /* a coroutine returns to it, though it has made no call */
};

struct code_pattern {
	const char *bytes;
	const char *mask; /* NULL if every bit counts */
	uint8_t size;
	uint8_t before; /* how many of the bytes lie before the pc */
	uint8_t state;	/* enum frame_state */
	/* For FRAME_SIGRETURN: from the stack pointer to the saved registers. */
	uint16_t context_offset;
};

/* Instructions that are looked for anywhere in a function. Each list ends with NULL. */
struct code_idioms {
	const char *const *frame_setups; /* they set the frame pointer from the stack pointer */
	const char *const *allocations;	 /* they make room on the stack */
	const char *const *tail_calls;	 /* they restore the frame pointer, and then jump */
	/* Whether the function has no call, and returns. False if its bytes leave a doubt. */
	bool (*is_plain_leaf)(struct cursor code);
	/* Whether `code` ends with a call. */
	bool (*ends_in_call)(struct cursor code);
	/* If it ends with a direct call: how far the callee is from that end. */
	bool (*call_distance)(struct cursor code, int64_t *distance);
	/* It makes a call's result the first argument of the next call. May be NULL. */
	const char *result_to_argument;
};

struct arch {
	const char *name;
	uint16_t machine;
	uint8_t address_size;
	uint8_t pc, sp, fp;
	uint8_t return_column; /* the pc, or the link register */
	/* The bits of a return address that are no pointer-authentication code. */
	uint64_t address_mask;
	uint8_t perf_numbers[MOST_REGISTERS];
	/* Where each register lies among those that the kernel saves for a signal. */
	uint16_t signal_offsets[MOST_REGISTERS];
	const struct code_pattern *patterns; /* up to one of size 0 */
	/* With a link register: whether this code has yet to set its frame pointer. */
	bool (*is_in_prologue)(struct cursor code);
	const struct code_idioms *idioms; /* NULL where there is a link register */
	/* Whether the function has the system call that ends one thread. May be NULL. */
	bool (*ends_thread)(struct cursor code);
	/* As x86_64_is_frameless_at(). May be NULL. */
	bool (*is_frameless_at)(const struct code_reader *reader, uint64_t offset,
				size_t most_steps, int32_t *distance);
	const struct arch *compat; /* of its 32-bit tasks */
};

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->return_column != arch->pc;
}

/* Returns NULL for an architecture that pjit cannot unwind. */
const struct arch *arch_of_recording(const struct perf_file *file);

/*
 * Returns the architecture of a task whose sampled registers have this `abi`, or NULL if pjit
 * cannot unwind it.
 */
const struct arch *arch_of_task(const struct arch *recording, enum regs_abi abi);
