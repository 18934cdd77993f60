// SPDX-License-Identifier: GPL-2.0-only
#include "util/dwarf/unit.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>

#include "format/io/path.h"
#include "util/dwarf/die_name.h"
#include "util/dwarf/discarded.h"

#define NO_DIRECTORY "<no directory>"
#define DEEPEST_DIE 512
/* Older dwarf.h lacks these. */
#define LANGUAGE_C17 0x2c
#define LANGUAGE_C23 0x3e

void unit_diagnose(struct debug_info *debug, struct unit *unit)
{
	if (!unit->is_damaged)
		diagnose(debug->context.diagnostics, FINDING_DEBUG_INFO_DAMAGED,
			 whole_file(debug->path), "the unit at 0x%" PRIx64 " of .debug_info: %s",
			 (uint64_t)unit->offset, dwarf_errmsg(-1));
	unit->is_damaged = true;
}

/* Linkers point what they discard at address 0 or 1, which is inside a PIE. */
static bool add_ranges(Dwarf_Die *die, struct range_map *map, const void *value, bool *any)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (start > 1 && start < end) {
			range_map_set(map, start, end, value);
			*any = true;
		}
	}
	return !next;
}

bool die_add_ranges(Dwarf_Die *die, struct range_map *map, const void *value)
{
	bool any = false;

	return dwarf_tag(die) > 0 && add_ranges(die, map, value, &any);
}

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

static bool may_hold_code(int tag, bool has_namespaces)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return has_namespaces;
	default:
		return is_block(tag);
	}
}

static Dwarf_Die *checked(struct debug_info *debug, struct unit *unit, int status, Dwarf_Die *die)
{
	if (status < 0)
		unit_diagnose(debug, unit);
	return status ? NULL : die;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is being declared
#define die_each_child(child, debug, unit, parent)                                                \
	for (Dwarf_Die room_, *child = checked(debug, unit, dwarf_child(parent, &room_), &room_); \
	     child; child = checked(debug, unit, dwarf_siblingof(child, child), child))
// NOLINTEND(bugprone-macro-parentheses)

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Inner scopes come later, so they replace their callers in the map. */
static void index_inlined(struct debug_info *debug, struct unit *unit, Dwarf_Die *parent,
			  struct scope *caller, struct range_map *map, int depth)
{
	die_each_child(die, debug, unit, parent) {
		int tag = dwarf_tag(die);
		struct scope *scope = caller;
		bool holds_code = is_block(tag);

		if (tag == DW_TAG_inlined_subroutine) {
			scope = arena_copy(&debug->arena, &(struct scope){ *die, caller },
					   sizeof(*scope));
			if (!add_ranges(die, map, scope, &holds_code))
				unit_diagnose(debug, unit);
		}
		if (holds_code && depth < DEEPEST_DIE)
			index_inlined(debug, unit, die, scope, map, depth + 1);
	}
}

/* Even an abstract function can hold a local class with real methods. */
static void index_subprograms(struct debug_info *debug, struct unit *unit, Dwarf_Die *parent,
			      bool enters_functions, int depth)
{
	struct range_map *map = enters_functions ? &unit->nested : &unit->outer;

	die_each_child(die, debug, unit, parent) {
		int tag = dwarf_tag(die);
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if (tag == DW_TAG_subprogram && has_code(die)) {
			struct subprogram *subprogram = arena_new(&debug->arena, struct subprogram);

			subprogram->scope.die = *die;
			if (!die_add_ranges(die, map, subprogram))
				unit_diagnose(debug, unit);
		}
		if (depth < DEEPEST_DIE &&
		    (is_function ? enters_functions : may_hold_code(tag, unit->has_namespaces)))
			index_subprograms(debug, unit, die, enters_functions, depth + 1);
	}
}

/* libdw opens these itself, so one that could block must stop it from trying. */
static bool note_split_file(struct debug_info *debug, const char *path, const char *name)
{
	struct stat status;

	if (stat(path, &status))
		return true;
	if (S_ISREG(status.st_mode))
		locator_use(debug->context.locator,
			    (struct used_file){ FILE_SPLIT, debug->context.owner, .name = name,
						.path = path });
	return S_ISREG(status.st_mode);
}

/*
 * In an archive, a file with an absolute name lies beside its skeleton, with SPLIT_ROOT_MARK for
 * the first slash. libdw takes the name from the section, of which pjit has a private copy.
 */
static void keep_in_archive(const struct debug_info *debug, const char *name)
{
	if (locator_search(debug->context.locator)->is_sealed && *name == '/')
		*(char *)name = SPLIT_ROOT_MARK;
}

static char *path_from(const char *directory, const char *name)
{
	return *name == '/' ? must_strdup(name) : path_join(directory, name);
}

/* No tool gives a split file a supplement, and libdw would open whatever it names. */
static bool read_split_root(struct unit *unit, Dwarf_Die *root)
{
	const char *link;
	const void *id;

	return !dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, root, NULL, NULL, NULL) &&
	       root->addr && !dwelf_dwarf_gnu_debugaltlink(dwarf_cu_getdwarf(root->cu), &link, &id);
}

/* libdw looks beside the skeleton's file, and then in the directory of the compilation. */
static bool find_split_unit(struct debug_info *debug, struct unit *unit, const char *name,
			    Dwarf_Die *root)
{
	const struct search *search = locator_search(debug->context.locator);
	const char *built_in = die_string(debug, &unit->die, DW_AT_comp_dir);
	SCOPED_FREE char *real = realpath(debug->path, NULL);
	SCOPED_FREE char *beside = path_directory(real ?: debug->path);
	SCOPED_FREE char *directory = path_from(beside, built_in ?: ".");
	SCOPED_FREE char *first = path_from(beside, name);
	SCOPED_FREE char *second = path_from(directory, name);

	if (!search_may_read(search, first) || !note_split_file(debug, first, name))
		return false;
	if (!built_in || search_may_read(search, second))
		return note_split_file(debug, second, name) && read_split_root(unit, root);

	/*
	 * While that directory's name is empty, libdw looks beside the skeleton twice. It must not
	 * be a part of the file's name, which would change too. The section is pjit's own copy.
	 */
	char initial = *built_in;

	if ((uintptr_t)built_in - (uintptr_t)name < strlen(name))
		return false;
	*(char *)built_in = '\0';

	bool is_found = read_split_root(unit, root);

	*(char *)built_in = initial;
	return is_found;
}

static bool open_split_unit(struct debug_info *debug, struct unit *unit, Dwarf_Die *root)
{
	const char *name = die_string(
		debug, &unit->die,
		dwarf_hasattr(&unit->die, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);

	*root = unit->die;
	if (!name)
		return true;
	keep_in_archive(debug, name);
	if (find_split_unit(debug, unit, name, root))
		return true;
	diagnose(debug->context.diagnostics, FINDING_DEBUG_PART_MISSING, whole_file(debug->path),
		 "the split DWARF file %s cannot be read", name);
	return false;
}

static void index_unit(struct debug_info *debug, struct unit *unit)
{
	Dwarf_Die root;

	unit->is_indexed = true;
	if (!open_split_unit(debug, unit, &root))
		return;

	int language = dwarf_srclang(&root);

	unit->root = root;
	unit->has_namespaces = language != DW_LANG_C && language != DW_LANG_C89 &&
			       language != DW_LANG_C99 && language != DW_LANG_C11 &&
			       language != LANGUAGE_C17 && language != LANGUAGE_C23;
	index_subprograms(debug, unit, &root, false, 0);
}

static struct subprogram *subprogram_at(struct debug_info *debug, struct unit *unit,
					uint64_t elf_addr)
{
	if (!unit->is_indexed)
		index_unit(debug, unit);

	const struct subprogram *outer = range_map_get(&unit->outer, elf_addr);

	if (!outer && unit->root.addr && !unit->has_nested_index) {
		unit->has_nested_index = true;
		index_subprograms(debug, unit, &unit->root, true, 0);
	}
	return (struct subprogram *)(outer ?: range_map_get(&unit->nested, elf_addr));
}

struct scope *unit_scope_at(struct debug_info *debug, struct unit *unit, uint64_t elf_addr)
{
	struct subprogram *subprogram = subprogram_at(debug, unit, elf_addr);

	if (!subprogram)
		return NULL;
	if (!subprogram->is_indexed) {
		subprogram->is_indexed = true;
		vector_push(&debug->indexed, subprogram);
		index_inlined(debug, unit, &subprogram->scope.die, &subprogram->scope,
			      &subprogram->inlined, 0);
	}
	return (struct scope *)range_map_get(&subprogram->inlined, elf_addr) ?: &subprogram->scope;
}

/*
 * libdw 0.194 crashes on a relative DW_LNE_define_file in a unit with no directory, and perf inject
 * writes just that. It reads the directories before the lines, so one can be put in between.
 */
static void supply_directory(struct unit *unit)
{
	const char *const *directories;
	Dwarf_Files *files;
	size_t count;

	if (!dwarf_getsrcfiles(&unit->die, &files, &count) &&
	    !dwarf_getsrcdirs(files, &directories, &count) && count && !directories[0])
		((const char **)directories)[0] = NO_DIRECTORY;
}

const char *row_file(Dwarf_Line *row)
{
	const char *file = dwarf_linesrc(row, NULL, NULL);

	return file && starts_with(file, NO_DIRECTORY "/") ? file + strlen(NO_DIRECTORY "/") : file;
}

bool unit_has_lines(struct debug_info *debug, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Lines *lines;
	Dwarf_Word offset;
	size_t count;

	if (!unit->tried_lines && dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute)) {
		if (!dwarf_formudata(&attribute, &offset))
			move_discarded_lines(cursor_from(debug->line_section, offset));
		supply_directory(unit);
		unit->has_lines = !dwarf_getsrclines(&unit->die, &lines, &count);
		if (!unit->has_lines)
			unit_diagnose(debug, unit);
	}
	unit->tried_lines = true;
	return unit->has_lines;
}
