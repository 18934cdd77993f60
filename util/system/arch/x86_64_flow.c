// SPDX-License-Identifier: GPL-2.0-only
/*
 * A disassembler would take longer for this than a whole report does. Only the sizes of
 * instructions matter here, and what they do to the stack and frame pointers.
 */
#include "util/system/arch/x86_64_flow.h"

#include <string.h>

#define LONGEST_X86_INSTRUCTION 15
#define MOST_BRANCHES 32
#define RCX 1
#define RSP 4
#define RBP 5

/*
 * What follows each opcode: `m` a ModRM byte; `1`, `2` and `3` an immediate of that size; `z` one
 * of 2 or 4 bytes; `v` one of 2, 4 or 8; `8` an address; `M` ModRM and 1 byte; `Z` ModRM and `z`;
 * `.` nothing. `p` is a prefix, and `x` is invalid or handled apart.
 */
// clang-format off
static const char one_byte_forms[] =
	"mmmm1zxxmmmm1zxx" "mmmm1zxxmmmm1zxx" "mmmm1zpxmmmm1zpx" "mmmm1zpxmmmm1zpx"
	"xxxxxxxxxxxxxxxx" "................" "xxxmppppzZ1M...." "1111111111111111"
	"MZxMmmmmmmmmmmmm" "..........x....." "8888....1z......" "11111111vvvvvvvv"
	"MM2.xxMZ3.2..1x." "mmmmxxx.mmmmmmmm" "11111111zzx1...." "p.pp..mm......mm";
static const char two_byte_forms[] =
	"mmmmx.....x.xm.x" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "MMMMmmm.mmxxmmmm"
	"zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mMmxx...mMmmm" "mmmmmmmmmmMmmmmm"
	"mmMmMMMm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

struct x86_instruction {
	uint8_t size;
	uint8_t map; /* 0 for a one-byte opcode, 1 after 0f, 2 after 0f 38, 3 after 0f 3a */
	uint8_t opcode;
	uint8_t rex;
	bool has_modrm, is_vector;
	uint8_t mod, reg, rm; /* `reg` and `rm` include their bits of REX */
	int32_t immediate;
};

/* Reads the prefixes and the opcode. Returns the opcode's form. */
static char read_opcode(const uint8_t **at, struct x86_instruction *out, bool *is_16_bit)
{
	for (size_t i = 0; one_byte_forms[**at] == 'p' && i < LONGEST_X86_INSTRUCTION; i++)
		*is_16_bit |= *(*at)++ == 0x66;
	if ((**at & 0xf0) == 0x40)
		out->rex = *(*at)++;

	uint8_t first = *(*at)++;

	if (first == 0xc4 || first == 0xc5 || first == 0x62) { /* VEX and EVEX */
		out->is_vector = true;
		out->map = first == 0xc5 ? 1 : **at & 7;
		*at += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
	} else if (first == 0x0f) {
		out->map = **at == 0x38 ? 2 : **at == 0x3a ? 3 : 1;
		*at += out->map > 1;
	} else {
		return one_byte_forms[out->opcode = first];
	}
	out->opcode = *(*at)++;
	if (out->map == 1 && (!out->is_vector || two_byte_forms[out->opcode] != 'x'))
		return two_byte_forms[out->opcode];
	return out->map == 3 ? 'M' : 'm';
}

static void read_modrm(const uint8_t **at, struct x86_instruction *out)
{
	uint8_t modrm = *(*at)++, base = modrm & 7;

	out->has_modrm = true;
	out->mod = modrm >> 6;
	out->reg = (modrm >> 3 & 7) | (out->rex & 4) << 1;
	out->rm = base | (out->rex & 1) << 3;
	if (out->mod != 3 && base == RSP)
		base = *(*at)++ & 7;
	*at += out->mod == 1 ? 1 : out->mod == 2 || (!out->mod && base == RBP) ? 4 : 0;
}

static size_t immediate_size(char form, const struct x86_instruction *instruction, bool is_16_bit)
{
	bool is_64_bit = instruction->rex & 8;
	size_t word = is_16_bit && !is_64_bit ? 2 : 4;

	/* Of this group, only `test` has an immediate. */
	if (!instruction->map && (instruction->opcode & 0xfe) == 0xf6)
		return (instruction->reg & 7) > 1 ? 0 : instruction->opcode & 1 ? word : 1;
	if (form == 'z' || form == 'Z' || form == 'v')
		return form == 'v' && is_64_bit ? 8 : word;
	return form == 'M' ? 1 : form >= '1' && form <= '8' ? (size_t)(form - '0') : 0;
}

static bool decode(const uint8_t *bytes, size_t size, struct x86_instruction *out)
{
	/* With the padding, no read needs a check of its own. */
	uint8_t padded[3 * LONGEST_X86_INSTRUCTION] = { 0 };
	const uint8_t *at = padded;
	bool is_16_bit = false;

	size = min_u64(size, LONGEST_X86_INSTRUCTION);
	memcpy(padded, bytes, size);
	*out = (struct x86_instruction){ 0 };

	char form = read_opcode(&at, out, &is_16_bit);

	if (form == 'm' || form == 'M' || form == 'Z')
		read_modrm(&at, out);

	size_t immediate = immediate_size(form, out, is_16_bit);

	out->immediate =
		immediate == 1
			? (int32_t)(at[0] ^ 0x80) - 0x80
			: (int32_t)(at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24);
	out->size = at - padded + immediate;
	return form != 'x' && form != 'p' && out->size <= size;
}

/* One way through the code. */
struct path {
	uint64_t offset;
	int64_t popped; /* how far the stack pointer has risen since the sampled address */
	bool has_just_pushed_rbp, has_just_added_to_rcx, has_just_jumped;
};

enum outcome {
	GOES_ON,
	BRANCHES,
	LEAVES,	   /* by a jump or a trap, which tells nothing */
	FRAMELESS, /* the return address is on top of the stack here */
	TAIL_CALL, /* the same, at a jump to another function */
	GIVES_UP,  /* it makes a call, or has a frame to restore */
};

static bool has_register(const struct x86_instruction *instruction, unsigned number)
{
	return instruction->has_modrm && instruction->mod == 3 && instruction->rm == number;
}

/* Whether a move or arithmetic with a one-byte opcode changes the register. */
static bool changes(const struct x86_instruction *instruction, unsigned number)
{
	uint8_t opcode = instruction->opcode;

	if (opcode == 0x8b || opcode == 0x8d || (opcode < 0x38 && (opcode & 7) == 3))
		return instruction->reg == number;
	return has_register(instruction, number) &&
	       (opcode == 0x89 || (opcode < 0x38 && (opcode & 7) == 1) ||
		((opcode == 0x81 || opcode == 0x83) && instruction->reg != 7));
}

static enum outcome follow_stack(struct path *path, const struct x86_instruction *instruction)
{
	uint8_t opcode = instruction->opcode;
	bool is_of_rbp = (opcode & 7) == RBP && !(instruction->rex & 1);

	if ((opcode & 0xf8) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	    (opcode == 0xff && (instruction->reg & 7) == 6)) {
		path->popped -= 8;
		path->has_just_pushed_rbp = (opcode & 0xf8) == 0x50 && is_of_rbp;
	} else if ((opcode & 0xf8) == 0x58 || opcode == 0x8f || opcode == 0x9d) {
		path->popped += 8;
		return (opcode & 0xf8) == 0x58 && is_of_rbp ? GIVES_UP : GOES_ON;
	} else if ((opcode == 0x81 || opcode == 0x83) && has_register(instruction, RSP) &&
		   (instruction->reg == 0 || instruction->reg == 5)) {
		path->popped += instruction->reg ? -(int64_t)instruction->immediate
						 : instruction->immediate;
	} else if (changes(instruction, RSP) || changes(instruction, RBP)) {
		return GIVES_UP;
	}
	return GOES_ON;
}

static enum outcome follow(const struct code_reader *reader, struct path *path,
			   const struct x86_instruction *instruction)
{
	uint8_t opcode = instruction->opcode, group = instruction->reg & 7;
	bool follows_push = path->has_just_pushed_rbp, follows_add = path->has_just_added_to_rcx;

	path->offset += instruction->size;
	path->has_just_pushed_rbp = path->has_just_jumped = false;
	path->has_just_added_to_rcx = !instruction->map && (opcode == 0x01 || opcode == 0x03) &&
				      changes(instruction, RCX);
	if (instruction->map == 1 && !instruction->is_vector)
		return (opcode & 0xf0) == 0x80 ? BRANCHES : opcode == 0x0b ? LEAVES : GOES_ON;
	if (instruction->map)
		return GOES_ON;
	if ((opcode & 0xf0) == 0x70)
		return BRANCHES;
	if (opcode == 0xeb || opcode == 0xe9) {
		path->offset += (uint64_t)instruction->immediate;
		path->has_just_jumped = true;
		return GOES_ON;
	}
	if (opcode == 0xc2 || opcode == 0xc3)
		return FRAMELESS;
	if (opcode == 0xe8 || opcode == 0xc8 || opcode == 0xc9 || (opcode == 0xff && group == 2))
		return GIVES_UP;
	/* A switch may jump by rcx too, just after it has added the address of its table. */
	if (opcode == 0xff && group == 4 && has_register(instruction, RCX) &&
	    reader->has_tail_calls && !follows_add)
		return TAIL_CALL;
	if (opcode == 0xcc || opcode == 0xf4 || (opcode == 0xff && group == 4))
		return LEAVES;
	if (follows_push && changes(instruction, RBP)) {
		path->popped += 8;
		return FRAMELESS;
	}
	return follow_stack(path, instruction);
}

bool x86_64_is_frameless_at(const struct code_reader *reader, uint64_t offset, size_t most_steps,
			    int32_t *distance)
{
	/* The targets of the branches that were met, in order. Those from `next` on are waiting. */
	struct path targets[MOST_BRANCHES], path = { .offset = offset };
	size_t count = 0, next = 0;

	for (size_t step = 0; step < most_steps; step++) {
		uint8_t bytes[LONGEST_X86_INSTRUCTION];
		size_t size = reader->read(reader, path.offset, bytes, sizeof(bytes));
		struct x86_instruction instruction;
		enum outcome outcome = decode(bytes, size, &instruction)
					       ? follow(reader, &path, &instruction)
					       : LEAVES;

		/* A jump has led out of the function. */
		if (!size && path.has_just_jumped && reader->has_tail_calls)
			outcome = TAIL_CALL;
		/*
		 * Before a tail call, what is pushed or popped is mostly arguments, and the return
		 * address is moved past them. So it is likeliest to be on top already.
		 */
		if (outcome == TAIL_CALL)
			path.popped = 0;
		if (outcome == FRAMELESS || outcome == TAIL_CALL || outcome == GIVES_UP) {
			*distance = (int32_t)path.popped;
			return outcome != GIVES_UP && *distance == path.popped;
		}
		if (outcome == BRANCHES) {
			struct path target = { path.offset + (uint64_t)instruction.immediate,
					       .popped = path.popped, .has_just_jumped = true };
			size_t known = 0;

			while (known < count && targets[known].offset != target.offset)
				known++;
			if (known < count && known >= next)
				outcome = LEAVES; /* it is a loop, whose exit is waiting */
			else if (known == count && count < MOST_BRANCHES)
				targets[count++] = target;
		}
		if (outcome == LEAVES && next == count)
			break;
		if (outcome == LEAVES)
			path = targets[next++];
	}
	return false;
}
