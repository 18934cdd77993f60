// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/inject/build_id_adder.h"

#include "util/symbols/elf/binary.h"
#include <errno.h>

static struct build_id_adder *self_of(struct tool *tool)
{
	return container_of(tool, struct build_id_adder, tool);
}

/*
 * An old perf stored no length with an id. If the id's last four bytes are zero they may be
 * padding, so the length is then taken from the binary, if its id matches.
 */
static struct build_id_entry with_size(const struct session *session, struct build_id_entry entry)
{
	SCOPED_FREE char *path =
		must_format("%s%s", session_options_of(session)->search.symfs, entry.path);
	SCOPED(binary) elf = { 0 };
	struct error err;

	entry.has_size_byte |= cursor_u32_at(cursor_over(entry.id.bytes, BUILD_ID_MAX, false),
					     BUILD_ID_MAX - 4) != 0;
	if (!entry.has_size_byte && binary_open(&elf, session_locator(session), path, &err)) {
		struct build_id actual = binary_build_id(&elf);

		entry.has_size_byte = build_id_matches(&entry.id, &actual);
		entry.id = entry.has_size_byte ? actual : entry.id;
	}
	return entry;
}

static bool begin(struct tool *tool, struct error *err)
{
	struct build_id_adder *self = self_of(tool);
	const struct perf_file *file = session_file(tool->session);
	SCOPED(pool) seen = { 0 };
	SCOPED(buffer) key = { 0 };
	VECTOR(const struct build_id_entry *) latest = { 0 };

	(void)err;
	self->record.swap = file->swap;
	vector_each(entry, &file->build_ids) {
		key.size = 0;
		buffer_u32(&key, entry->machine);
		buffer_text(&key, entry->path);
		*vector_slot(&latest, pool_intern(&seen, key.data, key.size)) = entry;
		pool_intern_string(&self->listed, entry->path);
	}
	vector_each(entry, &latest) {
		struct build_id_entry sized = with_size(tool->session, **entry);

		perf_writer_build_id(self->writer, &sized);
	}
	vector_free(&latest);
	return true;
}

static void consider(struct build_id_adder *self, struct object *object)
{
	if (!object || *vector_slot(&self->considered, object_number(object)))
		return;
	self->considered.items[object_number(object)] = true;

	struct build_id id = object_id_to_record(object);
	size_t listed = self->listed.entries.count;

	if (!id.size) {
		object_explain_no_id(object);
	} else if (pool_intern_string(&self->listed, object_path(object)) == listed) {
		self->added++;
		perf_writer_build_id(self->writer,
				     &(struct build_id_entry){
					     .id = id,
					     .path = object_path(object),
					     .machine = HOST_MACHINE,
					     .has_size_byte = true,
					     .cpumode = object_traits(object)->code == CODE_KERNEL
								? CPUMODE_KERNEL
								: CPUMODE_USER });
	}
}

static bool pass_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct build_id_adder *self = self_of(tool);

	while (self->scope != BUILD_IDS_KEEP && hits_object(self->hits, self->hits_seen))
		consider(self, hits_object(self->hits, self->hits_seen++));
	return tool_call(tool->next, sample, sample, err);
}

static bool pass_record(struct tool *tool, const struct perf_record *record, struct error *err)
{
	struct build_id_adder *self = self_of(tool);
	struct perf_mmap map;

	/* A record without an input was made by the JIT injector, which knows its own build ids. */
	if ((self->scope != BUILD_IDS_ALL && !self->in_mmaps) || !record->input ||
	    !perf_record_as_mmap(record, &map))
		return tool_call(tool->next, record, record, err);

	struct object *object = objects_for_mapping(session_objects(tool->session), &map);

	if (self->scope == BUILD_IDS_ALL && map.prot & MMAP_PROT_EXEC)
		consider(self, object);

	struct build_id id = { 0 };

	if (self->in_mmaps && object && record->type == RECORD_MMAP2 && !map.build_id.size)
		id = object_id_to_record(object);
	if (!id.size)
		return tool_call(tool->next, record, record, err);
	self->record.size = 0;
	perf_mmap_copy_with_id(&self->record, record, &id);

	struct perf_record with_id = record_in_buffer(&self->record);

	return tool_call(tool->next, record, &with_id, err);
}

struct tool *build_id_adder_tool(struct build_id_adder *self)
{
	static const struct tool_ops ops = { .begin = begin,
					     .sample = pass_sample,
					     .record = pass_record };

	self->tool.ops = &ops;
	return &self->tool;
}

void build_id_adder_free(struct build_id_adder *self)
{
	pool_free(&self->listed);
	vector_free(&self->considered);
	buffer_free(&self->record);
}
