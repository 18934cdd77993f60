// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/inject/hits.h"

#include "cmd/inject/settled.h"
#include "format/perf/callchain.h"

#define KERNEL_PAGE_SIZE 0x1000

/* The borrowed code (see struct occupant) that the next tools have been given a mapping for, since
 * the process last called exec. */
struct announced {
	uint32_t execs;
	struct range_map code;
};

struct hits {
	struct tool tool;
	VECTOR(struct object *) objects;
	VECTOR(bool) is_listed;		    /* by object */
	VECTOR(struct announced) announced; /* by process */
	struct settled *settled;
	const struct process *process; /* of the current sample */
	bool has_failed;
	struct error *err;
};

static void list_object(struct hits *hits, struct object *object)
{
	bool *is_listed = vector_slot(&hits->is_listed, object_number(object));

	if (!*is_listed)
		vector_push(&hits->objects, object);
	*is_listed = true;
}

static struct range_map *announced_in(struct hits *hits, const struct process *process)
{
	struct announced *announced = vector_slot(&hits->announced, process->number);

	if (announced->execs != process->execs)
		range_map_free(&announced->code);
	announced->execs = process->execs;
	return &announced->code;
}

static void announce(struct hits *hits, const struct snapshot *snapshot,
		     const struct jit_code *code, uint64_t addr)
{
	struct range_map *announced = announced_in(hits, hits->process);

	if (hits->has_failed || range_map_get(announced, addr) == code)
		return;

	struct range span = snapshot_borrowed_range(snapshot, code, addr);
	struct jit_mapping mapping = { hits->process, code, span.start, span.end };

	range_map_set(announced, span.start, span.end, code);
	machine_add_effort(session_machine(hits->tool.session), MAPPING_EFFORT);
	hits->has_failed = !tool_call(hits->tool.next, jit_mapping, &mapping, hits->err);
}

/* Notes the object or the borrowed code at an address, and marks it as settled so that later
 * samples skip it. False if its name is in doubt, or if no code is there. */
static bool settle(struct hits *hits, const struct snapshot *snapshot, uint64_t addr)
{
	const struct space *space = snapshot->space;
	struct occupant found = snapshot_find(snapshot, addr);
	const struct region *region = found.region;

	if (found.is_borrowed)
		announce(hits, snapshot, found.code, addr);
	if (region && region->is_executable)
		list_object(hits, region->object);
	if (found.code
		    ? jit_code_is_uncertain(found.code)
		    : !region || !region->is_executable || object_may_hold_jit_code(region->object))
		return false;
	/* The address stays unsettled, as a later load from a dump could replace the code. */
	if (found.is_borrowed && space->dumps.count)
		return true;

	/* A module may lie on the kernel's next page. */
	struct range page = { addr - addr % KERNEL_PAGE_SIZE, addr | (KERNEL_PAGE_SIZE - 1), NULL };
	const struct range_map *ranges = region		     ? &space->regions
					 : found.is_borrowed ? announced_in(hits, hits->process)
							     : &space->loaded;

	if (!hits->has_failed)
		settled_mark(hits->settled, space->layout, addr,
			     region && region == space->elsewhere ? &page
								  : range_map_up_to(ranges, addr));
	return true;
}

static bool visit(struct hits *hits, const struct snapshot *snapshot, uint64_t addr)
{
	return snapshot->space && (settled_has(hits->settled, snapshot->space->layout, addr) ||
				   settle(hits, snapshot, addr));
}

static struct snapshot snapshot_in(const struct hits *hits, enum cpumode mode)
{
	return machine_snapshot(session_machine(hits->tool.session), hits->process, mode);
}

/* False if the sample needs its whole stack worked out. */
static bool visit_recorded_chain(struct hits *hits, const struct perf_sample *sample)
{
	struct callchain chain = callchain_of(session_file(hits->tool.session), sample);
	struct snapshot snapshot = snapshot_in(hits, sample->cpumode);

	if (sample->regs_user.abi || !visit(hits, &snapshot, sample->ip))
		return false;
	while (callchain_next_part(&chain)) {
		uint64_t addr;

		snapshot = snapshot_in(hits, chain.mode);
		for (bool is_return = chain.begins_with_return; callchain_next(&chain.rest, &addr);
		     is_return = true) {
			if (!visit(hits, &snapshot, lookup_addr(addr, is_return)))
				return false;
			if (!chain.rest.swap)
				cursor_skip(&chain.rest,
					    settled_callers(hits->settled, snapshot.space->layout,
							    chain.rest.data, chain.rest.left));
		}
	}
	return true;
}

static void visit_stack(struct hits *hits, struct sample *sample)
{
	struct raw_stack stack = session_stack(hits->tool.session, sample);
	const struct frames *frames = session_frames(hits->tool.session);
	struct snapshot user = snapshot_in(hits, CPUMODE_USER);

	for (size_t i = 0; i < stack.count; i++) {
		const struct frame *frame = frame_at(frames, stack.frames[i]);

		if (frame->object && object_jit_code(frame->object, frame->offset))
			visit(hits, &user, lookup_addr(frame->addr, frame->is_return));
		else if (frame->object)
			list_object(hits, frame->object);
	}
}

/* A precise sample's stack may lack the frames of its chain, which perf will still show. */
static void visit_whole_chain(struct hits *hits, const struct perf_sample *sample)
{
	struct callchain chain = callchain_of(session_file(hits->tool.session), sample);

	while (callchain_next_part(&chain)) {
		struct snapshot snapshot = snapshot_in(hits, chain.mode);
		uint64_t addr;

		for (bool is_return = chain.begins_with_return; callchain_next(&chain.rest, &addr);
		     is_return = true)
			visit(hits, &snapshot, lookup_addr(addr, is_return));
	}
}

static void visit_branches(struct hits *hits, struct cursor branches)
{
	while (branches.left) {
		struct cursor entry = cursor_take(&branches, BRANCH_ENTRY_SIZE);

		for (int end = 0; end < 2; end++) {
			uint64_t addr = cursor_u64(&entry);
			struct snapshot snapshot = snapshot_in(hits, mode_of_addr(addr));

			visit(hits, &snapshot, addr);
		}
	}
}

static bool visit_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct hits *hits = container_of(tool, struct hits, tool);

	hits->process = sample->thread->process;
	hits->err = err;
	if (!visit_recorded_chain(hits, &sample->fields)) {
		visit_stack(hits, sample);
		if (sample->fields.has_exact_ip || perf_event_is_precise(sample->event) ||
		    perf_event_has_lbr_stacks(sample->event))
			visit_whole_chain(hits, &sample->fields);
	}
	visit_branches(hits, sample->fields.branches);
	return !hits->has_failed && tool_call(tool->next, sample, sample, err);
}

/* In perf a mapping replaces all that it covers, so borrowed code there must be announced again. */
static void forget(struct hits *hits, const struct process *process, uint64_t start, uint64_t end)
{
	struct range_map *announced = announced_in(hits, process);

	if (start < end && announced->branches.count)
		range_map_set(announced, start, end, NULL);
}

static bool pass_mapping(struct tool *tool, const struct jit_mapping *mapping, struct error *err)
{
	forget(container_of(tool, struct hits, tool), mapping->process, mapping->start,
	       mapping->end);
	return tool_call(tool->next, jit_mapping, mapping, err);
}

static bool pass_record(struct tool *tool, const struct perf_record *record, struct error *err)
{
	struct perf_mmap map;

	if (perf_record_as_mmap(record, &map) && map.cpumode != CPUMODE_KERNEL)
		forget(container_of(tool, struct hits, tool),
		       machine_process(session_machine(tool->session), map.pid), map.start,
		       perf_mmap_end(&map));
	return tool_call(tool->next, record, record, err);
}

struct hits *hits_new(void)
{
	static const struct tool_ops ops = { .sample = visit_sample,
					     .record = pass_record,
					     .jit_mapping = pass_mapping };
	struct hits *hits = must_calloc(1, sizeof(*hits));

	hits->settled = settled_new();
	hits->tool.ops = &ops;
	return hits;
}

struct tool *hits_tool(struct hits *hits)
{
	return &hits->tool;
}

struct object *hits_object(const struct hits *hits, size_t index)
{
	return index < hits->objects.count ? hits->objects.items[index] : NULL;
}

void hits_free(struct hits *hits)
{
	vector_each(announced, &hits->announced)
		range_map_free(&announced->code);
	vector_free(&hits->announced);
	vector_free(&hits->objects);
	vector_free(&hits->is_listed);
	free(hits->settled);
	free(hits);
}
