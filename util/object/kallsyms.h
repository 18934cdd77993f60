// SPDX-License-Identifier: GPL-2.0-only
/* Symbols of the kernel and its modules from a kallsyms file. */
#pragma once

#include "util/object/object.h"

struct kallsym {
	uint64_t addr;
	const char *name, *module; /* the module is "" for the kernel itself */
	char type;
};

struct kallsyms {
	struct task task;
	struct object *kernel;
	char *path; /* NULL if none was found */
	VECTOR(struct kallsym) entries;
	struct arena names;
};

/* Call when the kernel's object is made, before any module is asked for its symbols. */
void kallsyms_prepare(struct object *kernel);
void kallsyms_free(struct kallsyms *kallsyms);

/* For a recording without the id: the running kernel's, if that is the recorded one. */
struct build_id kernel_id_if_running(struct object *kernel);

/* False if the object's names should come from an ELF file. */
bool load_from_kallsyms(struct object *object);

/*
 * The kernel's offsets count from the symbol that its mapping names, wherever that lay in the
 * recorded boot. Returns that symbol's address in `table`, which is not finished yet.
 */
uint64_t kernel_shift(const struct object *kernel, const struct symbols *table);
