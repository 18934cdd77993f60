// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/inject/jit_injector.h"

static struct jit_injector *self_of(struct tool *tool)
{
	return container_of(tool, struct jit_injector, tool);
}

static bool writes_pipe(const struct jit_injector *self)
{
	return output_is_stream(self->writer->out);
}

static bool complete_set(struct jit_injector *self, struct image_set *set, struct error *err)
{
	if (set->is_complete)
		return true;
	if (!image_set_wait(set, err))
		return false;
	set->is_complete = true;
	vector_each(planned, &set->plan.images) {
		perf_writer_build_id(self->writer,
				     &(struct build_id_entry){ .id = planned->image.build_id,
							       .path = planned->path,
							       .machine = HOST_MACHINE,
							       .cpumode = CPUMODE_USER,
							       .has_size_byte = true });
	}
	return true;
}

/* The reader of a pipe opens an image as soon as it hears of it. */
static struct image_set *set_for(struct jit_injector *self, const struct jit_code *code,
				 struct error *err)
{
	struct image_set *set = images_of(&self->images, jit_log_of(code), err);

	if (!set || set->is_complete || (!writes_pipe(self) && !self->ids_in_mmaps))
		return set;
	if (!complete_set(self, set, err) ||
	    (writes_pipe(self) && !image_directory_publish(&self->images.directory, err)))
		return NULL;
	return set;
}

static bool emit_mapping(struct jit_injector *self, const struct perf_mmap *map, struct error *err)
{
	struct session *session = self->tool.session;

	self->record.size = 0;
	perf_mmap_write(&self->record, map, session_file(session)->events.items[0],
			machine_now(session_machine(session)));

	struct perf_record record = record_in_buffer(&self->record);

	return tool_call(self->tool.next, record, &record, err);
}

static bool emit(struct jit_injector *self, const struct process *process,
		 const struct planned_image *planned, struct perf_mmap map, struct error *err)
{
	map.pid = map.tid = process->pid;
	map.cpumode = CPUMODE_USER;
	map.prot |= MMAP_PROT_READ;
	map.flags = MMAP_FLAG_PRIVATE;
	map.path = planned->path;
	if (self->ids_in_mmaps)
		map.build_id = planned->image.build_id;
	return emit_mapping(self, &map, err);
}

static bool emit_tables(struct jit_injector *self, const struct process *process,
			const struct planned_image *planned, struct error *err)
{
	struct perf_mmap map = { .start = planned->base + planned->image.tables_addr,
				 .size = planned->tables_size,
				 .pgoff = jit_image_tables_offset(&planned->image) };

	return emit(self, process, planned, map, err);
}

static bool announce(struct tool *tool, const struct jit_mapping *mapping, struct error *err)
{
	struct jit_injector *self = self_of(tool);
	const struct jit_code *code = mapping->code;
	struct image_set *set = set_for(self, code, err);

	if (!set)
		return false;

	struct code_slot slot = set->plan.slots[code - code->listing->codes.items];
	const struct planned_image *planned = &set->plan.images.items[slot.image];
	struct tables_key key = { mapping->process, planned };
	struct perf_mmap map = { .start = mapping->start,
				 .size = mapping->end - mapping->start,
				 .pgoff = slot.elf_addr + (mapping->start - code->addr),
				 .prot = MMAP_PROT_EXEC };

	self->mapping_count++;
	if (!emit(self, mapping->process, planned, map, err))
		return false;
	if (!planned->tables_size || table_find(&self->announced, key))
		return true;
	table_get(&self->announced, key);
	return emit_tables(self, mapping->process, planned, err);
}

/* In perf a mapping replaces all that it covers. */
static bool restore_covered(struct jit_injector *self, struct process *process,
			    const struct perf_mmap *map, struct error *err)
{
	uint64_t end = perf_mmap_end(map);

	range_map_each(range, &process->space.loaded, map->start, end) {
		struct jit_mapping again = { process, range->value, range->start, range->end };

		machine_add_effort(session_machine(self->tool.session), MAPPING_EFFORT);
		if (!announce(&self->tool, &again, err))
			return false;
	}
	range_map_each(range, &self->images.tables, map->start, end) {
		const struct planned_image *planned = range->value;
		uint64_t code_end = planned->base + jit_image_tables_offset(&planned->image);

		if (range_map_overlaps(&process->space.loaded, planned->base, code_end) &&
		    !emit_tables(self, process, planned, err))
			return false;
	}
	return true;
}

static bool emit_part(struct jit_injector *self, struct process *process, struct perf_mmap map,
		      uint64_t start, uint64_t end, struct error *err)
{
	map.pgoff += start - map.start;
	map.start = start;
	map.size = end - start;
	return start >= end ||
	       (emit_mapping(self, &map, err) && restore_covered(self, process, &map, err));
}

/*
 * A runtime may announce its memory for each change of protection, too often to restore all the
 * code in it each time. What lies on either side of that code is kept.
 */
static bool emit_around_code(struct jit_injector *self, struct process *process,
			     const struct perf_mmap *map, struct error *err)
{
	uint64_t end = perf_mmap_end(map);
	uint64_t code_start = range_map_from(&process->space.loaded, map->start)->start;
	uint64_t code_end = range_map_up_to(&process->space.loaded, end - 1)->end;

	return emit_part(self, process, *map, map->start, code_start, err) &&
	       emit_part(self, process, *map, code_end, end, err);
}

/*
 * If `map` only moves a program's text to other pages, returns the region of that text; else NULL.
 */
static const struct region *moved_text(const struct process *process, const struct perf_mmap *map)
{
	const struct range *range = range_map_from(&process->space.regions, map->start);

	if (!range || range->start > map->start || range->end < perf_mmap_end(map) || !map->size)
		return NULL;

	const struct region *region = range->value;

	return object_traits(region->object)->is_program_file &&
			       strcmp(object_path(region->object), map->path) != 0
		       ? region
		       : NULL;
}

/* perf would take moved text for generated code, so it gets a mapping of the program's file. */
static bool emit_as_file(struct jit_injector *self, struct process *process,
			 const struct perf_mmap *map, const struct region *text, struct error *err)
{
	struct perf_mmap file = *object_mapping(text->object);

	file.pid = map->pid;
	file.tid = map->tid;
	file.path = object_path(text->object);
	file.start = map->start;
	file.pgoff = map->start - text->base;
	return emit_part(self, process, file, map->start, perf_mmap_end(map), err);
}

static bool pass_record(struct tool *tool, const struct perf_record *record, struct error *err)
{
	struct session *session = tool->session;
	struct perf_mmap map;

	if (!perf_record_as_mmap(record, &map) || map.cpumode == CPUMODE_KERNEL ||
	    map.cpumode > CPUMODE_USER)
		return tool_call(tool->next, record, record, err);

	struct process *process = machine_process(session_machine(session), map.pid);

	/*
	 * Without its marker, a dump is not injected a second time, by pjit or by perf. A marker
	 * that lost its claim to a dump goes too, or it would win once its rival is gone.
	 */
	if (jit_catalog_has_resolved(session_catalog(session), record))
		return true;

	const struct region *text = moved_text(process, &map);

	if (text)
		return emit_as_file(self_of(tool), process, &map, text, err);
	if (map.size && is_anonymous_path(map.path) &&
	    range_map_overlaps(&process->space.loaded, map.start, perf_mmap_end(&map)))
		return emit_around_code(self_of(tool), process, &map, err);
	return tool_call(tool->next, record, record, err) &&
	       restore_covered(self_of(tool), process, &map, err);
}

static bool begin(struct tool *tool, struct error *err)
{
	struct jit_injector *self = self_of(tool);

	(void)err;
	self->record.swap = session_file(tool->session)->swap;
	images_start(&self->images);
	return true;
}

static bool finish(struct tool *tool, struct error *err)
{
	struct jit_injector *self = self_of(tool);

	vector_each(set, &self->images.by_log) {
		if (*set && !complete_set(self, *set, err))
			return false;
	}
	return true;
}

struct tool *jit_injector_tool(struct jit_injector *self)
{
	static const struct tool_ops ops = {
		.begin = begin, .record = pass_record, .jit_mapping = announce, .finish = finish
	};

	self->tool.ops = &ops;
	return &self->tool;
}

void jit_injector_free(struct jit_injector *self)
{
	images_free(&self->images);
	table_free(&self->announced);
	buffer_free(&self->record);
}
