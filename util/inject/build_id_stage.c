// SPDX-License-Identifier: GPL-2.0-only
#include "util/inject/build_id_stage.h"

#include <errno.h>
#include <unistd.h>

#include "util/object/kallsyms.h"

static struct build_id_stage *stage_of(struct tool *tool)
{
	return container_of(tool, struct build_id_stage, tool);
}

/* An id from before the size byte gets one, unless zeros at its end leave its length open. */
static struct build_id_entry with_size(const struct session *session, struct build_id_entry entry)
{
	SCOPED_FREE char *path = must_format("%s%s", session->options->search.symfs, entry.path);
	SCOPED(binary) elf = { 0 };
	struct error err;

	entry.has_size_byte |= cursor_u32_at(cursor_over(entry.id.bytes, BUILD_ID_MAX, false),
					     BUILD_ID_MAX - 4) != 0;
	if (!entry.has_size_byte && binary_open(&elf, session->objects.locator, path, &err)) {
		struct build_id actual = binary_build_id(&elf);

		entry.has_size_byte = build_id_matches(&entry.id, &actual);
		entry.id = entry.has_size_byte ? actual : entry.id;
	}
	return entry;
}

static bool begin(struct tool *tool, struct error *err)
{
	struct build_id_stage *stage = stage_of(tool);
	const struct perf_file *file = &tool->session->file;
	SCOPED(pool) seen = { 0 };
	SCOPED(buffer) key = { 0 };
	VECTOR(const struct build_id_entry *) latest = { 0 };

	(void)err;
	stage->record.swap = file->swap;
	vector_each(entry, &file->build_ids) {
		key.size = 0;
		buffer_u32(&key, entry->machine);
		buffer_text(&key, entry->path);
		*vector_slot(&latest, pool_intern(&seen, key.data, key.size)) = entry;
		pool_intern_string(&stage->listed, entry->path);
	}
	vector_each(entry, &latest) {
		struct build_id_entry sized = with_size(tool->session, **entry);

		perf_writer_build_id(stage->writer, &sized);
	}
	vector_free(&latest);
	return true;
}

/* Given the vDSO's id, perf looks only in its cache, and no longer uses its own vDSO. */
static bool perf_has_cached(const struct object *vdso)
{
	SCOPED(strings) copies = { 0 };

	if (vdso->file.path)
		paths_add_by_id(&copies, vdso->objects->search->cache, vdso->file.id_text, "/vdso");
	return copies.count && !access(copies.items[0], R_OK);
}

/* Empty if it has none, or if the file here cannot be trusted to be the recorded one. */
static struct build_id id_of(struct object *object)
{
	if (object->recorded_id.size || object->kind == OBJECT_ANONYMOUS ||
	    object->kind == OBJECT_KSYMBOL)
		return object->recorded_id;

	const struct object_file *file = object_file(object);

	if (object->kind == OBJECT_KERNEL && !file->path)
		return kernel_id_if_running(object);
	if (object->kind == OBJECT_VDSO && !perf_has_cached(object))
		return (struct build_id){ 0 };
	return file->is_replaced ? (struct build_id){ 0 } : file->build_id;
}

static void explain_no_id(const struct object *object)
{
	const struct object_file *file = &object->file;
	struct diagnostics *diagnostics = object->objects->diagnostics;

	if (file->is_replaced)
		diagnose(diagnostics, FINDING_OBJECT_REPLACED, whole_file(file->path),
			 "it was replaced after it was mapped, so it gets no build id");
	else if (object->kind == OBJECT_FILE && !file->path && file->failure &&
		 file->failure->system_error != ENOEXEC)
		diagnose_error(diagnostics, FINDING_OBJECT_MISSING, file->failure);
}

static void consider(struct build_id_stage *stage, struct object *object)
{
	if (!object || *vector_slot(&stage->considered, object->id))
		return;
	stage->considered.items[object->id] = true;

	struct build_id id = id_of(object);
	size_t listed = stage->listed.entries.count;

	if (!id.size) {
		explain_no_id(object);
	} else if (pool_intern_string(&stage->listed, object->path) == listed) {
		stage->added++;
		perf_writer_build_id(stage->writer,
				     &(struct build_id_entry){ .id = id,
							       .path = object->path,
							       .machine = HOST_MACHINE,
							       .has_size_byte = true,
							       .cpumode = object_is_kernel(object)
										  ? CPUMODE_KERNEL
										  : CPUMODE_USER });
	}
}

static bool pass_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct build_id_stage *stage = stage_of(tool);

	while (stage->scope != BUILD_IDS_KEEP && stage->hits_seen < stage->hits->objects.count)
		consider(stage, stage->hits->objects.items[stage->hits_seen++]);
	return tool_call(tool->next, sample, sample, err);
}

static bool pass_record(struct tool *tool, const struct perf_record *record, struct error *err)
{
	struct build_id_stage *stage = stage_of(tool);
	struct perf_mmap map;

	/* A record without an input is one of the JIT stage, which knows its own ids. */
	if ((stage->scope != BUILD_IDS_ALL && !stage->in_mmaps) || !record->input ||
	    (record->type != RECORD_MMAP && record->type != RECORD_MMAP2) ||
	    !perf_mmap_parse(record, &map))
		return tool_call(tool->next, record, record, err);

	struct object *object = machine_object(&tool->session->machine, &map);

	if (stage->scope == BUILD_IDS_ALL && map.prot & MMAP_PROT_EXEC)
		consider(stage, object);

	struct build_id id = { 0 };

	if (stage->in_mmaps && object && record->type == RECORD_MMAP2 && !map.build_id.size)
		id = id_of(object);
	if (!id.size)
		return tool_call(tool->next, record, record, err);
	stage->record.size = 0;
	perf_mmap_copy_with_id(&stage->record, record, &id);

	struct perf_record with_id = record_in_buffer(&stage->record);

	return tool_call(tool->next, record, &with_id, err);
}

struct tool *build_id_stage_tool(struct build_id_stage *stage)
{
	static const struct tool_ops ops = { .begin = begin,
					     .sample = pass_sample,
					     .record = pass_record };

	stage->tool.ops = &ops;
	return &stage->tool;
}

void build_id_stage_free(struct build_id_stage *stage)
{
	pool_free(&stage->listed);
	vector_free(&stage->considered);
	buffer_free(&stage->record);
}
