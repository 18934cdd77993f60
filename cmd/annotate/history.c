// SPDX-License-Identifier: GPL-2.0-only
/*
 * JIT and kernel code refers to whatever was in memory while it ran. So the recording is read once
 * more, to name those targets at the right moment, and to see each JIT version come and go.
 */
#include <inttypes.h>

#include "cmd/annotate/annotation.h"
#include "util/symbols/catalog/log.h"
#include "util/symbols/naming/names.h"

/* A version that is in its process's memory. */
struct resident {
	struct version *version;
	uint64_t start;
};

struct load {
	const uint8_t *key; /* its bytes in the dump, which its moves share */
	struct version *version;
};

struct lifetime_tracker {
	struct tool tool;
	struct annotation *a;
	TABLE(struct load) loads;
	VECTOR(struct version *) injected;
	VECTOR(struct resident) residents;
	VECTOR(struct version *) sampled;     /* and not yet named; the earliest last */
	VECTOR(struct version *) just_loaded; /* and never sampled */
};

static void lifetime_tracker_free(struct lifetime_tracker *tracker)
{
	table_free(&tracker->loads);
	vector_free(&tracker->injected);
	vector_free(&tracker->residents);
	vector_free(&tracker->sampled);
	vector_free(&tracker->just_loaded);
}

static const char *name_at(struct annotation *a, const struct snapshot *snapshot, uint64_t addr)
{
	uint32_t frame = frames_resolve(session_frames(a->session), snapshot, addr, false);
	uint32_t location = symbolizer_locate(a->symbolizer, frame, DETAIL_FUNCTION);
	uint32_t offset = code_location(a->code, location)->offset;
	struct source holder = code_holder(a->code, location);
	SCOPED(buffer) name = { 0 };

	if (!holder.name)
		return NULL;
	source_put_name(a->code, &holder, &name);
	if (offset)
		buffer_printf(&name, "+0x%" PRIx32, offset);
	return code_string(a->code, buffer_terminated(&name));
}

static const char *name_of_variable(struct annotation *a, const struct version *version,
				    uint64_t addr)
{
	uint64_t offset = version->symbol.start + (addr - version->addr);
	struct object_symbol variable;

	if (!object_data_symbol(version->key.object, offset, &variable))
		return NULL;

	SCOPED_FREE char *name =
		offset == variable.start
			? must_strdup(variable.name)
			: must_format("%s+0x%" PRIx64, variable.name, offset - variable.start);

	return code_string(a->code, name);
}

static void name_targets(struct annotation *a, struct version *version)
{
	struct machine *machine = session_machine(a->session);
	bool is_jit = version_is_jit(version);
	struct snapshot snapshot = machine_snapshot(machine, machine_process(machine, version->pid),
						    is_jit ? CPUMODE_USER : CPUMODE_KERNEL);
	/* A vmlinux has the addresses that it was linked for. */
	uint64_t shift = is_jit ? 0 : version->run_addr - version->addr;

	vector_each(row, &version->rows) {
		if (row->reference == REFERENCE_TARGET && !row->referent)
			row->referent = name_at(a, &snapshot, row->referred_addr + shift);
		else if (row_has_whole_operand(row) && !row->referent)
			row->referent = name_of_variable(a, version, row->referred_addr);
	}
}

static void name_those_due(struct lifetime_tracker *tracker, uint64_t time)
{
	while (tracker->sampled.count && (*vector_last(&tracker->sampled))->first_time <= time)
		name_targets(tracker->a, tracker->sampled.items[--tracker->sampled.count]);
	while (tracker->just_loaded.count)
		name_targets(tracker->a, tracker->just_loaded.items[--tracker->just_loaded.count]);
}

/* Ends the life of each version of the process in [start, end), other than `spared`. */
static void evict(struct lifetime_tracker *tracker, int32_t pid, uint64_t start, uint64_t end,
		  const struct version *spared)
{
	for (size_t i = tracker->residents.count; i--;) {
		struct resident *resident = &tracker->residents.items[i];
		struct version *version = resident->version;

		if (version == spared || version->pid != pid || resident->start >= end ||
		    resident->start + version->symbol.size <= start)
			continue;
		version->life.until = machine_now(session_machine(tracker->tool.session));
		version->life.is_replaced = end != UINT64_MAX;
		*resident = tracker->residents.items[--tracker->residents.count];
	}
}

static void mark_loaded(struct lifetime_tracker *tracker, struct version *version, int32_t pid,
			uint64_t start)
{
	if (!version->is_sampled && !version->life.from) {
		version->pid = pid;
		vector_push(&tracker->just_loaded, version);
	}
	if (version->pid != pid)
		return;
	vector_each(resident, &tracker->residents) {
		if (resident->version == version) {
			resident->start = start;
			return;
		}
	}
	version->life = (struct lifetime){
		.from = version->life.from ?: machine_now(session_machine(tracker->tool.session))
	};
	vector_push(&tracker->residents, (struct resident){ version, start });
}

static bool see_load(struct tool *tool, const struct jit_mapping *mapping, struct error *err)
{
	struct lifetime_tracker *tracker = container_of(tool, struct lifetime_tracker, tool);
	const struct load *load = table_find(&tracker->loads, mapping->code->bytes);

	(void)err;
	if (mapping->code->listing->is_map || jit_log_of(mapping->code)->lacks_load_times)
		return true;
	evict(tracker, mapping->process->pid, mapping->start, mapping->end,
	      load ? load->version : NULL);
	if (load)
		mark_loaded(tracker, load->version, mapping->process->pid, mapping->code->addr);
	return true;
}

static void see_image(struct lifetime_tracker *tracker, const struct perf_mmap *map)
{
	struct object *object = objects_for_mapping(session_objects(tracker->tool.session), map);
	struct version *mapped = NULL;

	if (!object || !object_traits(object)->is_injected)
		return;
	vector_each(version, &tracker->injected) {
		if ((*version)->key.object == object &&
		    (*version)->symbol.start - map->pgoff < map->size)
			mapped = *version;
	}
	evict(tracker, map->pid, map->start, perf_mmap_end(map), mapped);
	if (mapped)
		mark_loaded(tracker, mapped, map->pid,
			    map->start + (mapped->symbol.start - map->pgoff));
}

static bool see_record(struct tool *tool, const struct perf_record *record, struct error *err)
{
	struct lifetime_tracker *tracker = container_of(tool, struct lifetime_tracker, tool);
	struct perf_mmap map;
	struct perf_task task;
	struct perf_comm comm;

	(void)err;
	if (record->type == RECORD_MMAP2 && tracker->injected.count &&
	    perf_mmap_parse(record, &map))
		see_image(tracker, &map);
	else if (record->type == RECORD_EXIT && perf_task_parse(record, &task) &&
		 task.pid == task.tid)
		evict(tracker, task.pid, 0, UINT64_MAX, NULL);
	else if (record->type == RECORD_COMM && perf_comm_parse(record, &comm) && comm.is_exec)
		evict(tracker, comm.pid, 0, UINT64_MAX, NULL);
	return true;
}

static bool see_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	(void)err;
	name_those_due(container_of(tool, struct lifetime_tracker, tool), sample->fields.time);
	return true;
}

static int latest_first(const void *left, const void *right)
{
	return compare_u64((*(struct version *const *)right)->first_time,
			   (*(struct version *const *)left)->first_time);
}

bool annotation_trace_history(struct annotation *a, struct error *err)
{
	static const struct tool_ops ops = { .sample = see_sample,
					     .record = see_record,
					     .jit_mapping = see_load };
	SCOPED(lifetime_tracker) tracker = { .tool.ops = &ops, .a = a };

	vector_each(version, &a->versions) {
		const struct object_traits *traits = object_traits(version->key.object);
		const struct jit_code *code =
			object_jit_code(version->key.object, version->symbol.start);

		if (code && code->bytes)
			table_get(&tracker.loads, code->bytes)->version = version;
		if (traits->is_injected)
			vector_push(&tracker.injected, version);
		if (traits->code != CODE_NATIVE && version->is_sampled && !version->lack)
			vector_push(&tracker.sampled, version);
	}
	if (!tracker.sampled.count && !tracker.loads.count && !tracker.injected.count)
		return true;
	vector_sort(&tracker.sampled, latest_first);
	if (!session_replay(a->session, &tracker.tool, err))
		return false;
	name_those_due(&tracker, UINT64_MAX);
	return true;
}
