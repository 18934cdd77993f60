// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record/running.h"

#include "cmd/record/proc.h"
#include "format/base/escape.h"
#include "format/io/path.h"
#include "format/jit/dump.h"
#include "util/system/task/trial.h"

#include <sys/stat.h>
#include <unistd.h>

#define REQUEST_SECONDS 30

/* This path also leads into a container. Allocates. */
static char *map_path(pid_t pid)
{
	return must_format("/proc/%d/root/tmp/perf-%ld.map", pid,
			   proc_status_number(pid, "NSpid:") ?: pid);
}

struct running_runtime running_runtime_of(pid_t pid)
{
	SCOPED_FREE char *map = map_path(pid);
	struct running_runtime runtime = { .has_map = !access(map, F_OK) };
	SCOPED(strings) mappings = { 0 };

	proc_read_list_of(pid, "maps", '\n', &mappings);
	vector_each(line, &mappings) {
		SCOPED_FREE char *path = path_without_deleted_mark(strchr(*line, '/') ?: "");

		runtime.recipe = runtime.recipe ?: recipe_for_object(path);
		runtime.has_dump |= jit_is_dump_path(path);
	}
	return runtime;
}

void buffer_restart_line(struct buffer *b, pid_t pid, const struct recipe *recipe,
			 const char *helpers)
{
	SCOPED(strings) environment = { 0 }, changes = { 0 }, words = { 0 };

	proc_read_list_of(pid, "environ", '\0', &environment);
	proc_read_list_of(pid, "cmdline", '\0', &words);
	/* A process in a container cannot see pjit's files. */
	SCOPED_FREE char *seen_inside = must_format("/proc/%d/root%s", pid, helpers ?: "");

	helpers = helpers && path_is_same_file(helpers, seen_inside) ? helpers : NULL;
	recipe_apply(recipe, &(struct recipe_values){ "/tmp", helpers, pid },
		     strings_terminated(&environment), &changes);
	buffer_assignments(b, &changes, " ");
	buffer_shell_words(b, &words);
}

/* Returns the tool that lies beside the process's program, if that is the user's own. Allocates. */
static char *tool_beside(pid_t pid, const char *name)
{
	SCOPED_FREE char *link = must_format("/proc/%d/exe", pid);
	SCOPED_FREE char *program = realpath(link, NULL);
	struct stat of_link;

	if (!program || lstat(link, &of_link) || of_link.st_uid != geteuid() ||
	    !path_is_same_file(link, program))
		return NULL;

	SCOPED_FREE char *directory = path_directory(program);
	SCOPED_FREE char *tool = path_join(directory, name);

	return access(tool, X_OK) ? NULL : must_strdup(tool);
}

bool running_request_map(pid_t pid, const struct recipe *recipe, struct strings *litter,
			 struct error *err)
{
	const char *const *request = recipe->map_request;
	SCOPED(strings) words = { 0 };
	SCOPED(buffer) line = { 0 };

	vector_push(&words, tool_beside(pid, *request) ?: must_strdup(*request));
	while (*++request)
		vector_push(&words,
			    recipe_fill_in(*request, &(struct recipe_values){ .pid = pid }));
	vector_push(litter, map_path(pid));
	buffer_shell_words(&line, &words);

	struct trial trial = { .words = (const char *const *)strings_terminated(&words),
			       .time_limit = REQUEST_SECONDS };

	return (trial_run(&trial, err) && trial.verdict == VERDICT_PASSED &&
		!access(*vector_last(litter), F_OK)) ||
	       fail(err, "`%s` wrote no map, so %s's code has no names", buffer_terminated(&line),
		    recipe->runtime);
}
