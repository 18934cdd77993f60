// SPDX-License-Identifier: GPL-2.0-only
/* Calls every service, and logs the answers to the file that its first argument names. */
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define V0_LOCATION_SIZE 80
#define AL_CLEANUP_SLOT 8

struct perf_dlfilter_fns perf_dlfilter_fns;
#define fns perf_dlfilter_fns
#define CHECK(condition)  \
	if (!(condition)) \
	return fprintf(stderr, "probe: %s\n", #condition), -1

int start(void **data, void *ctx)
{
	int count;
	char **arguments = fns.args(ctx, &count), byte;

	CHECK(count == 2 && !strcmp(arguments[1], "a b,c"));
	CHECK(!fns.resolve_ip(ctx) && !fns.attr(ctx) && fns.object_code(ctx, 0, &byte, 1) < 0);
	*data = fopen(arguments[0], "w");
	return 0;
}

int stop(void *data, void *ctx)
{
	fputs("stop\n", data);
	return fclose(data);
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	return sample->time / 1000 % 3 == 0;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	const struct perf_dlfilter_al *at = fns.resolve_ip(ctx), *target = fns.resolve_addr(ctx);
	union {
		struct perf_dlfilter_al al;
		unsigned char bytes[128];
	} again;
	unsigned long long code = 0;
	__u32 line = 0, length;

	memset(&again, 0x5a, sizeof(again));
	again.al.size = LOCATION_SIZE;
	CHECK(sample->size >= 200 && at && !at->filtered);
	CHECK(!fns.resolve_address(ctx, sample->ip, &again.al));
	CHECK(again.al.size == LOCATION_SIZE && again.bytes[LOCATION_SIZE] == 0x5a);
	CHECK(again.al.addr == at->addr && !strcmp(again.al.sym ?: "", at->sym ?: ""));

	void (*cleanup)(void *, void *) = ((void **)&fns)[AL_CLEANUP_SLOT];

	if (LOCATION_SIZE > V0_LOCATION_SIZE && cleanup)
		cleanup(ctx, &again.al);
	if (!at->dso || !strstr(at->dso, "/app") || !at->sym || strcmp(at->sym, "leaf"))
		return 1;

	const char *file = fns.srcline(ctx, &line);
	const __u8 *instruction = fns.insn(ctx, &length);

	CHECK(fns.object_code(ctx, sample->ip, &code, 8) == 8);
	CHECK(instruction && instruction[0] == (__u8)code);
	fprintf(data, "%s %d/%d %llu ip=%llx period=%llu cpu=%d mode=%d chain=%llu config=%llu ",
		sample->event, sample->pid, sample->tid, sample->time, sample->ip, sample->period,
		sample->cpu, sample->cpumode, sample->raw_callchain_nr, fns.attr(ctx)->config);
	fprintf(data, "%s %s+%x %llx in %llx-%llx %s binding=%d 64=%d kernel=%d id=%02x/%u ",
		at->comm, at->sym, at->symoff, at->addr, at->sym_start, at->sym_end, at->dso,
		at->sym_binding, at->is_64_bit, at->is_kernel_ip, at->buildid[0], at->buildid_size);
	fprintf(data, "%s:%u code=%llx length=%u addr=%llx target=%d\n",
		file ? basename(file) : "-", line, code, length, sample->addr, !!target);
	return 0;
}
