// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/dwarf/split.h"

#include <dwarf.h>

#include "format/io/path.h"
#include "util/symbols/dwarf/debug_info.h"
#include "util/symbols/dwarf/die_name.h"
#include "util/symbols/dwarf/package.h"

const char *split_file_name(struct debug_info *debug, struct unit *unit)
{
	return die_string(debug, &unit->die, DW_AT_dwo_name)
		       ?: die_string(debug, &unit->die, DW_AT_GNU_dwo_name);
}

static char *path_from(const char *directory, const char *name)
{
	return *name == '/' ? must_strdup(name) : path_join(directory, name);
}

static void add_package_of(const char *path, struct strings *paths)
{
	size_t length = strlen(path) - (ends_with(path, ".debug") ? strlen(".debug") : 0);

	strings_add(paths, "%.*s.dwp", (int)length, path);
}

/* A file counts only if it has the unit's id, so a wrong guess does no harm. */
static void list_places(struct debug_info *debug, struct unit *skeleton, const char *name,
			struct strings *paths)
{
	const struct search *search = locator_search(debug->context.locator);
	const char *built_in = die_string(debug, &skeleton->die, DW_AT_comp_dir);
	SCOPED_FREE char *real = realpath(debug->path, NULL);
	SCOPED_FREE char *beside = path_directory(real ?: debug->path);
	SCOPED_FREE char *directory = path_from(beside, built_in ?: ".");
	SCOPED_FREE char *as_built = path_from(directory, name);
	SCOPED_FREE char *package = must_format("%s.dwp", path_name(debug->path));

	if (search->is_archive_only && *name == '/')
		strings_add(paths, "%s/%c%s", beside, SPLIT_ROOT_MARK, name + 1);
	vector_push(paths, path_from(beside, name));
	if (*search->symfs)
		strings_add(paths, "%s%s", search->symfs, as_built);
	strings_add(paths, "%s", as_built);
	strings_add(paths, "%s/%s", beside, path_name(name));
	add_package_of(real ?: debug->path, paths);
	vector_each(root, &search->debug_dirs) {
		strings_add(paths, "%s/%s", *root, name);
		strings_add(paths, "%s/%s", *root, path_name(name));
		strings_add(paths, "%s/%s", *root, package);
	}
}

/* Many units can share a file, which is opened once. NULL if it cannot be read. */
static const struct debug_file *open_file(struct debug_info *debug, const char *path)
{
	const char *key = pool_string(&debug->strings, path);
	const struct split_file *known = table_find(&debug->split_files, key);
	struct debug_file file = { 0 }, *kept = NULL;
	struct error err;

	if (known)
		return known->file;
	if (debug_file_open(&file, path, USE_SOURCE, &debug->context, &err)) {
		binary_detach(&file.elf);
		kept = arena_copy(&debug->arena, &file, sizeof(file));
	} else {
		debug_file_free(&file);
	}
	return table_get(&debug->split_files, key)->file = kept;
}

/* Returns the section offset in the attribute `name`, or 0 if the DIE lacks that attribute. */
static uint64_t base_of(Dwarf_Die *die, unsigned name, struct cursor info, size_t offset_size)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute))
		return 0;

	/* libdw refuses an offset at the end of its section, which is where an empty table is. */
	struct cursor value = cursor_from(info, (uintptr_t)attribute.valp - (uintptr_t)info.data);

	return cursor_uint(&value, offset_size);
}

static void find_tables(struct debug_info *debug, Dwarf_Die *skeleton, struct split_tables *tables)
{
	struct cursor info = debug_file_section(&debug->main, "info");
	size_t size = tables->offset_size;
	bool is_gnu = tables->version < 5;

	tables->addresses = cursor_from(
		debug_file_section(&debug->main, "addr"),
		base_of(skeleton, is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base, info, size));
	if (dwarf_lowpc(skeleton, &tables->base))
		tables->base = 0;
	if (is_gnu) {
		tables->lists = cursor_from(debug_file_section(&debug->main, "ranges"),
					    base_of(skeleton, DW_AT_GNU_ranges_base, info, size));
	} else if (tables->lists.left) {
		tables->index_offset = size == sizeof(uint64_t) ? RANGE_LISTS_HEADER_SIZE_64
								: RANGE_LISTS_HEADER_SIZE_32;
	} else {
		/* GCC before 11 leaves the lists in the binary. */
		tables->lists = debug_file_section(&debug->main, "rnglists");
		tables->index_offset = base_of(skeleton, DW_AT_rnglists_base, info, size);
	}
}

static bool find_root(struct split_unit *split, const struct split_sections *sections, uint64_t id)
{
	const struct named_section shown[] = {
		{ ".debug_info.dwo", sections->info },
		{ ".debug_abbrev.dwo", sections->abbreviations },
		{ ".debug_str.dwo", sections->strings },
		{ ".debug_str_offsets.dwo", sections->string_offsets },
	};
	struct split_tables *tables = &split->tables;
	uint64_t own_id;
	uint8_t type;

	*tables = (struct split_tables){ .info = sections->info, .lists = sections->range_lists };
	if (debug_file_view(&split->view, shown, ARRAY_SIZE(shown))) {
		for (Dwarf_CU *cu = NULL;
		     !dwarf_get_units(split->view.dwarf, cu, &cu, NULL, NULL, NULL, NULL);) {
			if (!dwarf_cu_info(cu, &tables->version, &type, &split->root, NULL, &own_id,
					   &tables->address_size, &tables->offset_size) &&
			    own_id == id && type != DW_UT_split_type && split->root.addr)
				return true;
		}
	}
	debug_file_free(&split->view);
	return false;
}

static bool find_in_file(struct split_unit *split, const struct debug_file *file, uint64_t id)
{
	struct cursor index = debug_file_section(file, "cu_index");
	struct split_sections sections = {
		.info = debug_file_section(file, "info.dwo"),
		.abbreviations = debug_file_section(file, "abbrev.dwo"),
		.strings = debug_file_section(file, "str.dwo"),
		.string_offsets = debug_file_section(file, "str_offsets.dwo"),
		.range_lists = debug_file_section(file, "rnglists.dwo"),
	};

	if (index.left)
		return package_narrow(index, id, &sections) && find_root(split, &sections, id);
	/* With -fdebug-types-section, each type has a section of the same name as the unit's. */
	for (Elf_Scn *section = NULL; (section = debug_file_next(file, section, "info.dwo"));) {
		sections.info = binary_section_bytes(&file->elf, section);
		if (find_root(split, &sections, id))
			return true;
	}
	return false;
}

struct split_unit *split_unit_open(struct debug_info *debug, struct unit *skeleton)
{
	const char *name = split_file_name(debug, skeleton);
	SCOPED(strings) places = { 0 };
	struct split_unit split = { 0 };
	uint64_t id;

	if (dwarf_cu_info(skeleton->die.cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
		return NULL;
	list_places(debug, skeleton, name, &places);
	vector_each(path, &places) {
		const struct debug_file *file = open_file(debug, *path);

		if (!file || !find_in_file(&split, file, id))
			continue;
		/*
		 * A .dwp file is also listed under the .dwo file's name, so an archive needs no
		 * special rule for it.
		 */
		locator_use(debug->context.locator,
			    (struct used_file){ FILE_SPLIT, debug->context.owner, .name = name,
						.path = *path });
		find_tables(debug, &skeleton->die, &split.tables);
		return arena_copy(&debug->arena, &split, sizeof(split));
	}
	return NULL;
}

void split_unit_free(struct split_unit *split)
{
	if (split)
		debug_file_free(&split->view);
}
