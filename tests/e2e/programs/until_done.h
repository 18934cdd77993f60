// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that loops `while (!done)` runs for 0.3 s of its own CPU time. So it gets as many
 * samples on a fast machine as on a slow or a busy one.
 */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static volatile sig_atomic_t done;

static void on_timer(int number)
{
	done = number;
}

__attribute__((constructor)) static void set_timer(void)
{
	signal(SIGVTALRM, on_timer);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 300000 }, NULL);
}
