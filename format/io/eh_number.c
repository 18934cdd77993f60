// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/eh_number.h"

#include <dwarf.h>

#define POINTER_FORMAT 0x0f

uint64_t cursor_eh_number(struct cursor *c, uint8_t encoding, size_t address_size)
{
	switch (encoding & POINTER_FORMAT) {
	case DW_EH_PE_absptr:
		return cursor_uint(c, address_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb(c);
	case DW_EH_PE_sleb128:
		return cursor_sleb(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_u16(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_u32(c);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	default:
		cursor_fail(c);
		return 0;
	}
}
