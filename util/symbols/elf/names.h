// SPDX-License-Identifier: GPL-2.0-only
/*
 * The functions that an object's ELF files name, from all their symbol tables. After
 * names_finish(), any thread may look functions up.
 */
#pragma once

#include "format/base/arena.h"
#include "format/base/buffer.h"
#include "util/symbols/elf/go_table.h"
#include "util/symbols/elf/overloads.h"
#include "util/symbols/elf/symbols.h"

/* The files that the names were read from, which also hold the text of the names. */
struct name_files {
	struct binary binary, debug, mini;
	struct symbols folded; /* functions that were folded into a function in `table` */
	struct overloads overloads;
	struct go_table go;
	struct arena text;
};

/* Starts zeroed. The caller opens `binary`, `debug` or both, in names_edit_files(). */
struct names {
	struct symbols table;
	bool is_stripped;	  /* only the exported functions are named */
	bool lacks_statics;	  /* the file is stripped, or has lost its local symbols */
	struct name_files *files; /* may be NULL */
	char *copies;		  /* see names_close_files() */
};

/* Returns an all-zero struct if `names` has no files. */
const struct name_files *names_files(const struct names *names);
struct name_files *names_edit_files(struct names *names);

/* Fills `table`, with aliases and labels still in it. */
void names_read(struct names *names);
/* Makes `table` ready for symbols_find(), and closes the files' descriptors. */
void names_finish(struct names *names);
/* Keeps only `table`, with copies of its names, in as little memory as can be. */
void names_close_files(struct names *names);

void names_free(struct names *names);

/*
 * Appends the name to show, with parameters if the file has an overload of it. Appends nothing for
 * a symbol without a name.
 */
void names_put_shown(const struct names *names, const struct symbol *symbol, bool demangle,
		     struct buffer *shown);
/*
 * Appends a symbol's name, or a name from the file's DWARF, with its parameters if the file has an
 * overload of it.
 */
void names_put_demangled(const struct names *names, const char *name, bool demangle,
			 struct buffer *shown);

/*
 * For a symbol that `may_be_folded`: returns the symbol at its address that DWARF calls `function`.
 */
const struct symbol *names_unfold(const struct names *names, const struct symbol *symbol,
				  const char *function);

/* Whether the file has lines and inlined frames outside DWARF, which only Go's table provides. */
bool names_have_sources(const struct names *names);
/* Appends the frames at an address, innermost first. False if it has none. */
bool names_lookup_sources(const struct names *names, uint64_t elf_addr,
			  struct source_frames *frames);
