// SPDX-License-Identifier: GPL-2.0-only
#include "util/dwarf/discarded.h"

#include <dwarf.h>

/* As an address's highest byte, where no program that has DWARF lies. */
#define FAR_AWAY 0xf0

struct line_program {
	struct cursor code;
	struct cursor operand_counts; /* of the standard opcodes, from 1 */
};

static struct cursor take_entry(struct cursor *c, size_t *offset_size)
{
	uint32_t length = cursor_u32(c);
	bool is_long = length == DWARF3_LENGTH_64_BIT;

	*offset_size = is_long ? sizeof(uint64_t) : sizeof(uint32_t);
	return cursor_take(c, is_long ? cursor_u64(c) : length);
}

static struct line_program read_header(struct cursor table)
{
	size_t offset_size;
	struct cursor unit = take_entry(&table, &offset_size);
	uint16_t version = cursor_u16(&unit);

	cursor_skip(&unit, version >= 5 ? 2 : 0); /* the sizes of an address and a selector */

	struct cursor header = cursor_take(&unit, cursor_uint(&unit, offset_size));

	cursor_skip(&header, version >= 4 ? 5 : 4); /* up to opcode_base */
	return (struct line_program){ unit, cursor_take(&header, cursor_u8(&header) - 1U) };
}

static void move_if_discarded(struct cursor field)
{
	struct cursor value = field;

	if ((field.left == sizeof(uint32_t) || field.left == sizeof(uint64_t)) &&
	    cursor_uint(&value, field.left) <= 1)
		((uint8_t *)field.data)[cursor_is_big_endian(&field) ? 0 : field.left - 1] =
			FAR_AWAY;
}

void move_discarded_lines(struct cursor table)
{
	struct line_program program = read_header(table);
	struct cursor *code = &program.code;

	while (code->left) {
		uint8_t opcode = cursor_u8(code);

		if (opcode > program.operand_counts.left)
			continue;
		if (opcode == DW_LNS_fixed_advance_pc) {
			cursor_skip(code, sizeof(uint16_t));
		} else if (opcode) {
			for (unsigned n = program.operand_counts.data[opcode - 1]; n; n--)
				cursor_uleb(code);
		} else {
			struct cursor operand = cursor_take(code, cursor_uleb(code));

			if (cursor_u8(&operand) == DW_LNE_set_address)
				move_if_discarded(operand);
		}
	}
}

void move_discarded_frames(const struct binary *file)
{
	struct cursor rest = binary_section_bytes(file, binary_section(file, ".debug_frame", NULL));
	size_t address_size = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);

	while (rest.left) {
		size_t offset_size;
		struct cursor entry = take_entry(&rest, &offset_size);
		uint64_t cie_id = offset_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;

		if (cursor_uint(&entry, offset_size) != cie_id)
			move_if_discarded(cursor_take(&entry, address_size));
	}
}
