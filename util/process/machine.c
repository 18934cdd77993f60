// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/machine.h"

#include "format/base/limits.h"
#include "util/process/feed.h"
#include "util/process/jit_fallback.h"
#include "util/process/mapping.h"

void machine_start(struct machine *machine)
{
	machine->next_jit_time = UINT64_MAX;
	vector_each(entry, &machine->file->build_ids) {
		if (entry->machine == HOST_MACHINE || entry->cpumode <= CPUMODE_USER)
			*vector_slot(&machine->ids, pool_intern_string(&machine->id_paths,
								       entry->path)) = entry->id;
	}
	machine_add_kernel(machine);
}

bool machine_is_overworked(struct machine *machine)
{
	uint64_t input_size = machine->file->record_bytes;

	if (machine->effort <= machine->most_effort)
		return false;
	/* Perf maps are found along the way. */
	vector_each(slot, &machine->catalog->sources)
		input_size += slot->source->listing.input.size;
	machine->most_effort = limit_effort(input_size);
	return machine->effort > machine->most_effort;
}

static void clear_memory(struct machine *machine, struct process *process)
{
	range_map_free(&process->regions);
	range_map_free(&process->jit);
	jit_feeds_leave(machine, process);
	process->forked_from = NULL;
	process->layout = process->space = changes_new_space(&machine->changes);
}

void machine_free(struct machine *machine)
{
	vector_each(feed, &machine->feeds)
		vector_free(&(*feed)->heirs);
	vector_each(process, &machine->processes)
		clear_memory(machine, *process);
	clear_memory(machine, &machine->kernel);
	table_free(&machine->threads);
	table_free(&machine->by_pid);
	vector_free(&machine->processes);
	vector_free(&machine->feeds);
	vector_free(&machine->waiting);
	pool_free(&machine->comms);
	pool_free(&machine->id_paths);
	vector_free(&machine->ids);
	arena_free(&machine->arena);
}

static struct process *new_process(struct machine *machine, int32_t pid)
{
	struct process *process = arena_new(&machine->arena, struct process);

	process->pid = pid;
	process->layout = process->space = changes_new_space(&machine->changes);
	vector_push(&machine->processes, process);
	return process;
}

struct process *machine_process(struct machine *machine, int32_t pid)
{
	struct process_slot *slot = table_get(&machine->by_pid, pid);

	if (!slot->process)
		slot->process = new_process(machine, pid);
	return slot->process;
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

	struct process *child = slot->process = new_process(machine, task->pid);

	child->comm = comm;
	child->has_jit_images = parent->has_jit_images;
	child->regions = range_map_copy(&parent->regions);
	child->jit = range_map_copy(&parent->jit);
	child->forked_from = parent;
	jit_feeds_inherit(child, parent);
	machine->effort +=
		sizeof(struct range_branch) *
		(child->regions.branches.count + child->jit.branches.count + child->feeds.count);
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

struct location machine_locate(struct machine *machine, struct process *process, uint64_t addr)
{
	const struct jit_code *code = range_map_get(&process->jit, addr);

	if (code)
		return (struct location){ .code = code };

	const struct region *region = range_map_get(&process->regions, addr);

	if (process == &machine->kernel)
		return (struct location){ .region = region ?: &machine->kernel_region };
	code = jit_fallback(machine, process, region, addr);
	return code ? (struct location){ .code = code } : (struct location){ .region = region };
}
