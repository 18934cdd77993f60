// SPDX-License-Identifier: GPL-2.0-only
/*
 * The binary interface of perf's dlfilter plugins, versions 0 to 2. It is declared here so that
 * pjit builds without perf's header. Structures only ever grow at their end.
 */
#pragma once

#include "format/base/compiler.h"

struct dlfilter_sample {
	uint32_t size;
	uint16_t instruction_latency, pipeline_cycles;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, addr, id, stream_id, period, weight, transaction;
	uint64_t instruction_count, cycle_count;
	int32_t cpu;
	uint32_t branch_flags;
	uint64_t data_src, phys_addr, data_page_size, code_page_size, cgroup;
	uint8_t cpumode, addr_is_code;
	uint16_t misc;
	uint32_t raw_size;
	const void *raw;
	uint64_t branch_count;
	const void *branches;
	uint64_t callchain_length;
	const uint64_t *callchain;
	const char *event;
	int32_t machine_pid, vcpu; /* since version 1 */
};

struct dlfilter_location {
	uint32_t size;
	uint32_t symbol_offset;
	const char *symbol;
	uint64_t addr, symbol_start, symbol_end; /* offsets in the object */
	const char *dso;
	uint8_t binding, is_64_bit, is_kernel;
	uint32_t build_id_size;
	const uint8_t *build_id;
	uint8_t is_filtered;
	const char *comm;
	void *private_data; /* since version 2 */
};

struct dlfilter_services {
	const struct dlfilter_location *(*resolve_ip)(void *context);
	const struct dlfilter_location *(*resolve_addr)(void *context);
	char **(*args)(void *context, int *count);
	int32_t (*resolve_address)(void *context, uint64_t addr,
				   struct dlfilter_location *location);
	const uint8_t *(*insn)(void *context, uint32_t *length);
	const char *(*srcline)(void *context, uint32_t *line);
	void *(*attr)(void *context);
	int32_t (*object_code)(void *context, uint64_t addr, void *bytes, uint32_t size);
	void (*al_cleanup)(void *context, struct dlfilter_location *location); /* since version 2 */
	void *reserved[119];
};

typedef int dlfilter_start_fn(void **data, void *context);
typedef int dlfilter_stop_fn(void *data, void *context);
typedef int dlfilter_filter_fn(void *data, const struct dlfilter_sample *sample, void *context);

_Static_assert(sizeof(void *) != 8 || sizeof(struct dlfilter_sample) == 208, "perf's layout");
_Static_assert(sizeof(void *) != 8 || sizeof(struct dlfilter_location) == 88, "perf's layout");
_Static_assert(sizeof(struct dlfilter_services) == 128 * sizeof(void *), "perf's layout");
