// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code that all kinds of object share: the stages of loading, and the dispatch to each kind's
 * operations.
 */
#include <errno.h>

#include "format/io/path.h"
#include "util/symbols/elf/demangle.h"
#include "util/symbols/object/find_binary.h"
#include <unistd.h>

#define LOADER_ENTRY_SIZE 128

struct debug_context object_debug_context(const struct object *object)
{
	const struct objects *objects = object->objects;

	return (struct debug_context){ objects->locator, objects->diagnostics, objects->workers,
				       object->number };
}

static void find_file(struct task *task)
{
	struct object *object = container_of(task, struct object, file_task);
	struct object_file *file = &object->file;
	char text[BUILD_ID_TEXT_SIZE];

	if (object->kind->find) {
		SCOPED_FREE char *inode = object->shares_path ? inode_name(object) : NULL;

		object->kind->find(object);
		locator_use(
			object->objects->locator,
			(struct used_file){ object->kind->role, object->number, object->path,
					    file->path, object->recorded_id, file->build_id,
					    .is_replaced = file->is_replaced,
					    .inode_name = file->is_mapped_inode ? inode : NULL });
	}
	if (!file->path)
		file->id_text = must_strdup(build_id_text(&object->recorded_id, text));
}

static void load_symbols(struct task *task)
{
	struct object *object = container_of(task, struct object, symbols_task);

	object_file(object);
	if (object->kind->load_symbols)
		object->kind->load_symbols(object);
}

static void load_debug_info(struct task *task)
{
	struct object *object = container_of(task, struct object, debug_task);
	const struct object_file *file = object_file(object);
	struct debug_context context = object_debug_context(object);

	if (!object->kind->has_dwarf || is_small_image(object))
		return;
	if (file->has_dwarf)
		object->debug = debug_info_open(&context, file->path);
	else if (object_symbols(object)->debug_has_dwarf)
		object->debug = debug_info_open(&context, object->symbols.debug_path);
}

struct object *object_new(struct objects *objects, const struct object_kind *kind, const char *path)
{
	struct object *object = must_alloc(sizeof(*object));

	*object = (struct object){
		.kind = kind,
		.objects = objects,
		.number = objects->all.count,
		.path = path,
		.file_task.run = find_file,
		.symbols_task.run = load_symbols,
		.debug_task.run = load_debug_info,
		.data_task.run = load_data_symbols,
		.debug_lock = PTHREAD_MUTEX_INITIALIZER,
		.cfi_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return object;
}

void object_free(struct object *object)
{
	if (object->kept_fd)
		close(object->kept_fd - 1);
	native_cfi_free(object->cfi);
	debug_info_free(object->debug);
	free(object->symbols.debug_path);
	vector_free(&object->data);
	names_free(&object->symbols.names);
	object_file_free(&object->file);
	free(object);
}

const struct object_file *object_file(struct object *object)
{
	task_wait(object->objects->workers, &object->file_task);
	return &object->file;
}

const struct object_symbols *object_symbols(struct object *object)
{
	task_wait(object->objects->workers, &object->symbols_task);
	return &object->symbols;
}

struct debug_info *object_debug_info(struct object *object)
{
	task_wait_helping(object->objects->workers, &object->debug_task);
	return object->debug;
}

bool object_is_unreadable(struct object *object)
{
	const struct object_file *file = object_file(object);

	return !file->path && file->failure && is_unreadable(file->failure);
}

void object_prefetch(struct object *object, bool with_sources)
{
	if (object->kind->load_symbols)
		task_submit(object->objects->workers, &object->symbols_task);
	if (with_sources && object->kind->has_dwarf)
		task_submit(object->objects->workers, &object->debug_task);
}

bool object_is_loaded(const struct object *object, bool with_sources)
{
	if (object->kind->load_symbols && object->symbols_task.state != TASK_DONE)
		return false;
	if (!object->kind->has_dwarf || object->debug_task.state == TASK_DONE)
		return true;
	/* Only DWARF tells folded functions apart. */
	return !with_sources && (!names_files(&object->symbols.names)->folded.count ||
				 object->debug_task.state == TASK_IDLE);
}

const struct object_traits *object_traits(const struct object *object)
{
	return &object->kind->traits;
}

uint32_t object_number(const struct object *object)
{
	return object->number;
}

const char *object_path(const struct object *object)
{
	return object->path;
}

const char *object_dso(const struct object *object)
{
	return object->kind->dso ?: object->path;
}

struct module object_module(struct object *object)
{
	const struct object_traits *traits = &object->kind->traits;
	bool has_file = !traits->is_anonymous && !object->listing;

	return (struct module){
		.path = object->path,
		/* The file's own id has its true length, which an old perf did not record. */
		.build_id = has_file ? object_file(object)->id_text : NULL,
		.code_offset = object->mapping.pgoff,
		.code_size = object->mapping.size,
		.kind = traits->code,
		.is_program_file = traits->is_program_file,
	};
}

bool object_symbol(struct object *object, uint64_t offset, struct object_symbol *symbol)
{
	return object->kind->symbol && object->kind->symbol(object, offset, symbol);
}

void object_put_name(struct object *object, const struct object_symbol *symbol, bool demangle,
		     struct buffer *b)
{
	if (object->kind->traits.code == CODE_JIT)
		buffer_text(b, symbol->name);
	else if (symbol->entry)
		names_put_shown(&object->symbols.names, symbol->entry, demangle, b);
	else
		names_put_demangled(&object_symbols(object)->names, symbol->name, demangle, b);
}

bool object_is_root(struct object *object, const struct object_symbol *symbol)
{
	/* No root has a mangled symbol, not even a C++ or Rust function named `main`. */
	if (!object->kind->is_root || is_mangled(symbol->name))
		return false;

	SCOPED(buffer) bare = { 0 };

	buffer_symbol_name(&bare, symbol->name, false);
	return object->kind->is_root(object, buffer_terminated(&bare));
}

enum why_unnamed object_why_unnamed(struct object *object)
{
	return object->kind->why_unnamed ? object->kind->why_unnamed(object)
					 : object->kind->usual_reason;
}

struct source_reader *source_reader_new(void)
{
	return must_calloc(1, sizeof(struct source_reader));
}

void source_reader_free(struct source_reader *reader)
{
	jit_reader_free(&reader->jit);
	window_set_free(&reader->windows);
	perf_image_biases_free(&reader->biases);
	for (size_t i = 0; i < OPEN_SMALL_IMAGES; i++)
		debug_info_free(reader->open_images[i].debug);
	free(reader);
}

void object_sources(struct object *object, struct source_reader *reader, uint64_t offset,
		    bool with_lines, struct source_frames *frames)
{
	if (object->kind->sources)
		object->kind->sources(object, reader, offset, with_lines, frames);
}

size_t object_read(struct object *object, uint64_t offset, void *bytes, size_t size)
{
	return object->kind->read ? object->kind->read(object, offset, bytes, size) : 0;
}

struct unwind_rule *object_rule(struct object *object, const struct rule_request *request)
{
	return object->kind->rule ? object->kind->rule(object, request) : NULL;
}

enum code_role object_code_role(struct object *object, uint64_t offset)
{
	const struct object_file *file = object_file(object);
	uint64_t elf_addr;

	if (object_is_unreadable(object))
		return CODE_IS_UNREADABLE;
	if (!file->path)
		return object->kind->find && !object_is_pe_file(object) ? CODE_IS_MISSING
									: CODE_IS_ORDINARY;
	if (!object_elf_addr(object, offset, &elf_addr))
		return CODE_IS_ORDINARY;
	vector_each(plt, &file->plts) {
		if (elf_addr >= plt->start && elf_addr < plt->end)
			return CODE_IS_PLT;
	}
	/* The loader's first instructions have no CFI, and in a stripped loader no name. */
	return starts_with(path_name(object->path), "ld-") &&
			       elf_addr - file->entry < LOADER_ENTRY_SIZE
		       ? CODE_IS_ENTRY
		       : CODE_IS_ORDINARY;
}

bool object_may_hold_jit_code(struct object *object)
{
	const struct object_traits *traits = &object->kind->traits;

	return traits->is_anonymous ||
	       (traits->is_program_file && !object->recorded_id.size && !object_file(object)->path);
}

bool object_has_code_at(struct object *object, uint64_t offset)
{
	vector_each(segment, &object_file(object)->segments) {
		if (segment->is_code && offset - segment->file_off < segment->size)
			return true;
	}
	return false;
}

const struct perf_mmap *object_mapping(const struct object *object)
{
	return &object->mapping;
}

uint64_t object_text_left(struct object *object, uint64_t offset)
{
	const struct segment *text = &object_file(object)->text;

	return offset - text->file_off < text->size ? text->size - (offset - text->file_off) : 0;
}

const struct build_id *object_build_id(struct object *object)
{
	if (object->shares_path && object_file(object)->is_mapped_inode)
		return &object->file.build_id;
	return object->recorded_id.size ? &object->recorded_id : &object_file(object)->build_id;
}

struct build_id object_id_to_record(struct object *object)
{
	/*
	 * A build id would replace the inode in the MMAP2 record, and hide that the file may be the
	 * wrong one.
	 */
	if (object->shares_path || (object->shares_id && !object->recorded_id.size))
		return (struct build_id){ 0 };
	return object->recorded_id.size || !object->kind->id_to_record
		       ? object->recorded_id
		       : object->kind->id_to_record(object);
}

void object_explain_no_id(struct object *object)
{
	const struct object_file *file = object_file(object);
	struct diagnostics *diagnostics = object->objects->diagnostics;

	if (file->is_replaced && object->shares_path)
		warn_if_file_may_differ(object);
	else if (file->is_replaced)
		diagnose(diagnostics, FINDING_OBJECT_REPLACED, whole_file(file->path),
			 "it was replaced after it was mapped, so it gets no build id");
	else if (object->kind->traits.is_program_file && !file->path && file->failure &&
		 file->failure->system_error != ENOEXEC)
		diagnose_error(diagnostics, FINDING_OBJECT_MISSING, file->failure);
}

bool object_may_be_another(struct object *object)
{
	if (object->kind->traits.code == CODE_KERNEL)
		return object_symbols(object)->has_unverified_id;
	return object->kind->traits.is_program_file &&
	       (object_file(object)->is_replaced || object_file(object)->has_ambiguous_id);
}

bool object_is_replaced(struct object *object)
{
	return object_file(object)->is_replaced;
}
