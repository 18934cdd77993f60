// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include "format/io/path.h"
#include "util/symbols/dwarf/die_name.h"
#include "util/symbols/dwarf/lines.h"
#include "util/symbols/dwarf/supplement.h"
#include "util/symbols/dwarf/unit.h"

static void open_supplement(struct debug_info *debug)
{
	const struct debug_context *context = &debug->context;
	struct supplement_link link;
	struct debug_file *file = &debug->supplement;
	struct error err;

	if (!binary_supplement_link(&debug->main.elf, &link))
		return;
	/* libdw would open whatever file the section names, and not check it. */
	debug_file_hide(link.section);
	SCOPED_FREE char *path = find_supplement(context, debug->path, link.name, link.id);
	if (!path) {
		diagnose(context->diagnostics, FINDING_DEBUG_PART_MISSING, whole_file(debug->path),
			 "the part that dwz moved to %s cannot be found", link.name);
	} else if (!debug_file_open(file, path, USE_SOURCE, context, &err)) {
		diagnose_error(context->diagnostics, FINDING_DEBUG_INFO_DAMAGED, &err);
	} else {
		/*
		 * libdw 0.188 refuses a supplement that holds only strings, so pjit reads the
		 * strings directly.
		 */
		debug->supplement_strings = binary_section_bytes(
			&file->elf, binary_section(&file->elf, ".debug_str", NULL));
		if (!debug_file_begin(file, path, &err) && binary_has_dwarf(&file->elf))
			diagnose_error(context->diagnostics, FINDING_DEBUG_INFO_DAMAGED, &err);
	}
}

/* Asks each unit for its ranges, as clang writes no .debug_aranges. Skips damaged units. */
static void index_units(struct debug_info *debug)
{
	Dwarf *dwarf = debug->main.dwarf;
	Dwarf_Off offset = 0, next;
	Dwarf_CU *previous = NULL;
	size_t header_size;
	int status;

	for (; !(status = dwarf_next_unit(dwarf, offset, &next, &header_size, NULL, NULL, NULL,
					  NULL, NULL, NULL));
	     offset = next) {
		struct unit *unit = arena_new(&debug->arena, struct unit);

		unit->offset = offset;
		vector_push(&debug->all_units, unit);
		unit->previous = previous;
		if (dwarf_offdie(dwarf, offset + header_size, &unit->die))
			unit_add_ranges(debug, unit, &unit->die, &debug->units, unit);
		else
			unit_diagnose(debug, unit, NULL);
		previous = unit->die.cu;
	}
	if (status < 0)
		unit_diagnose(debug, &(struct unit){ .offset = offset }, NULL);
}

struct debug_info *debug_info_open(const struct debug_context *context, const char *path)
{
	struct debug_info *debug = must_calloc(1, sizeof(*debug));
	struct error err;

	debug->context = *context;
	debug->path = path;
	if (debug_file_open(&debug->main, path, USE_SOURCE, context, &err)) {
		open_supplement(debug);
		if (debug_file_begin(&debug->main, path, &err)) {
			if (debug->supplement.dwarf)
				dwarf_setalt(debug->main.dwarf, debug->supplement.dwarf);
			index_units(debug);
			return debug;
		}
	}
	diagnose_error(context->diagnostics, FINDING_DEBUG_INFO_DAMAGED, &err);
	debug_info_free(debug);
	return NULL;
}

void debug_info_free(struct debug_info *debug)
{
	if (!debug)
		return;
	vector_each(subprogram, &debug->indexed)
		range_map_free(&(*subprogram)->inlined);
	vector_each(unit, &debug->all_units)
		unit_free(*unit);
	vector_each(split, &debug->split_files) {
		if (split->file)
			debug_file_free(split->file);
	}
	vector_each(known, &debug->line_tables)
		lines_free(known->lines);
	table_free(&debug->line_tables);
	table_free(&debug->split_files);
	vector_free(&debug->indexed);
	vector_free(&debug->all_units);
	range_map_free(&debug->units);
	table_free(&debug->names);
	pool_free(&debug->strings);
	arena_free(&debug->arena);
	debug_file_free(&debug->main);
	debug_file_free(&debug->supplement);
	free(debug);
}

static const char *full_path(struct debug_info *debug, Dwarf_Die *unit_die, const char *file)
{
	if (!file || *file == '/')
		return file;

	const char *directory = die_string(debug, unit_die, DW_AT_comp_dir);

	/*
	 * -fdebug-prefix-map makes the directory relative. Most files then start with it already.
	 */
	if (!directory ||
	    (*directory != '/' && (!starts_with(file, "../") || starts_with(file, directory))))
		return file;

	SCOPED_FREE char *path = path_join(directory, file + (starts_with(file, "./") ? 2 : 0));

	return pool_string(&debug->strings, path);
}

static void find_line(struct debug_info *debug, struct unit *unit, uint64_t elf_addr,
		      struct source_frame *frame)
{
	struct line_row row;

	if (lines_find(debug, unit, elf_addr, &row) && row.line) {
		frame->file = full_path(debug, &unit->die, row.file);
		frame->line = row.line;
		frame->column = row.column;
	}
}

static void find_call_site(struct debug_info *debug, struct unit *unit, Dwarf_Die *inlined,
			   struct source_frame *caller)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &value))
		caller->line = value;
	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_column, &attribute), &value))
		caller->column = value;
	/* A split unit's files are those of its skeleton. */
	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &value))
		caller->file = full_path(debug, &unit->die, lines_file(debug, unit, value));
}

static struct unit *unit_holding(struct debug_info *debug, Dwarf_Die *die)
{
	Dwarf_Off offset = dwarf_dieoffset(die);
	size_t low = 0;

	for (size_t high = debug->all_units.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (debug->all_units.items[middle]->offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return debug->all_units.items[low];
}

/*
 * Returns the file that declares `function`. DW_AT_decl_file indexes the file table of the unit
 * that holds the attribute, which after LTO or dwz may not be `unit`.
 */
static const char *find_home(struct debug_info *debug, struct unit *unit, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die root;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Half version;
	size_t count;

	if (!die_attribute(debug, *function, DW_AT_decl_file, &attribute) ||
	    dwarf_formudata(&attribute, &number) ||
	    !dwarf_cu_die(attribute.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5))
		return NULL;

	Dwarf *holder = dwarf_cu_getdwarf(attribute.cu);

	if (holder == debug->supplement.dwarf)
		return dwarf_getsrcfiles(&root, &files, &count)
			       ? NULL
			       : full_path(debug, &root, dwarf_filesrc(files, number, NULL, NULL));
	if (holder == debug->main.dwarf)
		unit = unit_holding(debug, &root);
	return full_path(debug, &unit->die, lines_file(debug, unit, number));
}

static void describe_function(struct debug_info *debug, struct unit *unit, struct scope *scope,
			      bool with_lines, struct source_frame *frame)
{
	die_describe_function(debug, &scope->die, unit->has_namespaces, frame);
	if (with_lines)
		frame->home = scope->home = scope->home ?: find_home(debug, unit, &scope->die);
}

void debug_info_lookup(struct debug_info *debug, uint64_t elf_addr, bool with_lines,
		       struct source_frames *frames)
{
	struct unit *unit = (struct unit *)range_map_get(&debug->units, elf_addr);
	struct scope *scope = unit ? unit_scope_at(debug, unit, elf_addr) : NULL;
	struct source_frame frame = { 0 };

	if (unit && with_lines)
		find_line(debug, unit, elf_addr, &frame);
	for (; scope && scope->caller; scope = scope->caller) {
		describe_function(debug, unit, scope, with_lines, &frame);
		frame.is_inlined = true;
		vector_push(frames, frame);
		frame = (struct source_frame){ 0 };
		if (with_lines)
			find_call_site(debug, unit, &scope->die, &frame);
	}
	if (scope)
		describe_function(debug, unit, scope, with_lines, &frame);
	vector_push(frames, frame);
}

bool debug_info_has_only_rows(const struct debug_info *debug)
{
	return debug->all_units.count == 1 && !debug->units.branches.count;
}

bool debug_info_row(struct debug_info *debug, size_t index, struct line_row *row)
{
	return debug_info_has_only_rows(debug) &&
	       lines_row(debug, debug->all_units.items[0], index, row);
}
