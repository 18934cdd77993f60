// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record/recorder.h"

#include "cmd/record/proc.h"
#include "format/base/buffer.h"
#include "format/io/path.h"
#include "format/perf/side_band.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* perf gets its ends of the two pipes as these descriptors. */
#define CONTROL_FD 100
#define REPLY_FD 101
#define LINES_QUOTED 4
#define STATUS_NOT_FOUND 127
#define INSTALL_PERF \
	"`sudo apt install linux-perf` installs it on Debian, and linux-tools-generic on Ubuntu"

/* Returns the first lines that perf has printed, as one line. Allocates. */
static char *read_log(const struct recorder *recorder, size_t most_lines)
{
	SCOPED(strings) lines = { 0 };
	SCOPED(buffer) text = { 0 };

	proc_read_list(recorder->log, '\n', &lines);
	vector_each(line, &lines) {
		const char *words = *line + strspn(*line, " \t");

		if (*words && strcmp(words, "Events enabled") != 0 && most_lines && most_lines--)
			buffer_printf(&text, "%s%s", text.size ? " " : "", words);
	}
	return must_strdup(buffer_terminated(&text));
}

/* perf must leave room for the command, and for the finished recording. */
static void add_size_limit(const struct recorder *recorder, struct strings *words)
{
	SCOPED_FREE char *directory = path_directory(recorder->output);
	struct statvfs disk;

	if (!statvfs(directory, &disk) && disk.f_blocks)
		strings_add(words, "--max-size=%" PRIu64 "B",
			    (uint64_t)disk.f_bavail * disk.f_frsize / 3 + 1);
}

static _Noreturn void run_perf(const struct recorder *recorder, char **words, int control,
			       int replies)
{
	int log = open(recorder->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	sigset_t none;

	setsid();
	/* perf must not go on recording if pjit is killed. */
	prctl(PR_SET_PDEATHSIG, SIGINT);
	signal(SIGINT, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(control, CONTROL_FD);
	dup2(replies, REPLY_FD);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	execvp(words[0], words);
	_exit(STATUS_NOT_FOUND);
}

static pid_t fork_perf(const struct recorder *recorder, int control, int replies)
{
	SCOPED(strings) words = { 0 };

	strings_add(&words, "%s", recorder->perf);
	sampling_add_words(&recorder->sampling, &words);
	add_size_limit(recorder, &words);
	strings_add(&words, "--control=fd:%d,%d", CONTROL_FD, REPLY_FD);
	strings_add_list(&words, (const char *[]){ "-o", recorder->output, "-p", NULL });
	if (recorder->follows_pjit)
		strings_add(&words, "%d,%d", recorder->target, getpid());
	else
		strings_add(&words, "%d", recorder->target);

	char **arguments = strings_terminated(&words);
	pid_t child = fork();

	if (!child)
		run_perf(recorder, arguments, control, replies);
	return child;
}

/*
 * Waits for a reply from perf's main loop. Returns false if perf has ended. A repeated "enable"
 * changes nothing, and older perfs have no "ping".
 */
static bool ask_to_enable(const struct recorder *recorder)
{
	static const char request[] = "enable\n";
	char reply[8];

	return write(recorder->control, request, strlen(request)) > 0 &&
	       read(recorder->replies, reply, sizeof(reply)) > 0;
}

/* If this succeeds and `pid` is 0, perf has run and failed. */
static bool try_to_start(struct recorder *recorder, struct error *err)
{
	int control[2], replies[2];

	if (pipe2(control, O_CLOEXEC) || pipe2(replies, O_CLOEXEC))
		return fail_errno(err, recorder->perf, "run");

	pid_t child = fork_perf(recorder, control[0], replies[1]);

	if (child < 0)
		return fail_errno(err, recorder->perf, "run");
	recorder->pid = child;

	close(control[0]);
	close(replies[1]);
	recorder->control = control[1];
	recorder->replies = replies[0];
	/* perf replies only after opening the events, so a reply shows that perf is recording. */
	if (!ask_to_enable(recorder))
		recorder_stop(recorder);
	return true;
}

bool recorder_start(struct recorder *recorder, struct error *err)
{
	while (try_to_start(recorder, err)) {
		if (recorder->pid) {
			recorder->status = 0;
			return true;
		}

		SCOPED_FREE char *message = read_log(recorder, LINES_QUOTED);

		SCOPED_FREE char *all = read_log(recorder, SIZE_MAX);

		if (!*message && WIFEXITED(recorder->status) &&
		    WEXITSTATUS(recorder->status) == STATUS_NOT_FOUND)
			return fail(err, "%s cannot be run; " INSTALL_PERF, recorder->perf);
		/* On Ubuntu, perf is a script that looks for the running kernel's own perf. */
		if (strstr(message, "perf not found for kernel"))
			return fail(
				err,
				"perf is not installed for this kernel; `sudo apt install linux-tools-$(uname -r)` installs it");
		if (!sampling_fall_back(&recorder->sampling, all))
			return fail(err, "%s cannot record: %s", recorder->perf,
				    *message ? message : "it gives no reason");
		unlink(recorder->output);
	}
	return false;
}

static void reap(struct recorder *recorder)
{
	while (waitpid(recorder->pid, &recorder->status, 0) < 0 && errno == EINTR)
		continue;
	recorder->pid = 0;
	close(recorder->control);
	close(recorder->replies);
}

bool recorder_wait(struct recorder *recorder, int milliseconds)
{
	/* perf's end of the pipe closes when it exits, and poll() reports that without being asked.
	 */
	struct pollfd replies = { .fd = recorder->pid ? recorder->replies : -1 };

	if (poll(&replies, 1, milliseconds) > 0)
		reap(recorder);
	return recorder->pid;
}

/* perf empties the kernel's buffers between any two replies. */
static void let_perf_catch_up(const struct recorder *recorder)
{
	if (ask_to_enable(recorder))
		ask_to_enable(recorder);
}

/*
 * With -z, compressed bytes that overflow a record stay in perf's compressor until more data comes,
 * and are lost if perf ends first. So pjit sets its own thread name again, and the kernel gives
 * perf one more small record, a COMM. With -p, perf does not follow pjit, and sees no COMM.
 */
static void flush_compressor(const struct recorder *recorder)
{
	char name[COMM_SIZE];

	let_perf_catch_up(recorder);
	if (!prctl(PR_GET_NAME, name) && !prctl(PR_SET_NAME, name))
		let_perf_catch_up(recorder);
}

void recorder_stop(struct recorder *recorder)
{
	if (!recorder->pid)
		return;
	flush_compressor(recorder);
	kill(-recorder->pid, SIGINT);
	reap(recorder);
}

char *recorder_complaint(const struct recorder *recorder)
{
	SCOPED_FREE char *message = read_log(recorder, LINES_QUOTED);

	SCOPED_FREE char *all = read_log(recorder, SIZE_MAX);
	int status = recorder->status;
	bool has_failed = status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);

	if (strstr(all, "size limit reached"))
		return must_strdup("it had taken a third of the disk's free space");
	return has_failed ? must_strdup(*message ? message : "perf was killed") : NULL;
}
