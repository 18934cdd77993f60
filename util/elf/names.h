// SPDX-License-Identifier: GPL-2.0-only
/* The functions that an object's ELF files name, from every table that has some. */
#pragma once

#include "format/base/arena.h"
#include "util/elf/symbols.h"

/* Starts zeroed. The caller opens `binary`, `debug` or both; they hold the names' text. */
struct names {
	struct binary binary, debug, mini;
	struct symbols table;
	bool is_stripped; /* only the exported functions are named */
	struct arena text;
};

/* Fills `table`, with aliases and labels still in it. */
void names_read(struct names *names);
/* Makes `table` ready for symbols_find(), and closes the files' descriptors. */
void names_finish(struct names *names);
void names_free(struct names *names);
