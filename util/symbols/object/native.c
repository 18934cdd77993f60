// SPDX-License-Identifier: GPL-2.0-only
/* An executable or a library. The other kinds of ELF file borrow most of this. */
#include <errno.h>
#include <unistd.h>

#include "format/io/path.h"
#include "util/symbols/object/android.h"
#include "util/symbols/object/find_binary.h"
#include "util/symbols/object/find_debug.h"
#include "util/symbols/object/find_program.h"

#define PAGE_MASK (~UINT64_C(0xfff))
#define MOST_KEPT_FDS 16

void native_read_symbols(struct object *object)
{
	struct names *names = &object->symbols.names;
	const struct object_file *file = &object->file;
	struct error err;

	/*
	 * An injected image has no separate debug file, so search for one only if the image is
	 * missing.
	 */
	if (!file->has_dwarf && (!object->kind->traits.is_injected || !file->path))
		find_debug_file(object);
	if (file->path && !binary_open(&names_edit_files(names)->binary, object->objects->locator,
				       file->path, &err)) {
		diagnose_error(object->objects->diagnostics, FINDING_OBJECT_MISSING, &err);
		object->symbols.is_unreadable = true;
	}
	names_read(names);
}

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

void native_finish_symbols(struct object *object)
{
	struct object_symbols *symbols = &object->symbols;

	if (!object->file.path && names_files(&symbols->names)->debug.elf)
		symbols->addr_shift =
			shift_without_binary(object, &names_files(&symbols->names)->debug);
	names_finish(&symbols->names);
}

bool native_explain_missing(const struct object *object)
{
	const struct error *failure = object->file.failure;

	if (object->file.path || object->symbols.debug_path)
		return false;
	/* A mapped file that is no ELF file was never going to have names. */
	if (failure && (failure->finding || failure->system_error != ENOEXEC))
		diagnose_error(object->objects->diagnostics, FINDING_OBJECT_MISSING, failure);
	return true;
}

static void load_symbols(struct object *object)
{
	struct diagnostics *diagnostics = object->objects->diagnostics;
	const struct object_file *file = &object->file;

	native_read_symbols(object);

	bool is_embedded =
		!file->path && !object->symbols.debug_path && read_embedded_symbols(object);

	native_finish_symbols(object);
	if (is_embedded || native_explain_missing(object) || warn_if_file_may_differ(object) ||
	    object->symbols.is_unreadable)
		return;
	if (!file->has_dwarf && !object->symbols.debug_has_dwarf &&
	    !names_have_sources(&object->symbols.names))
		diagnose(diagnostics, FINDING_DEBUG_FILE_MISSING, whole_file(object->path),
			 object->symbols.names.is_stripped
				 ? "it is stripped, so only its exported functions have names"
				 : "it has no DWARF, so no lines or inlined frames");
}

bool object_elf_addr(struct object *object, uint64_t offset, uint64_t *elf_addr)
{
	const struct object_file *file = object_file(object);

	if (object->kind->traits.code == CODE_KERNEL || !file->path) {
		*elf_addr = offset + object_symbols(object)->addr_shift;
		return true;
	}
	vector_each(segment, &file->segments) {
		if (offset - segment->file_off < segment->size) {
			*elf_addr = offset - segment->file_off + segment->elf_addr;
			return true;
		}
	}
	return false;
}

static void look_up_dwarf(struct object *object, uint64_t elf_addr, bool with_lines,
			  struct source_frames *frames)
{
	struct debug_info *debug = object_debug_info(object);

	if (!debug)
		return;
	pthread_mutex_lock(&object->debug_lock);
	debug_info_lookup(debug, elf_addr, with_lines, frames);
	pthread_mutex_unlock(&object->debug_lock);
}

/*
 * Of the functions that were folded into `entry`, returns the function that the DWARF lines
 * describe.
 */
static const struct symbol *unfold(struct object *object, const struct symbol *entry)
{
	struct source_frames frames = { 0 };

	look_up_dwarf(object, entry->addr, false, &frames);
	if (frames.count)
		entry = names_unfold(&object->symbols.names, entry, vector_last(&frames)->name);
	vector_free(&frames);
	return entry;
}

struct object_origin object_origin(struct object *object, uint64_t offset)
{
	const struct object_symbols *symbols = object_symbols(object);
	const struct name_files *files = names_files(&symbols->names);
	struct object_origin origin = {
		.path = object_file(object)->path,
		.debug_path = symbols->debug_path,
		.elf_addr = offset,
		.perf_may_lack_names = object->kind == &vdso_kind || files->mini.elf ||
				       (files->go.function_count && !object->file.has_dwarf) ||
				       (files->binary.elf && !files->binary.header.e_shnum),
	};

	object_elf_addr(object, offset, &origin.elf_addr);
	return origin;
}

bool native_symbol(struct object *object, uint64_t offset, struct object_symbol *symbol)
{
	uint64_t elf_addr = 0;
	const struct symbol *entry =
		object_elf_addr(object, offset, &elf_addr)
			? symbols_find(&object_symbols(object)->names.table, elf_addr)
			: NULL;

	if (entry && entry->may_be_folded)
		entry = unfold(object, entry);

	if (entry)
		*symbol = (struct object_symbol){ entry->name, offset - (elf_addr - entry->addr),
						  entry->end - entry->addr, entry->binding, entry };
	return entry;
}

/* Whether the object is the C library, or a program that has the C library linked in. */
static bool has_c_library(struct object *object)
{
	const char *name = path_name(object->path);

	if (starts_with(name, "libpthread") || starts_with(name, "ld-") ||
	    starts_with(name, "libc.so"))
		return true;
	vector_each(symbol, &object_symbols(object)->names.table) {
		if (symbol->name && starts_with(symbol->name, "__libc_start_main"))
			return true;
	}
	return false;
}

static bool is_root(struct object *object, const char *symbol)
{
	static const char *const anywhere[] = { "_start",
						"main",
						"__libc_start_main",
						"__libc_start_call_main",
						"_dl_start_user",
						"runtime.goexit",
						"runtime.goexit.abi0",
						"_start_c",
						"libc_start_main_stage2",
						NULL };
	/*
	 * These names count only in the C library, as a program may use them for its own functions.
	 */
	static const char *const in_c_library[] = { "start_thread", "thread_start", "clone",
						    "clone3",	    "__clone",	    "__clone3",
						    "start",	    "start_c11",    NULL };

	return is_one_of(symbol, anywhere) ||
	       (is_one_of(symbol, in_c_library) && has_c_library(object));
}

enum why_unnamed native_why_unnamed(struct object *object)
{
	const struct object_symbols *symbols = object_symbols(object);

	if (object_is_unreadable(object) || symbols->is_unreadable)
		return UNNAMED_UNREADABLE;
	if (!object->file.path)
		return object_is_pe_file(object) ? UNNAMED_NOT_ELF : UNNAMED_NO_OBJECT;
	return symbols->names.is_stripped ? UNNAMED_STRIPPED : UNNAMED_NO_SYMBOL;
}

void native_sources(struct object *object, struct source_reader *reader, uint64_t offset,
		    bool with_lines, struct source_frames *frames)
{
	uint64_t elf_addr;

	(void)reader;
	/* Go's own table first: it is far quicker, and the DWARF may be of the C parts alone. */
	if (object_elf_addr(object, offset, &elf_addr) &&
	    !names_lookup_sources(&object_symbols(object)->names, elf_addr, frames))
		look_up_dwarf(object, elf_addr, with_lines, frames);
}

/* The first few files stay open, as they are read a few bytes at a time. */
static void keep_or_close(struct object *object, int fd)
{
	int none = 0;

	if (object->objects->kept_fds++ >= MOST_KEPT_FDS ||
	    !atomic_compare_exchange_strong(&object->kept_fd, &none, fd + 1))
		close(fd);
}

size_t native_read(struct object *object, uint64_t offset, void *bytes, size_t size)
{
	const struct object_file *file = object_file(object);
	int kept = object->kept_fd - 1, fd = kept;
	struct stat status;
	struct error err;

	offset -= file->member_offset;
	if (!file->path || offset > INT64_MAX)
		return 0;
	if (kept < 0 &&
	    (fd = locator_open(object->objects->locator, file->path, &status, &err)) < 0)
		return 0;

	ssize_t got = pread(fd, bytes, size, (off_t)offset);

	if (kept < 0)
		keep_or_close(object, fd);
	return got > 0 ? got : 0;
}

struct build_id native_id(struct object *object)
{
	const struct object_file *file = object_file(object);

	return file->is_replaced || file->has_ambiguous_id ? (struct build_id){ 0 }
							   : file->build_id;
}

const struct object_kind native_kind = {
	.traits.is_program_file = true,
	.find = find_program,
	.load_symbols = load_symbols,
	.has_dwarf = true,
	.symbol = native_symbol,
	.is_root = is_root,
	.why_unnamed = native_why_unnamed,
	.sources = native_sources,
	.read = native_read,
	.rule = native_rule,
	.id_to_record = native_id,
};
