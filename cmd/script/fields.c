// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/script/fields.h"

#include "format/base/strings.h"

#define USUAL_FRAME_FIELDS (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)

/* In the order of their bits. */
static const struct {
	const char *name;
	uint64_t needs;	      /* any of these sample types */
	const char *recorded; /* perf record's option for that; NULL if it is just left out */
} known[] = {
	{ .name = "ip" },
	{ .name = "sym" },
	{ .name = "symoff" },
	{ .name = "dso" },
	{ .name = "dsoff" },
	{ .name = "srcline" },
	{ .name = "comm" },
	{ .name = "pid" },
	{ .name = "tid" },
	{ "cpu", .needs = SAMPLE_CPU },
	{ .name = "misc" },
	{ "time", .needs = SAMPLE_TIME },
	{ .name = "period" },
	{ .name = "event" },
	{ .name = "state" },
	{ .name = "trace" },
	{ "addr", SAMPLE_ADDR, "-d" },
	{ "data_src", SAMPLE_DATA_SRC, "-d" },
	{ "weight", SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "ins_lat", SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "retire_lat", SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "brstack", SAMPLE_BRANCH_STACK, "-b" },
	{ "brstacksym", SAMPLE_BRANCH_STACK, "-b" },
	{ "brstackoff", SAMPLE_BRANCH_STACK, "-b" },
	{ .name = "insnlen" },
	{ .name = "insn" },
	{ "phys_addr", SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
};

static const char *const kind_prefixes[EVENT_KINDS] = {
	[EVENT_HARDWARE] = "hw:", [EVENT_SOFTWARE] = "sw:",	 [EVENT_TRACEPOINT] = "trace:",
	[EVENT_RAW] = "raw:",	  [EVENT_BREAKPOINT] = "break:",
};

static uint32_t field_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(name, known[i].name))
			return UINT32_C(1) << i;
	}
	return 0;
}

static bool refuse_field(const char *name, struct error *err)
{
	static const char *const only_perfs[] = {
		"iregs",	  "uregs",	   "flags",	 "bpf-output", "brstackinsn",
		"brstackinsnlen", "brstackdisasm", "callindent", "disasm",     "synth",
		"metric",	  "srccode",	   "ipc",	 "tod",	       "machine_pid",
		"vcpu",		  "cgroup",	   "brcntr",	 NULL,
	};
	SCOPED(buffer) names = { 0 };

	if (is_one_of(name, only_perfs))
		return fail(err, "pjit does not have perf's field '%s'", name);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		buffer_printf(&names, "%s%s", i ? ", " : "", known[i].name);
	return fail(err, "there is no field '%s'; there are %s", name, buffer_terminated(&names));
}

static bool parse_list(struct field_choice *choice, const char *list, struct error *err)
{
	SCOPED_FREE char *copy = must_strdup(list);
	bool edits = *list == '+' || *list == '-';

	if (!edits)
		*choice = (struct field_choice){ .is_whole_list = true };
	for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
		bool has_sign = *word == '+' || *word == '-';
		uint32_t field = field_named(word + has_sign);

		if (!*word)
			continue;
		if (!field)
			return refuse_field(word + has_sign, err);
		if (has_sign != edits)
			return fail(err,
				    "give either a whole list of fields, or + and - before each");
		choice->added = *word == '-' ? choice->added & ~field : choice->added | field;
		choice->removed = *word == '-' ? choice->removed | field : choice->removed & ~field;
	}
	return true;
}

bool fields_parse(struct field_choices *choices, const char *list, struct error *err)
{
	const char *colon = strchr(list, ':');

	choices->are_given = true;
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		if (colon && !(kind_prefixes[kind] && starts_with(list, kind_prefixes[kind])))
			continue;
		if (!parse_list(&choices->kinds[kind], colon ? colon + 1 : list, err))
			return false;
		if (colon) {
			choices->kinds[kind].is_hidden = !colon[1];
			return true;
		}
	}
	return !colon ||
	       fail(err, "'%.*s' is no kind of event; there are hw, sw, trace, raw and break",
		    (int)(colon - list), list);
}

uint32_t fields_asked_for(const struct field_choices *choices)
{
	uint32_t fields = 0;

	for (size_t kind = 0; kind < EVENT_KINDS; kind++)
		fields |= choices->kinds[kind].added;
	return fields;
}

bool fields_may_show_frames(const struct field_choices *choices)
{
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		if (!choices->kinds[kind].is_whole_list)
			return true;
	}
	return fields_asked_for(choices) & FRAME_FIELDS;
}

static const struct field_choice *choice_for(const struct field_choices *choices,
					     const struct perf_event *event)
{
	return &choices->kinds[min_u64(event->type, EVENT_KINDS - 1)];
}

static uint32_t edited(const struct field_choice *choice, uint32_t usual)
{
	uint32_t fields = ((choice->is_whole_list ? 0 : usual) | choice->added) & ~choice->removed;

	return fields & FIELD_DSOFF ? fields | FIELD_DSO : fields;
}

static uint32_t recorded_fields(const struct perf_event *event)
{
	uint32_t fields = 0;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		fields |= (uint32_t)(!known[i].needs || event->sample_type & known[i].needs) << i;
	return fields;
}

struct event_layout fields_layout(const struct field_choices *choices,
				  const struct perf_event *event, bool has_chain,
				  uint32_t more_usual)
{
	const struct field_choice *choice = choice_for(choices, event);
	uint32_t usual = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT | more_usual;

	if (event->type != EVENT_TRACEPOINT)
		usual |= FIELD_PERIOD | USUAL_FRAME_FIELDS;
	else
		usual |= FIELD_TRACE | (has_chain ? USUAL_FRAME_FIELDS : 0);
	/* The events of `perf mem record` are of this type. */
	if (event->type == EVENT_RAW)
		usual |= ACCESS_FIELDS | PAGE_FIELDS;

	uint32_t fields = edited(choice, usual) & recorded_fields(event);
	/*
	 * If -F asks for addr or a branch field but not for ip, then sym and dso describe those
	 * addresses, and no frames are printed.
	 */
	uint32_t for_frames =
		fields & choice->added & (FIELD_ADDR | BRANCH_FIELDS) ? FIELD_IP : FRAME_FIELDS;

	return (struct event_layout){
		fields, fields & for_frames ? edited(choice, USUAL_FRAME_FIELDS) & FRAME_FIELDS : 0,
		has_chain, choice->is_hidden
	};
}

bool fields_check(const struct field_choices *choices, const struct perf_file *file,
		  struct error *err)
{
	uint32_t wanted = 0, available = 0;

	vector_each(event, &file->events) {
		uint32_t added =
			perf_event_is_dummy(*event) ? 0 : choice_for(choices, *event)->added;

		wanted |= added;
		available |= added & recorded_fields(*event);
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if ((wanted & ~available) >> i & 1 && known[i].recorded)
			return fail_at(err, FINDING_NONE, whole_file(file->name),
				       "its samples have no %s; use: perf record %s", known[i].name,
				       known[i].recorded);
	}
	return true;
}
