// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/limits.h"
#include "util/replay/process/private.h"

/* A task is still sampled after its EXIT record, while the kernel takes it apart. */
#define LONGEST_DYING NS_PER_SECOND

struct machine *machine_new(struct perf_file *file, struct objects *objects,
			    struct jit_catalog *catalog)
{
	struct machine *machine = must_calloc(1, sizeof(*machine));

	machine->file = file;
	machine->objects = objects;
	machine->catalog = catalog;
	machine->kernel_region.object = objects_kernel(objects, &machine->kernel_region.base);
	machine->kernel_region.is_executable = true;
	/*
	 * The summed samples of --off-cpu come last, with stacks of processes that may have exited
	 * long before.
	 */
	vector_each(event, &file->events)
		machine->keeps_the_dead |= perf_event_is_off_cpu(*event);
	machine->kernel.elsewhere = &machine->kernel_region;
	machine->kernel.layout = machine->kernel.version = changes_new_version(&machine->changes);
	return machine;
}

void machine_listen(struct machine *machine, jit_listener *listener, void *context)
{
	machine->listener = listener;
	machine->context = context;
}

void machine_mute_findings(struct machine *machine)
{
	machine->mutes_findings = true;
}

uint64_t machine_now(const struct machine *machine)
{
	return machine->now;
}

void machine_add_effort(struct machine *machine, uint64_t effort)
{
	machine->effort += effort;
}

bool machine_is_over_limit(struct machine *machine)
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

void machine_reset_perf_map(struct machine *machine, struct space *space,
			    const struct jit_log *dump, struct perf_map_layer *inherited)
{
	struct perf_map_layer layer = { { space->pid, machine->now, .dump = dump }, inherited };

	space->map = arena_copy(&machine->arena, &layer, sizeof(layer));
}

static void clear_memory(struct machine *machine, struct process *process)
{
	space_free(&process->space);
	jit_feeds_leave(machine, process);
	machine_reset_perf_map(machine, &process->space, NULL, NULL);
	process->space.layout = process->space.version = changes_new_version(&machine->changes);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	vector_each(feed, &machine->feeds) {
		vector_free(&(*feed)->heirs);
		range_map_free(&(*feed)->shared);
	}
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
	vector_free(&machine->deaths);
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
	machine_reset_perf_map(machine, &process->space, NULL, process->space.map);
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

static void set_alive(struct thread *thread, bool is_alive)
{
	if (thread->is_alive != is_alive)
		thread->process->live_threads += is_alive ? 1 : -1;
	thread->is_alive = is_alive;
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

	struct process *process = machine_process(machine, pid);

	if (slot->thread->process != process) {
		set_alive(slot->thread, false);
		slot->thread->process = process;
		set_alive(slot->thread, true);
	}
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
		set_alive(thread, true);
	}
	return true;
}

static void fork_process(struct machine *machine, const struct perf_task *task, const char *comm)
{
	struct process *parent = machine_process(machine, task->parent_pid);
	struct process_slot *slot = table_get(&machine->by_pid, task->pid);

	/*
	 * perf synthesizes a FORK for a process that was already running. That process's own
	 * mappings follow, so it inherits none.
	 */
	if (task->is_synthesized)
		return;
	if (slot->process)
		clear_memory(machine, slot->process);

	struct process *child = slot->process = new_process(machine, task->pid, parent);

	child->comm = comm;
	child->has_jit_images = parent->has_jit_images;
	jit_feeds_inherit(machine, child, parent);
	machine->effort += sizeof(struct dump_layer) * child->feeds.count;
	machine->last_thread = NULL;
}

static bool is_dead(const struct process *process)
{
	return process->has_exited && !process->live_threads;
}

static void end_thread(struct machine *machine, struct thread *thread)
{
	struct process *process = thread->process;

	set_alive(thread, false);
	process->has_exited |= thread->tid == process->pid;
	if (is_dead(process) && !machine->keeps_the_dead)
		vector_push(&machine->deaths, (struct death){ process, machine->now });
}

void machine_free_exited(struct machine *machine, uint64_t time)
{
	for (; machine->buried < machine->deaths.count; machine->buried++) {
		const struct death *death = &machine->deaths.items[machine->buried];
		struct process *process = death->process;

		if (time <= saturating_add(death->time, LONGEST_DYING))
			break;
		if (!is_dead(process))
			continue;
		space_free(&process->space);
		jit_feeds_leave(machine, process);
		process->space.layout = process->space.version =
			changes_new_version(&machine->changes);
	}
}

static bool apply_task(struct machine *machine, const struct perf_record *record)
{
	struct perf_task task;

	if (!perf_task_parse(record, &task))
		return false;
	if (record->type == RECORD_EXIT) {
		end_thread(machine, machine_thread(machine, task.pid, task.tid));
		return true;
	}

	const struct thread_slot *parent = table_find(&machine->threads, task.parent_tid);
	const char *comm = parent ? parent->thread->comm : NULL;

	if (task.pid != task.parent_pid && task.pid == task.tid)
		fork_process(machine, &task, comm);

	struct thread *thread = machine_thread(machine, task.pid, task.tid);

	thread->comm = comm;
	set_alive(thread, true);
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

struct task_snapshot machine_task_snapshot(struct machine *machine, const struct process *process)
{
	return (struct task_snapshot){ machine_snapshot(machine, process, CPUMODE_USER),
				       machine_snapshot(machine, process, CPUMODE_KERNEL),
				       process->number, process->execs };
}

struct snapshot machine_snapshot(struct machine *machine, const struct process *process,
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
	};
}
