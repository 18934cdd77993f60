// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/limits.h"
#include "util/process/private.h"

struct machine *machine_new(struct perf_file *file, struct objects *objects,
			    struct jit_catalog *catalog)
{
	struct machine *machine = must_calloc(1, sizeof(*machine));

	machine->file = file;
	machine->objects = objects;
	machine->catalog = catalog;
	machine->kernel_region.object = objects_kernel(objects, &machine->kernel_region.base);
	machine->kernel_region.is_executable = true;
	machine->kernel.elsewhere = &machine->kernel_region;
	machine->kernel.layout = machine->kernel.version = changes_new_version(&machine->changes);
	return machine;
}

void machine_listen(struct machine *machine, jit_listener *listener, void *context)
{
	machine->listener = listener;
	machine->context = context;
}

void machine_hush(struct machine *machine)
{
	machine->is_hushed = true;
}

uint64_t machine_now(const struct machine *machine)
{
	return machine->now;
}

void machine_spend(struct machine *machine, uint64_t effort)
{
	machine->effort += effort;
}

bool machine_is_overworked(struct machine *machine)
{
	uint64_t input_size = machine->file->record_bytes;
	const struct jit_log *log;

	if (machine->effort <= machine->most_effort)
		return false;
	/* Perf maps are found along the way. */
	for (size_t id = 0; (log = jit_catalog_log(machine->catalog, id)); id++)
		input_size += log->listing.input.size;
	machine->most_effort = limit_effort(input_size);
	return machine->effort > machine->most_effort;
}

void machine_renew_map(struct machine *machine, struct space *space, const struct jit_log *dump,
		       struct map_layer *inherited)
{
	struct jit_log *found = dump ? space->map->log : NULL;
	struct map_layer layer = { space->pid, machine->now,	      dump,
				   inherited,  .has_searched = found, .log = found };

	space->map = arena_copy(&machine->arena, &layer, sizeof(layer));
}

static void clear_memory(struct machine *machine, struct process *process)
{
	space_free(&process->space);
	jit_feeds_leave(machine, process);
	machine_renew_map(machine, &process->space, NULL, NULL);
	process->space.layout = process->space.version = changes_new_version(&machine->changes);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	vector_each(feed, &machine->feeds)
		vector_free(&(*feed)->heirs);
	vector_each(process, &machine->processes) {
		space_free(&(*process)->space);
		vector_free(&(*process)->feeds);
	}
	space_free(&machine->kernel);
	table_free(&machine->threads);
	table_free(&machine->by_pid);
	vector_free(&machine->processes);
	vector_free(&machine->feeds);
	vector_free(&machine->waiting);
	pool_free(&machine->comms);
	arena_free(&machine->arena);
	free(machine);
}

/* `parent` may be NULL. */
static struct process *new_process(struct machine *machine, int32_t pid,
				   const struct process *parent)
{
	struct process *process = arena_new(&machine->arena, struct process);

	if (parent)
		process->space = space_copy(&parent->space);
	process->pid = process->space.pid = pid;
	process->number = machine->processes.count;
	process->space.layout = process->space.version = changes_new_version(&machine->changes);
	machine_renew_map(machine, &process->space, NULL, process->space.map);
	vector_push(&machine->processes, process);
	return process;
}

const struct process *machine_process_numbered(const struct machine *machine, size_t number)
{
	return number < machine->processes.count ? machine->processes.items[number] : NULL;
}

struct process *machine_process(struct machine *machine, int32_t pid)
{
	struct process_slot *slot = table_get(&machine->by_pid, pid);

	if (!slot->process)
		slot->process = new_process(machine, pid, NULL);
	return slot->process;
}

const struct thread *machine_find_thread(const struct machine *machine, int32_t tid)
{
	const struct thread_slot *slot = table_find(&machine->threads, tid);

	return slot ? slot->thread : NULL;
}

struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	struct thread *thread = machine->last_thread;

	if (likely(thread && thread->tid == tid && thread->process->pid == pid))
		return thread;

	struct thread_slot *slot = table_get(&machine->threads, tid);

	if (!slot->thread) {
		slot->thread = arena_new(&machine->arena, struct thread);
		slot->thread->tid = tid;
		slot->thread->comm = tid ? NULL : pool_string(&machine->comms, "swapper");
	}
	slot->thread->process = machine_process(machine, pid);
	return machine->last_thread = slot->thread;
}

static bool apply_comm(struct machine *machine, const struct perf_record *record)
{
	struct perf_comm comm;

	if (!perf_comm_parse(record, &comm))
		return false;

	struct thread *thread = machine_thread(machine, comm.pid, comm.tid);

	thread->comm = pool_string(&machine->comms, comm.name);
	if (comm.pid == comm.tid)
		thread->process->comm = thread->comm;
	if (comm.is_exec) {
		clear_memory(machine, thread->process);
		thread->process->has_exited = false;
		thread->process->execs++;
	}
	return true;
}

static void fork_process(struct machine *machine, const struct perf_task *task, const char *comm)
{
	struct process *parent = machine_process(machine, task->parent_pid);
	struct process_slot *slot = table_get(&machine->by_pid, task->pid);

	/* One that perf made up for a running process is followed by that one's own mappings. */
	if (task->is_synthesized)
		return;
	if (slot->process)
		clear_memory(machine, slot->process);

	struct process *child = slot->process = new_process(machine, task->pid, parent);

	child->comm = comm;
	child->has_jit_images = parent->has_jit_images;
	jit_feeds_inherit(child, parent);
	machine->effort += sizeof(struct range_branch) *
			   (child->space.regions.branches.count +
			    child->space.loaded.branches.count + child->feeds.count);
	machine->last_thread = NULL;
}

static bool apply_task(struct machine *machine, const struct perf_record *record)
{
	struct perf_task task;

	if (!perf_task_parse(record, &task))
		return false;
	if (record->type == RECORD_EXIT) {
		/* Its mappings stay: samples can follow, and other threads can live on. */
		if (task.pid == task.tid)
			machine_process(machine, task.pid)->has_exited = true;
		return true;
	}

	const struct thread_slot *parent = table_find(&machine->threads, task.parent_tid);
	const char *comm = parent ? parent->thread->comm : NULL;

	if (task.pid != task.parent_pid && task.pid == task.tid)
		fork_process(machine, &task, comm);
	machine_thread(machine, task.pid, task.tid)->comm = comm;
	return true;
}

bool machine_apply(struct machine *machine, const struct perf_record *record)
{
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return machine_apply_mmap(machine, record);
	case RECORD_KSYMBOL:
		return machine_apply_ksymbol(machine, record);
	case RECORD_COMM:
		return apply_comm(machine, record);
	case RECORD_FORK:
	case RECORD_EXIT:
		return apply_task(machine, record);
	default:
		return true;
	}
}

struct snapshot machine_snapshot(const struct machine *machine, const struct process *process,
				 enum cpumode mode)
{
	return (struct snapshot){
		.space = mode == CPUMODE_KERNEL ? &machine->kernel
			 : mode <= CPUMODE_USER ? &process->space
						: NULL,
		.time = machine->now,
		.file = machine->file,
		.catalog = machine->catalog,
		.changes = &machine->changes,
		.clock = machine->changes.clock,
	};
}
