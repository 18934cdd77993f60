// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/elf/names.h"

#include <lzma.h>

#include "format/base/limits.h"
#include "util/symbols/elf/demangle.h"
#include "util/symbols/elf/dynamic.h"
#include "util/symbols/elf/eh_frame.h"
#include "util/symbols/elf/folded.h"
#include "util/symbols/elf/go_module.h"
#include "util/symbols/elf/plt.h"

/* MiniDebugInfo: an xz-compressed ELF file with the symbols that .dynsym lacks. */
static bool open_mini_debug_info(struct binary *mini, const struct binary *binary)
{
	struct cursor packed =
		binary_section_bytes(binary, binary_section(binary, ".gnu_debugdata", NULL));
	lzma_ret result = LZMA_BUF_ERROR;

	for (size_t capacity = 16 * packed.left;
	     capacity && result == LZMA_BUF_ERROR && capacity < limit_expansion(packed.left);
	     capacity *= 4) {
		uint8_t *image = must_alloc(capacity);
		uint64_t memory_limit = 256 * MIB;
		size_t read = 0, size = 0;

		result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &read,
						   packed.left, image, &size, capacity);
		if (result == LZMA_OK)
			return binary_adopt(mini, image, size);
		free(image);
	}
	return false;
}

const struct name_files *names_files(const struct names *names)
{
	static const struct name_files none;

	return names->files ?: &none;
}

struct name_files *names_edit_files(struct names *names)
{
	return names->files = names->files ?: must_calloc(1, sizeof(*names->files));
}

static bool has_statics(const struct symbols *table)
{
	vector_each(symbol, table) {
		if (symbol->binding == STB_LOCAL)
			return true;
	}
	return false;
}

/* Reads the symbol tables that strip leaves in a file. */
static void read_stripped(struct names *names)
{
	struct name_files *files = names_edit_files(names);
	bool has_mini = open_mini_debug_info(&files->mini, &files->binary) &&
			symbols_add_elf(&names->table, &files->mini, SHT_SYMTAB);

	if (!symbols_add_elf(&names->table, &files->binary, SHT_DYNSYM))
		symbols_add_dynamic(&names->table, &files->binary);
	go_table_add_symbols(&files->go, &names->table);
	names->is_stripped = !has_mini && !files->go.function_count;
	names->lacks_statics = !has_mini;
}

void names_read(struct names *names)
{
	struct name_files *files = names_edit_files(names);

	if (files->binary.elf)
		go_module_find_table(&files->go, &files->binary);
	if ((files->debug.elf && symbols_add_elf(&names->table, &files->debug, SHT_SYMTAB)) ||
	    !files->binary.elf)
		return;
	if (symbols_add_elf(&names->table, &files->binary, SHT_SYMTAB))
		names->lacks_statics = !has_statics(&names->table);
	else
		read_stripped(names);
}

static void list_overloads(struct names *names, const struct symbols *symbols)
{
	vector_each(symbol, symbols)
		overloads_add(&names->files->overloads, symbol->name);
}

void names_finish(struct names *names)
{
	struct name_files *files = names_edit_files(names);
	struct symbols stubs = { 0 };

	/* List the symbols before sorting, so that their names are read in the file's order. */
	list_overloads(names, &names->table);
	symbols_finish_with_aliases(&names->table, &files->folded);
	folded_select(&files->folded, &names->table,
		      files->folded.count &&
			      (linker_may_fold(&files->binary) || linker_may_fold(&files->debug)));
	if (files->binary.elf)
		symbols_add_plt(&stubs, &files->binary, &names->table, &files->text);
	list_overloads(names, &stubs);
	symbols_merge(&names->table, &stubs);
	/* In an object file, such as a kernel module, the FDEs have no addresses yet. */
	if (names->lacks_statics && files->binary.header.e_type != ET_REL)
		symbols_add_unnamed(&names->table, &files->binary);
	binary_detach(&files->binary);
	binary_detach(&files->debug);
}

void names_close_files(struct names *names)
{
	struct names kept = { .table = names->table, .is_stripped = names->is_stripped };
	size_t size = 0;

	vector_each(symbol, &kept.table)
		size += strlen(symbol->name ?: "") + 1;

	char *next = kept.copies = must_alloc(size);

	vector_each(symbol, &kept.table) {
		char *copy = next;

		next = stpcpy(copy, symbol->name ?: "") + 1;
		symbol->name = symbol->name ? copy : NULL;
		symbol->may_be_folded = false;
	}
	vector_shrink(&kept.table);
	names->table = (struct symbols){ 0 };
	names_free(names);
	*names = kept;
}

void names_free(struct names *names)
{
	struct name_files *files = names->files;

	free(names->copies);
	vector_free(&names->table);
	if (!files)
		return;
	vector_free(&files->folded);
	overloads_free(&files->overloads);
	binary_free(&files->binary);
	binary_free(&files->debug);
	binary_free(&files->mini);
	arena_free(&files->text);
	free(files);
	names->files = NULL;
}

void names_put_demangled(const struct names *names, const char *name, bool demangle,
			 struct buffer *shown)
{
	if (demangle && names->files && overloads_collide(&names->files->overloads, name))
		buffer_symbol_signature(shown, name);
	else
		buffer_symbol_name(shown, name, demangle);
}

void names_put_shown(const struct names *names, const struct symbol *symbol, bool demangle,
		     struct buffer *shown)
{
	if (symbol->name)
		names_put_demangled(names, symbol->name, demangle, shown);
}

const struct symbol *names_unfold(const struct names *names, const struct symbol *symbol,
				  const char *function)
{
	return function ? folded_choose(&names_files(names)->folded, symbol, function) : symbol;
}

bool names_have_sources(const struct names *names)
{
	return names_files(names)->go.function_count;
}

bool names_lookup_sources(const struct names *names, uint64_t elf_addr,
			  struct source_frames *frames)
{
	return go_table_lookup(&names_files(names)->go, elf_addr, frames);
}
