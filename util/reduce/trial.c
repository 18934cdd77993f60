// SPDX-License-Identifier: GPL-2.0-only
#include "util/reduce/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "format/base/buffer.h"

#define SHELL "/bin/sh"
#define LONGEST_NAP 0.02

/* A plain path goes in as it is, so that it also works inside the command's own quotes. */
static void put_quoted(struct buffer *b, const char *path)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";

	if (!path[strspn(path, plain)]) {
		buffer_text(b, path);
		return;
	}
	buffer_u8(b, '\'');
	for (; *path; path++) {
		if (*path == '\'')
			buffer_text(b, "'\\'");
		buffer_u8(b, *path);
	}
	buffer_u8(b, '\'');
}

static void put_command(struct buffer *b, const struct trial *trial)
{
	const char *rest = trial->command;

	for (const char *mark; (mark = strstr(rest, "{}")); rest = mark + 2) {
		buffer_bytes(b, rest, mark - rest);
		put_quoted(b, trial->path);
	}
	buffer_string(b, rest);
}

/* In a process group of its own, and with none of pjit's signal settings. Returns an errno. */
static int start(const struct trial *trial, pid_t *child)
{
	SCOPED(buffer) command = { 0 };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	put_command(&command, trial);
	sigemptyset(&none);
	sigfillset(&all);
	if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&files) ||
	    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
	    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
	    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, trial->log_path,
					     O_WRONLY | O_CREAT | O_TRUNC, 0600))
		memory_exhausted();
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);

	char *words[] = { "sh", "-c", (char *)command.data, NULL };
	int failure = posix_spawn(child, SHELL, &files, &attributes, words, environ);

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_SECOND;
}

/* Leaves the child unreaped, so that its group's number cannot be reused before the kill. */
static bool watch(struct trial *trial, pid_t child)
{
	double started = now();

	for (;;) {
		siginfo_t end = { 0 };

		if (waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT))
			return false;
		trial->seconds = now() - started;
		trial->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
		if (end.si_pid)
			trial->verdict = trial->status ? VERDICT_FAILED : VERDICT_PASSED;
		else if (atomic_load(trial->stop))
			trial->verdict = VERDICT_STOPPED;
		else
			trial->verdict = VERDICT_TIMED_OUT;
		if (trial->verdict != VERDICT_TIMED_OUT || trial->seconds >= trial->time_limit)
			return true;

		double nap = trial->seconds / 16 + 0.0005;

		usleep((useconds_t)(1e6 * (nap < LONGEST_NAP ? nap : LONGEST_NAP)));
	}
}

bool trial_run(struct trial *trial, struct error *err)
{
	pid_t child;

	signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
	errno = start(trial, &child);
	if (errno)
		return fail_errno(err, SHELL, "run");
	if (!watch(trial, child))
		return fail_errno(err, SHELL, "wait for");
	kill(-child, SIGKILL);
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	return true;
}
