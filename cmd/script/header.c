// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/script/header.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "format/base/escape.h"
#include "format/perf/features.h"
#include "format/perf/header.h"
#include "format/text/perf_layout.h"

static void put_string(struct cursor *c, struct buffer *b)
{
	buffer_visible(b, perf_feature_take_string(c) ?: "");
}

static void put_command_line(struct cursor *c, struct buffer *b)
{
	buffer_text(b, "# cmdline : ");
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		SCOPED_FREE char *word = must_strdup(perf_feature_take_string(c) ?: "");

		for (char *rest = word; rest;) {
			buffer_visible(b, strsep(&rest, "'"));
			buffer_text(b, rest ? "\\'" : " ");
		}
	}
	buffer_u8(b, '\n');
}

static void put_events(const struct perf_file *file, struct buffer *b)
{
	vector_each(event, &file->events) {
		struct cursor ids = (*event)->ids;

		buffer_text(b, "# event : name = ");
		buffer_visible(b, (*event)->name);
		buffer_text(b, ", ");
		for (const char *before = ", id = {"; ids.left >= sizeof(uint64_t); before = ",")
			buffer_printf(b, "%s %" PRIu64, before, cursor_u64(&ids));
		buffer_text(b, (*event)->ids.left >= sizeof(uint64_t) ? " }" : "");
		script_put_attr(file, *event, b);
		buffer_u8(b, '\n');
	}
}

static void put_pmus(struct cursor *c, struct buffer *b)
{
	uint32_t count = cursor_u32(c);

	buffer_text(b, count ? "# pmu mappings: " : "# pmu mappings: not available");
	for (uint32_t i = 0; i < count && !c->overrun; i++) {
		uint32_t type = cursor_u32(c);

		buffer_text(b, i ? ", " : "");
		put_string(c, b);
		buffer_printf(b, " = %" PRIu32, type);
	}
	buffer_u8(b, '\n');
}

/* Groups follow each other, so no event is listed twice. */
static void put_groups(const struct perf_file *file, struct cursor *c, struct buffer *b)
{
	uint64_t done = 0;

	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		const char *name = perf_feature_take_string(c);
		uint64_t leader = cursor_u32(c), end = leader + cursor_u32(c);

		if (!name || leader < done || end <= leader || end > file->events.count) {
			cursor_fail(c);
			return;
		}
		buffer_text(b, "# group: ");
		buffer_visible(b, strcmp(name, "{anon_group}") ? name : "");
		for (done = leader; done < end; done++) {
			buffer_u8(b, done == leader ? '{' : ',');
			buffer_visible(b, file->events.items[done]->name);
		}
		buffer_text(b, "}\n");
	}
}

static void put_seconds(struct buffer *b, const char *before, uint64_t time)
{
	buffer_printf(b, "%s%" PRIu64 ".%06" PRIu64, before, time / NS_PER_SECOND,
		      time % NS_PER_SECOND / 1000);
}

static void put_sample_times(struct cursor *c, struct buffer *b)
{
	uint64_t first = cursor_u64(c), last = cursor_u64(c);

	put_seconds(b, "# time of first sample : ", first);
	put_seconds(b, "\n# time of last sample : ", last);
	buffer_printf(b, "\n# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

static void put_clocks(struct cursor *c, struct buffer *b)
{
	cursor_skip(c, sizeof(uint32_t));

	uint32_t id = cursor_u32(c);
	uint64_t wall = cursor_u64(c), own = cursor_u64(c);
	const char *name = perf_clock_name(id) ?: "(not found)";
	time_t seconds = (time_t)(wall / NS_PER_SECOND);
	struct tm parts;
	char date[32] = "";

	if (localtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%F %T", &parts);
	buffer_printf(b, "# clockid: %s (%" PRIu32 ")\n# reference time: %s.%06" PRIu64, name, id,
		      date, wall % NS_PER_SECOND / 1000);
	put_seconds(b, " = ", wall);
	buffer_printf(b, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", own / NS_PER_SECOND,
		      own % NS_PER_SECOND, name);
}

/* If `pmu` is NULL, the PMU's name follows the list in the input. */
static void put_capabilities(struct cursor *c, const char *pmu, struct buffer *b)
{
	SCOPED(buffer) list = { 0 };

	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		buffer_text(&list, list.size ? ", " : "");
		put_string(c, &list);
		buffer_u8(&list, '=');
		put_string(c, &list);
	}
	buffer_text(b, "# ");
	buffer_visible(b, pmu ?: perf_feature_take_string(c) ?: "");
	buffer_printf(b, " pmu capabilities: %s\n",
		      list.size ? buffer_terminated(&list) : "not available");
}

/* `info` is the kernel's struct bpf_prog_info, whose pointers have become offsets in `data`. */
static void put_bpf_program(struct cursor info, struct cursor data, struct buffer *b)
{
	enum {
		AT_ID = 4,
		AT_TAG = 8,
		AT_NAME = 64,
		AT_COUNT = 104,
		AT_ADDRS = 112,
		AT_SIZES = 120
	};
	uint32_t count = cursor_u32_at(info, AT_COUNT);
	struct cursor addrs = cursor_from(data, cursor_u64_at(info, AT_ADDRS));
	struct cursor sizes = cursor_from(data, cursor_u64_at(info, AT_SIZES));
	struct cursor name = cursor_from(info, AT_NAME);
	const char *own_name = count == 1 ? cursor_string(&name) : "F";

	buffer_printf(b, "# bpf_prog_info %" PRIu32 ":%s", cursor_u32_at(info, AT_ID),
		      count == 1 ? " " : "\n");
	for (uint32_t i = 0; i < count && !addrs.overrun; i++) {
		struct cursor tag = cursor_slice(info, AT_TAG, 8);

		if (count > 1)
			buffer_printf(b, "# \tsub_prog %" PRIu32 ": ", i);
		buffer_text(b, "bpf_prog_");
		while (tag.left)
			buffer_hex(b, cursor_u8(&tag), 2, '0');
		buffer_text(b, *own_name ? "_" : "");
		buffer_visible(b, own_name);
		buffer_printf(b, " addr 0x%" PRIx64, cursor_u64(&addrs));
		buffer_printf(b, " size %" PRIu32 "\n", cursor_u32(&sizes));
	}
	if (count == 1 && b->data[b->size - 1] != '\n')
		buffer_u8(b, '\n');
}

static void put_bpf_programs(struct cursor *c, struct buffer *b)
{
	uint32_t count = cursor_u32(c);

	buffer_text(b, count ? "" : "# bpf_prog_info empty\n");
	for (; count && !c->overrun; count--) {
		uint32_t info_size = cursor_u32(c), data_size = cursor_u32(c);

		cursor_skip(c, sizeof(uint64_t));

		struct cursor info = cursor_take(c, info_size);

		put_bpf_program(info, cursor_take(c, data_size), b);
	}
}

static void put_btf(struct cursor *c, struct buffer *b)
{
	uint32_t count = cursor_u32(c);

	buffer_text(b, count ? "" : "# btf info empty\n");
	for (; count && !c->overrun; count--) {
		buffer_printf(b, "# btf info of id %" PRIu32 "\n", cursor_u32(c));
		cursor_skip(c, cursor_u32(c));
	}
}

static void put_plain_feature(enum feature feature, struct cursor *c, struct buffer *b)
{
	static const char *const texts[] = {
		[FEATURE_HOSTNAME] = "hostname",    [FEATURE_OSRELEASE] = "os release",
		[FEATURE_VERSION] = "perf version", [FEATURE_ARCH] = "arch",
		[FEATURE_CPUDESC] = "cpudesc",	    [FEATURE_CPUID] = "cpuid",
	};
	static const char *const remarks[] = {
		[FEATURE_BRANCH_STACK] = "contains samples with branch stack",
		[FEATURE_AUXTRACE] = "contains AUX area data (e.g. instruction trace)",
		[FEATURE_STAT] = "contains stat data",
	};

	if (feature < ARRAY_SIZE(texts) && texts[feature]) {
		buffer_printf(b, "# %s : ", texts[feature]);
		put_string(c, b);
		buffer_u8(b, '\n');
	} else if (feature < ARRAY_SIZE(remarks) && remarks[feature]) {
		buffer_printf(b, "# %s\n", remarks[feature]);
	}
}

static void put_feature(const struct perf_file *file, const struct value_name *feature,
			struct cursor *c, struct buffer *b)
{
	switch (feature->value) {
	case FEATURE_NRCPUS:
		buffer_printf(b, "# nrcpus online : %" PRIu32 "\n",
			      cursor_u32_at(*c, sizeof(uint32_t)));
		buffer_printf(b, "# nrcpus avail : %" PRIu32 "\n", cursor_u32(c));
		break;
	case FEATURE_TOTAL_MEM:
		buffer_printf(b, "# total memory : %" PRIu64 " kB\n", cursor_u64(c));
		break;
	case FEATURE_CMDLINE:
		put_command_line(c, b);
		break;
	case FEATURE_EVENT_DESC:
		put_events(file, b);
		break;
	case FEATURE_CPU_TOPOLOGY:
	case FEATURE_NUMA_TOPOLOGY:
	case FEATURE_CACHE:
	case FEATURE_MEM_TOPOLOGY:
	case FEATURE_HYBRID_TOPOLOGY:
	case FEATURE_CPU_DOMAIN_INFO:
		buffer_printf(b, "# %s info available, use -I to display\n", feature->name);
		break;
	case FEATURE_PMU_MAPPINGS:
		put_pmus(c, b);
		break;
	case FEATURE_GROUP_DESC:
		put_groups(file, c, b);
		break;
	case FEATURE_SAMPLE_TIME:
		put_sample_times(c, b);
		break;
	case FEATURE_CLOCKID:
		buffer_printf(b, "# clockid frequency: %" PRIu64 " MHz\n", cursor_u64(c) * 1000);
		break;
	case FEATURE_DIR_FORMAT:
		buffer_printf(b, "# directory data version : %" PRIu64 "\n", cursor_u64(c));
		break;
	case FEATURE_BPF_PROG_INFO:
		put_bpf_programs(c, b);
		break;
	case FEATURE_BPF_BTF:
		put_btf(c, b);
		break;
	case FEATURE_COMPRESSED:
		cursor_skip(c, sizeof(uint32_t));
		buffer_printf(b, "# compressed : %s", cursor_u32(c) == 1 ? "Zstd" : "Unknown");
		buffer_printf(b, ", level = %" PRIu32, cursor_u32(c));
		buffer_printf(b, ", ratio = %" PRIu32 "\n", cursor_u32(c));
		break;
	case FEATURE_CPU_PMU_CAPS:
		put_capabilities(c, "cpu", b);
		break;
	case FEATURE_CLOCK_DATA:
		put_clocks(c, b);
		break;
	case FEATURE_PMU_CAPS:
		for (uint32_t left = cursor_u32(c); left && !c->overrun; left--)
			put_capabilities(c, NULL, b);
		break;
	case FEATURE_E_MACHINE:
		buffer_printf(b, "# e_machine : %" PRIu32 "\n", cursor_u32(c));
		buffer_printf(b, "#   e_flags : %" PRIu32 "\n", cursor_u32(c));
		break;
	case FEATURE_CLN_SIZE:
		buffer_printf(b, "# cacheline size: %" PRIu32 "\n", cursor_u32(c));
		break;
	default:
		put_plain_feature(feature->value, c, b);
	}
}

static void put_features(const struct perf_file *file, struct buffer *b)
{
	for (const struct value_name *feature = perf_feature_names; feature->name; feature++) {
		struct cursor content = file->features[feature->value].content;
		size_t start = b->size;

		if (!file->features[feature->value].present)
			continue;

		/* perf writes an empty section for what it could not find out. */
		bool is_empty = !content.left;

		put_feature(file, feature, &content, b);
		if (!content.overrun)
			continue;
		b->size = start;
		if (!is_empty)
			buffer_printf(b, "# %s is damaged\n", feature->name);
	}
}

static void put_missing(const struct perf_file *file, struct buffer *b)
{
	buffer_text(b, "# missing features: ");
	for (const struct value_name *feature = perf_feature_names; feature->name; feature++) {
		if (!file->features[feature->value].present)
			buffer_printf(b, "%s ", feature->name);
	}
	buffer_u8(b, '\n');
}

void script_put_header(const struct perf_file *file, struct buffer *b)
{
	struct cursor header = input_cursor(file->inputs.items[0], file->swap);
	uint64_t offset = file->is_pipe ? 0 : cursor_u64_at(header, HEADER_AT_DATA);
	uint64_t size = file->is_pipe ? 0 : cursor_u64_at(header, HEADER_AT_DATA + sizeof(offset));
	struct stat status;
	char date[32];

	buffer_text(b, "# ========\n");
	/* A recording does not say when it was made, so perf takes the file's date. */
	if (!stat(file->inputs.items[0]->name, &status) && ctime_r(&status.st_mtime, date))
		buffer_printf(b, "# captured on    : %s", date);
	buffer_printf(b,
		      "# header version : 1\n# data offset    : %" PRIu64
		      "\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		      offset, size, offset + size);
	if (!file->is_pipe) {
		put_features(file, b);
		put_missing(file, b);
	}
	buffer_text(b, "# ========\n#\n");
	if (file->is_pipe)
		put_features(file, b);
}
