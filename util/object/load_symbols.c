// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/load_symbols.h"

#include <errno.h>

#include "util/object/find_debug.h"
#include "util/object/kallsyms.h"

#define PAGE_MASK (~UINT64_C(0xfff))

/* A debug file keeps the addresses of segments but not their offsets. */
static uint64_t shift_without_binary(const struct object *object, const struct binary *debug)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(debug->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			return (segment.p_vaddr & PAGE_MASK) - object->mapping.pgoff;
	}
	return 0;
}

static void read_elf_symbols(struct object *object)
{
	struct object_symbols *symbols = &object->symbols;
	const struct object_file *file = &object->file;
	struct error err;

	if (!file->has_dwarf && (object->kind != OBJECT_JIT_IMAGE || !file->path))
		find_debug_file(object);
	if (file->path &&
	    !binary_open(&symbols->names.binary, object->objects->locator, file->path, &err))
		diagnose_error(object->objects->diagnostics, FINDING_OBJECT_MISSING, &err);

	names_read(&symbols->names);
	if (object->kind == OBJECT_KERNEL)
		symbols->addr_shift = kernel_shift(object, &symbols->names.table);
	else if (!file->path && symbols->names.debug.elf)
		symbols->addr_shift = shift_without_binary(object, &symbols->names.debug);
	names_finish(&symbols->names);
}

static void explain_missing(const struct object *object)
{
	struct diagnostics *diagnostics = object->objects->diagnostics;
	const struct error *failure = object->file.failure;

	if (failure && failure->finding && object->kind != OBJECT_VDSO)
		diagnose_error(diagnostics, FINDING_NONE, failure);
	else if (object_is_kernel(object))
		diagnose(diagnostics, FINDING_KERNEL_SYMBOLS, whole_file(KERNEL_PATH),
			 "no symbols of the recorded kernel can be read here");
	else if (object->kind == OBJECT_VDSO)
		diagnose(diagnostics, FINDING_OBJECT_MISSING, whole_file(object->path),
			 "it is not known to be this kernel's, and perf's cache has no copy");
	else if (failure && failure->system_error != ENOEXEC)
		diagnose_error(diagnostics, FINDING_OBJECT_MISSING, failure);
}

void load_symbols(struct object *object)
{
	struct diagnostics *diagnostics = object->objects->diagnostics;
	const struct object_file *file = object_file(object);
	const struct object_symbols *symbols = &object->symbols;

	if (object->kind == OBJECT_ANONYMOUS || object->kind == OBJECT_KSYMBOL)
		return;
	/* Another source of names must not hide that the one asked for is of no use. */
	if (object->kind == OBJECT_KERNEL && object->objects->search->vmlinux && !file->path)
		diagnose_error(diagnostics,
			       file->failure->finding ? FINDING_NONE : FINDING_KERNEL_SYMBOLS,
			       file->failure);
	if (object_is_kernel(object) && load_from_kallsyms(object))
		return;
	read_elf_symbols(object);
	if (!file->path && !symbols->debug_path)
		explain_missing(object);
	else if (file->is_replaced)
		diagnose(
			diagnostics, FINDING_OBJECT_REPLACED, whole_file(file->path),
			"it was replaced after it was mapped, and the recording has no build id for it");
	else if (object->kind == OBJECT_FILE && !file->has_dwarf && !symbols->debug_has_dwarf)
		diagnose(diagnostics, FINDING_DEBUG_FILE_MISSING, whole_file(object->path),
			 symbols->names.is_stripped
				 ? "it is stripped, so only its exported functions have names"
				 : "it has no DWARF, so no lines or inlined frames");
}

void object_symbols_free(struct object_symbols *symbols)
{
	free(symbols->debug_path);
	names_free(&symbols->names);
}
