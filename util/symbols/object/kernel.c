// SPDX-License-Identifier: GPL-2.0-only
/* The kernel, its modules, and the functions that it makes while it runs. */
#include "util/symbols/object/find_binary.h"
#include "util/symbols/object/kallsyms.h"

static void find_module(struct object *object)
{
	SCOPED(strings) candidates = { 0 };

	add_recorded_path(object, &candidates);
	add_paths_by_id(object, "/elf", &candidates);
	try_binaries(object, &candidates);
}

static void find_kernel(struct object *object)
{
	const char *named = object->objects->search->vmlinux;

	if (named)
		try_binary(object, named);
	else
		find_module(object);
}

static void explain_missing(const struct object *object)
{
	struct diagnostics *diagnostics = object->objects->diagnostics;
	const struct error *failure = object->file.failure;

	if (object->file.path || object->symbols.debug_path)
		return;
	if (failure && failure->finding)
		diagnose_error(diagnostics, FINDING_NONE, failure);
	else if (kallsyms_is_hidden(object))
		diagnose(diagnostics, FINDING_FILE_DENIED, whole_file("/proc/kallsyms"),
			 "it hides its addresses; see the sysctl kernel.kptr_restrict");
	else
		diagnose(diagnostics, FINDING_KERNEL_SYMBOLS, whole_file(KERNEL_PATH),
			 "no symbols of the recorded kernel can be read here");
}

static void load_kernel_symbols(struct object *object)
{
	const struct object_file *file = &object->file;
	struct object_symbols *symbols = &object->symbols;

	/* Warn of an unusable --vmlinux even if kallsyms goes on to give the names. */
	if (object->objects->search->vmlinux && !file->path)
		diagnose_error(object->objects->diagnostics,
			       file->failure->finding ? FINDING_NONE : FINDING_KERNEL_SYMBOLS,
			       file->failure);
	if (!file->path && kallsyms_name_kernel(object))
		return;
	native_read_symbols(object);
	symbols->addr_shift = kernel_shift(object, &symbols->names.table);
	names_finish(&symbols->names);
	explain_missing(object);
}

static void load_module_symbols(struct object *object)
{
	if (kallsyms_name_module(object))
		return;
	native_read_symbols(object);
	native_finish_symbols(object);
	object->symbols.has_unverified_id = object->shares_id;
	if (object->shares_id)
		diagnose(
			object->objects->diagnostics, FINDING_BUILD_ID_SHARED,
			whole_file(object->path),
			"another module is listed with the same build id, so the file cannot be checked");
	explain_missing(object);
}

static bool is_root(struct object *object, const char *symbol)
{
	(void)object;
	return !strcmp(symbol, "kthread") || !strcmp(symbol, "cpu_startup_entry");
}

static enum why_unnamed why_unnamed(struct object *object)
{
	if (object_symbols(object)->names.table.count)
		return UNNAMED_NO_SYMBOL;
	return object_is_unreadable(object) || kallsyms_is_hidden(object) ? UNNAMED_UNREADABLE
									  : UNNAMED_KERNEL;
}

static struct build_id kernel_id(struct object *object)
{
	return object_file(object)->path ? native_id(object) : kernel_id_if_running(object);
}

const struct object_kind kernel_kind = {
	.traits = { CODE_KERNEL, .is_main_kernel = true },
	.dso = KERNEL_PATH,
	.role = FILE_VMLINUX,
	.find = find_kernel,
	.load_symbols = load_kernel_symbols,
	.has_dwarf = true,
	.symbol = native_symbol,
	.is_root = is_root,
	.why_unnamed = why_unnamed,
	.sources = native_sources,
	.id_to_record = kernel_id,
};

/* A module gives no lines, because its DWARF would need its relocations applied. */
const struct object_kind module_kind = {
	.traits = { CODE_KERNEL, .is_mapped_whole = true },
	.find = find_module,
	.load_symbols = load_module_symbols,
	.symbol = native_symbol,
	.why_unnamed = why_unnamed,
	.id_to_record = native_id,
};

static bool whole_function(struct object *object, uint64_t offset, struct object_symbol *symbol)
{
	(void)offset;
	*symbol = (struct object_symbol){ object->path, .size = object->mapping.size };
	return true;
}

const struct object_kind ksymbol_kind = {
	.traits = { CODE_KERNEL, .is_mapped_whole = true },
	.dso = KERNEL_PATH,
	.symbol = whole_function,
};
