// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/catalog/lives.h"

#include "format/io/path.h"

static struct life *find_life(const struct pid_lives *pid, uint64_t time)
{
	return &pid->lives.items[vector_count_up_to(&pid->lives, start, time) - 1];
}

static struct pid_lives *lives_of(struct lives *lives, int32_t key)
{
	struct pid_lives *pid = table_get(&lives->pids, key);

	if (!pid->lives.count)
		vector_push(&pid->lives, (struct life){ 0 });
	return pid;
}

static int compare_births(const void *left, const void *right)
{
	const struct perf_birth *a = left, *b = right;

	return compare_u64(a->time, b->time) ?: compare_u64(a->is_exec, b->is_exec);
}

static bool is_jit_memory(const struct perf_mmap *map)
{
	return map->cpumode != CPUMODE_KERNEL && map->prot & MMAP_PROT_EXEC &&
	       (starts_with(map->path, "//") || starts_with(map->path, "[anon") ||
		starts_with(map->path, "/dev/zero") || ends_with(map->path, DELETED_MARK));
}

/* A child that only goes on to exec writes no file. */
static void count_writers(struct pid_lives *pid)
{
	vector_each(life, &pid->lives) {
		bool only_execs =
			life->is_fork && life != vector_last(&pid->lives) && !life[1].is_fork;

		life->is_writer = life->has_jit_memory && !only_execs;
		if (life->is_writer) {
			pid->writers++;
			pid->last_writer = life->start;
		}
	}
}

void lives_read(struct lives *lives, const struct perf_file *file)
{
	VECTOR(struct perf_birth) births = { 0 };

	vector_each(birth, &file->births)
		vector_push(&births, *birth);
	vector_sort(&births, compare_births);
	vector_each(birth, &births) {
		struct pid_lives *pid = lives_of(lives, birth->pid);

		vector_push(&pid->lives, (struct life){ birth->time, .is_fork = !birth->is_exec });
	}
	vector_each(timed, &file->mmaps) {
		if (is_jit_memory(&timed->map))
			find_life(lives_of(lives, timed->map.pid), timed->time)->has_jit_memory =
				true;
	}
	vector_each(birth, &births) {
		const struct pid_lives *parent =
			birth->is_exec ? NULL : table_find(&lives->pids, birth->parent_pid);

		if (parent && find_life(parent, birth->time)->has_jit_memory)
			find_life(lives_of(lives, birth->pid), birth->time)->has_jit_memory = true;
	}
	vector_each(pid, &lives->pids)
		count_writers(pid);
	vector_free(&births);
}

void lives_free(struct lives *lives)
{
	vector_each(pid, &lives->pids)
		vector_free(&pid->lives);
	table_free(&lives->pids);
}

uint64_t life_at(const struct lives *lives, int32_t pid, uint64_t time)
{
	const struct pid_lives *known = table_find(&lives->pids, pid);

	return known ? find_life(known, time)->start : 0;
}

enum authorship life_authorship(const struct lives *lives, int32_t pid, uint64_t start)
{
	const struct pid_lives *known = table_find(&lives->pids, pid);

	if (!known || !known->writers)
		return AUTHOR_SOLE;
	if (start < known->last_writer)
		return find_life(known, start)->is_writer ? AUTHOR_OVERWRITTEN : AUTHOR_OTHER;
	return known->writers > 1 || start > known->last_writer ? AUTHOR_LAST : AUTHOR_SOLE;
}
