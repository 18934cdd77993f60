// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/object.h"

#include <unistd.h>

#include "util/dwarf/debug_info.h"
#include "util/object/find_binary.h"
#include "util/object/kallsyms.h"
#include "util/object/load_symbols.h"

struct debug_context object_debug_context(const struct object *object)
{
	const struct objects *objects = object->objects;

	return (struct debug_context){ objects->locator, objects->diagnostics, objects->workers,
				       object->id };
}

static void load_file(struct task *task)
{
	find_binary(container_of(task, struct object, file_task));
}

static void load_object_symbols(struct task *task)
{
	load_symbols(container_of(task, struct object, symbols_task));
}

static void load_debug_info(struct task *task)
{
	struct object *object = container_of(task, struct object, debug_task);
	const struct object_file *file = object_file(object);
	struct debug_context context = object_debug_context(object);

	/* A module's DWARF would need its relocations applied. */
	if (object->kind == OBJECT_MODULE)
		return;
	if (file->has_dwarf)
		object->debug = debug_info_open(&context, file->path);
	else if (object_symbols(object)->debug_has_dwarf)
		object->debug = debug_info_open(&context, object->symbols.debug_path);
}

struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct build_id *id, const struct perf_mmap *map)
{
	SCOPED(buffer) key = { 0 };

	buffer_string(&key, path);
	buffer_u8(&key, kind);
	buffer_bytes(&key, id->bytes, id->size);
	/* Without an id, the inode tells apart the files that have had one path. */
	if (!id->size && kind == OBJECT_FILE)
		buffer_u64(&key, map->file.inode);

	uint32_t number = pool_intern(&objects->keys, key.data, key.size);

	if (number == objects->all.count) {
		struct object *object = must_calloc(1, sizeof(*object));

		object->objects = objects;
		object->id = number;
		object->kind = kind;
		object->path = pool_text(&objects->keys, number);
		object->recorded_id = *id;
		object->mapping = *map;
		object->file_task.run = load_file;
		object->symbols_task.run = load_object_symbols;
		object->debug_task.run = load_debug_info;
		vector_push(&objects->all, object);
	}

	struct object *object = objects->all.items[number];

	if (!(object->mapping.prot & MMAP_PROT_EXEC) && object->file_task.state == TASK_IDLE &&
	    object->symbols_task.state == TASK_IDLE)
		object->mapping = *map;
	return object;
}

void objects_free(struct objects *objects)
{
	vector_each(entry, &objects->all) {
		struct object *object = *entry;

		debug_info_free(object->debug);
		object_symbols_free(&object->symbols);
		object_file_free(&object->file);
		free(object);
	}
	vector_free(&objects->all);
	pool_free(&objects->keys);
	kallsyms_free(objects->kallsyms);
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

void object_prefetch(struct object *object, bool with_debug_info)
{
	task_submit(object->objects->workers, &object->symbols_task);
	if (with_debug_info)
		task_submit(object->objects->workers, &object->debug_task);
}

bool object_elf_addr(struct object *object, uint64_t file_off, uint64_t *elf_addr)
{
	const struct object_file *file = object_file(object);

	if (object_is_kernel(object) || !file->path) {
		*elf_addr = file_off + object_symbols(object)->addr_shift;
		return true;
	}
	vector_each(segment, &file->segments) {
		if (file_off - segment->file_off < segment->size) {
			*elf_addr = file_off - segment->file_off + segment->elf_addr;
			return true;
		}
	}
	return false;
}

size_t object_read(struct object *object, uint64_t file_off, void *bytes, size_t size)
{
	const struct object_file *file = object_file(object);
	struct stat status;
	struct error err;

	if (!file->path || object_is_kernel(object) || file_off > INT64_MAX)
		return 0;

	int fd = open_regular_file(file->path, &status, &err);

	if (fd < 0)
		return 0;

	ssize_t got = pread(fd, bytes, size, (off_t)file_off);

	close(fd);
	return got > 0 ? got : 0;
}
