// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/event.h"

#include <inttypes.h>

#define TRAILER_FIELDS \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)

bool perf_event_parse(struct cursor *c, struct perf_event *event)
{
	struct cursor attr = cursor_take(c, cursor_u32_at(*c, 4) ?: ATTR_FIRST_SIZE);
	struct cursor field = attr;

	if (attr.left < ATTR_FIRST_SIZE)
		return false;
	*event = (struct perf_event){ .attr = attr };
	event->type = cursor_u32(&field);
	cursor_skip(&field, 4);
	event->config = cursor_u64(&field);
	event->period = cursor_u64(&field);
	event->sample_type = cursor_u64(&field);
	event->read_format = cursor_u64(&field);
	event->flags = cursor_u64(&field);
	/* Fields that an older attr lacks read as 0, which is what they mean. */
	event->branch_sample_type = cursor_u64_at(attr, ATTR_AT_BRANCH_SAMPLE_TYPE);
	event->regs_user = cursor_u64_at(attr, ATTR_AT_REGS_USER);
	event->clockid = (int32_t)cursor_u32_at(attr, ATTR_AT_CLOCKID);
	event->regs_intr = cursor_u64_at(attr, ATTR_AT_REGS_INTR);
	field = cursor_from(attr, ATTR_AT_MAX_STACK);
	event->max_stack = cursor_u16(&field);
	event->has_branch_counters = event->branch_sample_type & BRANCH_COUNTERS;
	return true;
}

/* A big-endian compiler fills bit fields from the top. */
static uint64_t flag_mask(enum attr_flag flag, bool swap)
{
	return UINT64_C(1) << (swap != HOST_IS_BIG_ENDIAN ? 63 - flag : flag);
}

bool perf_event_has(const struct perf_event *event, enum attr_flag flag)
{
	return event->flags & flag_mask(flag, event->attr.swap);
}

void perf_attr_set_flag(struct buffer *b, size_t offset, enum attr_flag flag, bool value)
{
	size_t at = offset + ATTR_AT_FLAGS;
	uint64_t flags = cursor_u64_at(cursor_over(b->data, b->size, b->swap), at);
	uint64_t mask = flag_mask(flag, b->swap);

	buffer_set_uint(b, at, value ? flags | mask : flags & ~mask, sizeof(flags));
}

char *perf_event_generic_name(const struct perf_event *event)
{
	static const char *const names[][10] = {
		[EVENT_HARDWARE] = { "cycles", "instructions", "cache-references", "cache-misses",
				     "branches", "branch-misses", "bus-cycles",
				     "stalled-cycles-frontend", "stalled-cycles-backend",
				     "ref-cycles" },
		[EVENT_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults", "context-switches",
				     "cpu-migrations", "minor-faults", "major-faults",
				     "alignment-faults", "emulation-faults", "dummy" },
	};
	const char *side = perf_event_has(event, ATTR_EXCLUDE_KERNEL) ? ":u"
			   : perf_event_has(event, ATTR_EXCLUDE_USER) ? ":k"
								      : "";

	if (event->type < ARRAY_SIZE(names) && event->config < ARRAY_SIZE(names[0]))
		return must_format("%s%s", names[event->type][event->config], side);
	return must_format("type%" PRIu32 "/0x%" PRIx64 "%s", event->type, event->config, side);
}

const char *perf_clock_name(uint32_t clockid)
{
	static const char *const names[] = {
		"realtime", "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai",
	};

	return clockid < ARRAY_SIZE(names) ? names[clockid] : NULL;
}

bool perf_event_is_clock(const struct perf_event *event)
{
	return (event->type == EVENT_SOFTWARE && event->config <= SOFTWARE_TASK_CLOCK) ||
	       perf_event_is_off_cpu(event);
}

bool perf_event_has_stacks(const struct perf_event *event)
{
	return event->sample_type & SAMPLE_CALLCHAIN || event_has_user_stacks(event) ||
	       perf_event_has_lbr_stacks(event) ||
	       (perf_event_is_off_cpu(event) && event->sample_type & SAMPLE_RAW);
}

bool perf_event_is_precise(const struct perf_event *event)
{
	return perf_event_has(event, ATTR_PRECISE_LOW) || perf_event_has(event, ATTR_PRECISE_HIGH);
}

bool perf_event_is_dummy(const struct perf_event *event)
{
	return event->type == EVENT_SOFTWARE && event->config == SOFTWARE_DUMMY;
}

bool perf_event_has_code_addr(const struct perf_event *event)
{
	uint64_t config = event->config;

	if (event->type == EVENT_HARDWARE)
		return config == HARDWARE_BRANCHES && event->period == 1;
	return event->type == EVENT_SOFTWARE &&
	       (config == SOFTWARE_PAGE_FAULTS || config == SOFTWARE_MINOR_FAULTS ||
		config == SOFTWARE_MAJOR_FAULTS);
}

size_t perf_event_trailer_size(const struct perf_event *event)
{
	if (!perf_event_has(event, ATTR_SAMPLE_ID_ALL))
		return 0;
	return size_of_words(event->sample_type & TRAILER_FIELDS);
}
