// SPDX-License-Identifier: GPL-2.0-only
#include "format/pprof/notes.h"

#include <protobuf-c/protobuf-c.h>

bool pprof_note_read(struct pprof_note *note, struct cursor c)
{
	*note = (struct pprof_note){ 0 };
	while (c.left && !c.overrun) {
		uint64_t key = cursor_uleb(&c), value = cursor_uleb(&c);

		if ((key & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
			cursor_skip(&c, value);
		else if ((key & 7) != PROTOBUF_C_WIRE_TYPE_VARINT)
			return false;
		else if (key >> 3 < NOTE_FIELD_LIMIT)
			note->fields[key >> 3] = value;
	}
	return !c.overrun;
}
