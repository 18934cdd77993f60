// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/watcher.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/allocator.h"
#include "cmd/command.h"
#include "format/base/memory.h"
#include "format/io/progress.h"
#include "format/io/temporary.h"
#include "util/system/task/signal_stack.h"

#define TICK_NS 250000000
#define QUIET_TICKS 4
#define ERASE_LINE "\r\033[K"

/* How long a crashed thread waits for the clean-up, which may need a lock that it holds. */
#define CRASH_WAIT_MS 3000

static const int crashes[] = { SIGABRT, SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
static struct sigaction actions_before[NSIG];
static atomic_bool has_crashed, has_bus_error, lacks_stack, has_cleaned_up;
static pid_t own_pid; /* a plugin's child inherits the handlers, but not the temporary files */
static bool expects_exit;

static pthread_t watcher;
static bool is_watching;
static sigset_t watched;
static pthread_mutex_t terminal = PTHREAD_MUTEX_INITIALIZER;
static bool may_draw, has_drawn;
static atomic_bool spare_one_interrupt, ignores_interrupts;
static atomic_bool defers_ending, has_deferred;
static atomic_int deferred_signal;
static void (*_Atomic last_rescue)(void);
static void (*_Atomic signal_taker)(int number, bool is_from_terminal);
static sigset_t mask_before;

void watcher_hide_progress(void)
{
	pthread_mutex_lock(&terminal);
	if (has_drawn)
		fputs(ERASE_LINE, stderr);
	may_draw = has_drawn = false;
	pthread_mutex_unlock(&terminal);
}

void watcher_expect_writer(bool is_reading_pipe)
{
	spare_one_interrupt = is_reading_pipe;
}

void watcher_ignore_interrupts(void)
{
	ignores_interrupts = true;
}

static void draw_progress(void)
{
	struct progress now = progress_peek();

	pthread_mutex_lock(&terminal);
	if (may_draw && (now.activity || has_drawn)) {
		fputs(ERASE_LINE, stderr);
		if (now.activity && now.total)
			fprintf(stderr, "pjit: %s %.0f%%", now.activity,
				100.0 * (double)now.done / (double)now.total);
		else if (now.activity)
			fprintf(stderr, now.done >= MIB ? "pjit: %s %zu MiB" : "pjit: %s",
				now.activity, (size_t)(now.done / MIB));
		has_drawn = now.activity;
	}
	pthread_mutex_unlock(&terminal);
}

void watcher_on_abandon(void (*rescue)(void))
{
	last_rescue = rescue;
}

static void abandon(const char *why)
{
	temporary_lock();

	/* The rescue runs only once, as it may itself run out of memory. */
	void (*rescue)(void) = atomic_exchange(&last_rescue, NULL);

	if (rescue)
		rescue();
	temporary_abandon_all();
	has_cleaned_up = true;
	watcher_hide_progress();
	fprintf(stderr, "pjit: %s\n", why);
}

static _Noreturn void on_memory_exhausted(void)
{
	allocator_release_reserve();
	abandon("out of memory; see LIMITS in pjit(1)");
	_exit(STATUS_FAILED);
}

/* Dying of the signal itself, not with a status, tells a shell to stop its script too. */
static _Noreturn void end_by(int number)
{
	sigset_t one;

	if (lacks_stack)
		on_memory_exhausted();
	if (has_crashed) {
		abandon("stopped by a crash, in a plugin if one is loaded");
		/* The thread that crashed ends the process, so that a core dump shows where. */
		for (;;)
			pause();
	}
	if (has_bus_error) {
		abandon("an input file shrank, or its disk failed, while it was being read");
		_exit(STATUS_FAILED);
	}
	abandon("interrupted");
	/* ncurses has a handler for it. */
	signal(number, SIG_DFL);
	sigemptyset(&one);
	sigaddset(&one, number);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
	raise(number);
	_exit(STATUS_FAILED);
}

const atomic_bool *watcher_defer_ending(void)
{
	defers_ending = true;
	return &has_deferred;
}

void watcher_end_if_deferred(void)
{
	if (has_deferred)
		end_by(deferred_signal);
}

static void take_ending(int number)
{
	if (number == SIGUSR1 || number == SIGQUIT || !defers_ending || has_deferred)
		end_by(number);
	deferred_signal = number;
	has_deferred = true;
}

void watcher_divert(void (*taker)(int number, bool is_from_terminal))
{
	signal_taker = taker;
}

/* Returns whether someone has taken the signal. pjit's own SIGUSR1 tells of a crash. */
static bool divert(const siginfo_t *signal)
{
	void (*taker)(int, bool) = signal_taker;

	if (!taker || signal->si_pid == own_pid)
		return false;
	taker(signal->si_signo, signal->si_code == SI_KERNEL);
	return true;
}

void watcher_restore_signals(void)
{
	sigaction(SIGPIPE, &actions_before[SIGPIPE], NULL);
	sigaction(SIGXFSZ, &actions_before[SIGXFSZ], NULL);
	pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
}

static void *watch(void *has_started)
{
	const struct timespec tick = { 0, TICK_NS };
	siginfo_t signal;

	sem_post(has_started);
	for (unsigned ticks = 1;; ticks++) {
		if (sigtimedwait(&watched, &signal, &tick) < 0) {
			if (ticks >= QUIET_TICKS)
				draw_progress();
		} else if (divert(&signal)) {
			continue;
		} else if (signal.si_signo != SIGINT || signal.si_code != SI_KERNEL ||
			   !(ignores_interrupts || atomic_exchange(&spare_one_interrupt, false))) {
			take_ending(signal.si_signo);
		}
	}
	return NULL;
}

/* A mapped page is gone. The thread that touched it cannot go on, nor safely clean up. */
static void on_bus_error(int number)
{
	(void)number;
	if (!is_watching)
		_exit(STATUS_FAILED);
	has_bus_error = true;
	pthread_kill(watcher, SIGUSR1);
	for (;;)
		pause();
}

static void on_crash(int number, siginfo_t *signal, void *context)
{
	(void)context;
	if (number == SIGSEGV && signal->si_code == SEGV_MAPERR && getpid() == own_pid)
		lacks_stack = allocator_is_unmapped_stack(signal->si_addr);
	if (lacks_stack && !is_watching)
		on_memory_exhausted();
	if (is_watching && getpid() == own_pid) {
		has_crashed = true;
		pthread_kill(watcher, SIGUSR1);
		/* If the stack could not grow, wait for the watcher to exit with a status. */
		for (int i = 0; i < CRASH_WAIT_MS && (lacks_stack || !has_cleaned_up); i++)
			poll(NULL, 0, 1);
	}
	sigaction(number, &actions_before[number], NULL);
	/* The fault recurs when this returns, and a sanitizer's handler then sees its address. */
	if (number != SIGSEGV || actions_before[number].sa_handler == SIG_DFL)
		raise(number);
}

/* With its status 0, a plugin's exit() would pass for a command that has succeeded. */
static void on_exit_call(void)
{
	if (expects_exit || getpid() != own_pid)
		return;
	fflush(stdout);
	abandon("a plugin or a library has called exit()");
	_exit(STATUS_FAILED);
}

void watcher_expect_exit(void)
{
	expects_exit = true;
}

static void catch_crashes(void)
{
	static struct signal_stack stack;
	struct sigaction action = { .sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	own_pid = getpid();
	signal_stack_install(&stack);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		sigaction(crashes[i], &action, &actions_before[crashes[i]]);
	if (atexit(on_exit_call))
		memory_exhausted();
}

void watcher_start(void)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU };
	struct sigaction old;

	memory_set_exhausted_handler(on_memory_exhausted);
	actions_before[SIGPIPE].sa_handler = signal(SIGPIPE, SIG_IGN);
	actions_before[SIGXFSZ].sa_handler = signal(SIGXFSZ, SIG_IGN);
	signal(SIGBUS, on_bus_error);
	catch_crashes();
	sigemptyset(&watched);
	sigaddset(&watched, SIGUSR1);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		/* A signal that is ignored, as under nohup, stays ignored. */
		if (!sigaction(endings[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaddset(&watched, endings[i]);
	}
	may_draw = isatty(STDERR_FILENO);
	pthread_sigmask(SIG_BLOCK, &watched, &mask_before);
	static sem_t has_started;

	sem_init(&has_started, 0, 0);
	is_watching = !pthread_create(&watcher, NULL, watch, &has_started);
	/* A thread that is still starting may hold a lock, which a forked helper would inherit. */
	while (is_watching && sem_wait(&has_started))
		;
	if (is_watching)
		pthread_detach(watcher);
	else
		pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
}
