// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a recording maps. An object loads in three stages (file, symbols, DWARF), each at its
 * first use or earlier in the background.
 */
#pragma once

#include "format/base/arena.h"
#include "format/base/diagnostics.h"
#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/perf/side_band.h"
#include "util/dwarf/debug_info.h"
#include "util/elf/names.h"
#include "util/elf/symbols.h"
#include "util/locate/search.h"
#include "util/task/workers.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum object_kind {
	OBJECT_FILE,
	OBJECT_JIT_IMAGE, /* from perf inject or pjit inject */
	OBJECT_VDSO,
	OBJECT_ANONYMOUS,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_KSYMBOL, /* one function that the kernel made, named by `path` */
};

struct segment {
	uint64_t file_off, size, elf_addr;
};

struct addr_range {
	uint64_t start, end;
};

/* The binary, if the recorded one was found. */
struct object_file {
	char *path; /* NULL if not; then `failure` says why */
	struct error *failure;
	struct build_id build_id;
	char *id_text; /* the whole note */
	char *debuglink;
	uint32_t debuglink_crc;
	bool has_dwarf;
	bool is_replaced; /* there is no id to check, and it is not the inode that was mapped */
	struct segment text;
	VECTOR(struct segment) segments;
	VECTOR(struct addr_range) plts;
	int memory_fd; /* behind `path` for this machine's vDSO; else 0 */
};

struct object_symbols {
	struct names names;
	char *debug_path; /* a separate debug file, or NULL */
	bool debug_has_dwarf;

	/* Without the binary's segments: what to add to an offset to get an ELF address. */
	uint64_t addr_shift;
};

struct object {
	struct objects *objects;
	uint32_t id; /* counts from 0 */
	enum object_kind kind;
	const char *path;
	struct build_id recorded_id;

	/* From its first executable mapping. */
	struct perf_mmap mapping;

	struct task file_task, symbols_task, debug_task;
	struct object_file file;
	struct object_symbols symbols;
	struct debug_info *debug;
};

struct objects {
	const struct search *search;
	struct locator *locator;
	struct diagnostics *diagnostics;
	struct workers *workers;
	bool is_this_kernel; /* by the recording's release and architecture */
	const char *release; /* may be NULL */

	VECTOR(struct object *) all;
	struct pool keys;
	struct kallsyms *kallsyms; /* see kernel.h */
};

/* The one object for this path and id. `map` is kept if it is the first to be executable. */
struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct build_id *id, const struct perf_mmap *map);

/* Every task must have ended. */
void objects_free(struct objects *objects);

static inline bool object_is_kernel(const struct object *object)
{
	return object->kind >= OBJECT_KERNEL;
}

/* These wait for their stage. */
const struct object_file *object_file(struct object *object);
const struct object_symbols *object_symbols(struct object *object);
struct debug_info *object_debug_info(struct object *object); /* NULL if there is none */

struct debug_context object_debug_context(const struct object *object);
void object_prefetch(struct object *object, bool with_debug_info);

/* From an offset in its mapping's terms. False if no segment has it. */
bool object_elf_addr(struct object *object, uint64_t file_off, uint64_t *elf_addr);

/* Returns how many bytes it could read. */
size_t object_read(struct object *object, uint64_t file_off, void *bytes, size_t size);
