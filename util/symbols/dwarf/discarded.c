// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/dwarf/discarded.h"

#include <dwarf.h>

/* No program that has DWARF lies at an address with this highest byte. */
#define FAR_AWAY 0xf0

struct cursor take_with_length(struct cursor *c, size_t *offset_size)
{
	uint32_t length = cursor_u32(c);
	bool is_long = length == DWARF3_LENGTH_64_BIT;

	*offset_size = is_long ? sizeof(uint64_t) : sizeof(uint32_t);
	return cursor_take(c, is_long ? cursor_u64(c) : length);
}

static void move_address_away(struct cursor field)
{
	if (field.left == sizeof(uint32_t) || field.left == sizeof(uint64_t))
		((uint8_t *)field.data)[cursor_is_big_endian(&field) ? 0 : field.left - 1] =
			FAR_AWAY;
}

void move_discarded_frames(const struct binary *file)
{
	Elf_Scn *section = binary_section(file, ".debug_frame", NULL)
				   ?: binary_section(file, ".zdebug_frame", NULL);
	struct cursor rest = binary_section_bytes(file, section);
	size_t address_size = binary_address_size(file);

	while (rest.left) {
		size_t offset_size;
		struct cursor entry = take_with_length(&rest, &offset_size);
		uint64_t cie_id = offset_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
		bool is_fde = cursor_uint(&entry, offset_size) != cie_id;
		struct cursor start = cursor_slice(entry, 0, address_size);

		if (is_fde && is_discarded_address(cursor_uint(&entry, address_size)))
			move_address_away(start);
	}
}
