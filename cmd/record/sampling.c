// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record/sampling.h"

#include "cmd/record/proc.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USUAL_RATE 999
#define LOWEST_RATE 99
/* perf's own default. Only the limit on locked memory makes a buffer smaller. */
#define USUAL_BUFFER (MIB / 2)
#define LARGEST_BUFFER (8 * MIB)
#define SMALLEST_BUFFER (MIB / 16)
#define ALL_BUFFERS (64 * MIB)
/* This holds 60 ms of stack copies at the usual rate, for when perf must wait. */
#define BUFFER_FOR_USUAL_RATE (2 * MIB)
#define PARANOID_CURE "`sudo sysctl kernel.perf_event_paranoid=%d`"

#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
/* Node's event loop alone takes most of 16 KiB. What lies beyond is joined from other samples. */
#define CALL_GRAPH "dwarf,32768"
#define LARGEST_CALL_GRAPH "dwarf,65528"
#else
#define CALL_GRAPH "fp"
#define LARGEST_CALL_GRAPH "fp"
#endif

/* Returns 0, or the errno with which the kernel refuses a clock event for `pid`. */
static int try_event(pid_t pid, bool with_kernel)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.disabled = 1,
					.exclude_kernel = !with_kernel,
					.exclude_hv = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static bool explain_refusal(int cause, struct error *err)
{
	long paranoid = proc_kernel_setting("perf_event_paranoid", 2);

	/* The kernel's own checks give EACCES, and a seccomp filter gives EPERM or ENOSYS. */
	if (cause != EACCES && proc_status_number(getpid(), "Seccomp:"))
		return fail(
			err,
			"this container's seccomp filter forbids perf_event_open; start it with `docker run --cap-add PERFMON`, or record from the host with `pjit record -p PID`");
	if (cause == EACCES && paranoid > 2)
		return fail(
			err,
			"kernel.perf_event_paranoid is %ld, so only root may record; " PARANOID_CURE
			" allows it",
			paranoid, 2);
	if (cause == EACCES || cause == EPERM)
		return fail(err,
			    "a security policy forbids perf_event_open; try `sudo pjit record`");
	return fail(
		err,
		"this kernel has no perf events (%s); record on one that does, and not in gVisor or WSL 1",
		strerror(cause));
}

bool machine_limits_read(struct machine_limits *limits, pid_t pid, bool with_waits,
			 struct error *err)
{
	struct rlimit locked = { 0 };
	int cause = try_event(0, false);

	if (cause)
		return explain_refusal(cause, err);
	cause = try_event(pid, false);
	if (cause == ESRCH && !kill(pid, 0))
		return fail(
			err,
			"process %d or its main thread has ended, and perf then finds none of its code; start it with `pjit record -- COMMAND`",
			pid);
	if (cause == ESRCH)
		return fail(err, "there is no process %d", pid);
	if (cause)
		return fail(err, "process %d is not yours to record; try `sudo pjit record -p %d`",
			    pid, pid);
	getrlimit(RLIMIT_MEMLOCK, &locked);
	limits->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	limits->lockable =
		geteuid() ? saturating_add(locked.rlim_cur,
					   limits->cpus * 1024 *
						   proc_kernel_setting("perf_event_mlock_kb", 516))
			  : UINT64_MAX;
	limits->highest_rate = proc_kernel_setting("perf_event_max_sample_rate", USUAL_RATE);
	limits->may_sample_kernel = !try_event(pid, true);
	return !with_waits || limits->may_sample_kernel ||
	       fail(err,
		    "--off-cpu samples inside the kernel, which this user may not; " PARANOID_CURE
		    " allows it",
		    1);
}

struct sampling sampling_choose(const struct machine_limits *limits, uint32_t rate, bool with_waits,
				bool has_large_frames)
{
	/* Each buffer has a page of its own for its header. */
	const uint64_t page = 4096;
	uint64_t size = LARGEST_BUFFER;

	while (size > SMALLEST_BUFFER && (size + page) * limits->cpus > limits->lockable)
		size /= 2;
	while (size > USUAL_BUFFER && size * limits->cpus > ALL_BUFFERS)
		size /= 2;
	if (!rate) {
		rate = USUAL_RATE * min_u64(size, BUFFER_FOR_USUAL_RATE) / BUFFER_FOR_USUAL_RATE;
		rate = max_u64(has_large_frames ? rate / 2 : rate, LOWEST_RATE);
	}
	return (struct sampling){ .rate = min_u64(rate, limits->highest_rate),
				  .buffer_size = size,
				  .has_largest_copies = has_large_frames,
				  .with_kernel = limits->may_sample_kernel,
				  .is_compressed = true,
				  .waits = with_waits ? WAITS_WAKERS : WAITS_NONE };
}

bool sampling_fall_back(struct sampling *sampling, const char *message)
{
	/* Another perf of this user's may hold some of the memory that can be locked. */
	if (sampling->buffer_size > SMALLEST_BUFFER &&
	    (strstr(message, "mapping pages") || strstr(message, "failed to mmap")))
		sampling->buffer_size /= 2;
	else if (sampling->is_compressed && strstr(message, "unknown switch `z'"))
		sampling->is_compressed = false;
	else if (sampling->waits == WAITS_WAKERS && strstr(message, "sched"))
		sampling->waits = WAITS_PLAIN;
	else
		return false;
	return true;
}

void sampling_add_words(const struct sampling *sampling, struct strings *words)
{
	static const char *const for_waits[][6] = {
		[WAITS_PLAIN] = { "--switch-events", "-e", "context-switches/period=1/" },
		[WAITS_WAKERS] = { "--switch-events", "-e", "sched:sched_switch", "-e",
				   "sched:sched_waking" },
	};

	/* Every machine has cpu-clock, and its periods are times, so two runs can be compared. */
	strings_add_list(words, (const char *[]){ "record", "-k", "mono", "--call-graph",
						  sampling->has_largest_copies ? LARGEST_CALL_GRAPH
									       : CALL_GRAPH,
						  "-e", NULL });
	strings_add(words, "cpu-clock/freq=%" PRIu32 "/%s", sampling->rate,
		    sampling->with_kernel ? "" : "u");
	strings_add_list(words, for_waits[sampling->waits]);
	/* Some kernels refuse a user any event that does not rule out the kernel's call chains. */
	if (!sampling->with_kernel)
		strings_add(words, "--user-callchains");
	strings_add(words, "-m");
	strings_add(words, "%" PRIu64 "K", sampling->buffer_size / 1024);
	if (sampling->is_compressed)
		strings_add(words, "-z");
	/* pjit adds the build ids itself, and nothing may go into ~/.debug. */
	strings_add_list(words, (const char *[]){ "-B", "-N", "--no-bpf-event", NULL });
}
