// SPDX-License-Identifier: GPL-2.0-only
/* What a plugin can ask about the current sample. Outside a filter, only `args` answers. */
#include "util/analysis/filter/dlfilter.h"
#include "util/symbols/disasm/disasm.h"

#define ATTR_ROOM 512

/* Kernel addresses are those of the upper half. */
static bool is_kernel_addr(const struct dlfilter *plugin, uint64_t addr)
{
	const struct perf_sample *fields = &plugin->sample->fields;

	return addr == fields->ip ? fields->cpumode == CPUMODE_KERNEL : addr >> 63;
}

static uint32_t frame_for(struct dlfilter *plugin, uint64_t addr)
{
	return session_frame(plugin->session, plugin->sample,
			     is_kernel_addr(plugin, addr) ? CPUMODE_KERNEL : CPUMODE_USER, addr);
}

static const struct arch *arch_of_sample(const struct dlfilter *plugin)
{
	return arch_of_task(arch_of_recording(session_file(plugin->session)),
			    plugin->sample->fields.regs_user.abi);
}

static void add_object(struct dlfilter_location *location, const struct frame *frame)
{
	const struct object_traits *traits = object_traits(frame->object);
	struct object_symbol symbol;

	if (!object_jit_code(frame->object, frame->offset)) {
		const struct build_id *id = object_build_id(frame->object);

		location->addr = traits->code == CODE_KERNEL || traits->is_anonymous
					 ? frame->addr
					 : frame->offset;
		location->build_id = id->bytes;
		location->build_id_size = id->size;
	}
	if (object_symbol(frame->object, frame->offset, &symbol) && symbol.name) {
		location->binding = symbol.binding;
		location->symbol_end = symbol.size;
	}
}

/* Frames know only code. A page fault's address is more often that of a variable. */
static void add_data(struct dlfilter *plugin, struct dlfilter_location *location, uint64_t addr)
{
	struct snapshot snapshot =
		machine_snapshot(session_machine(plugin->session), plugin->sample->thread->process,
				 location->is_kernel ? CPUMODE_KERNEL : CPUMODE_USER);
	const struct region *region = snapshot_find(&snapshot, addr).region;
	struct object_symbol symbol;

	if (!region)
		return;

	struct frame place = { addr, region->object, .offset = addr - region->base };
	SCOPED(buffer) name = { 0 };

	location->dso = object_dso(place.object);
	add_object(location, &place);
	if (!object_data_symbol(place.object, place.offset, &symbol))
		return;
	object_put_name(place.object, &symbol,
			!session_options_of(plugin->session)->names.no_demangle, &name);
	location->symbol = pool_string(&plugin->names, buffer_terminated(&name));
	location->symbol_offset = place.offset - symbol.start;
	location->symbol_end = symbol.size;
	location->binding = symbol.binding;
}

static struct dlfilter_location locate(struct dlfilter *plugin, uint64_t addr)
{
	struct session *session = plugin->session;
	uint32_t number = frame_for(plugin, addr);
	uint32_t named = session_locate(session, number, DETAIL_FUNCTION);
	const struct function_key *function = &code_function_at(session_code(session), named)->key;
	const struct frame *frame = frame_at(session_frames(session), number);
	const struct arch *arch = arch_of_sample(plugin);
	struct dlfilter_location location = {
		.size = sizeof(location),
		.symbol = function->name,
		.symbol_offset = code_location(session_code(session), named)->offset,
		.addr = addr,
		.dso = function->dso,

		.is_kernel = is_kernel_addr(plugin, addr),
	};

	if (frame->object)
		add_object(&location, frame);
	if (!location.symbol)
		add_data(plugin, &location, addr);
	location.is_64_bit = location.dso && (!arch || arch->address_size == 8);
	if (location.symbol) {
		location.symbol_start = location.addr - location.symbol_offset;
		location.symbol_end += location.symbol_start;
	}
	return location;
}

static const struct dlfilter_location *resolve_ip(void *context)
{
	struct dlfilter *plugin = context;

	if (!plugin->sample)
		return NULL;
	plugin->at_ip = locate(plugin, plugin->sample->fields.ip);
	plugin->at_ip.is_filtered = !plugin->passes_built_in;
	plugin->at_ip.comm = plugin->sample->thread->comm ?: ":-1";
	return &plugin->at_ip;
}

static const struct dlfilter_location *resolve_addr(void *context)
{
	struct dlfilter *plugin = context;

	if (!plugin->sample || !(plugin->sample->event->sample_type & SAMPLE_ADDR) ||
	    !perf_event_has_code_addr(plugin->sample->event))
		return NULL;
	plugin->at_addr = locate(plugin, plugin->sample->fields.addr);
	return &plugin->at_addr;
}

static char **args(void *context, int *count)
{
	struct dlfilter *plugin = context;

	if (count)
		*count = (int)plugin->arguments.count;
	return plugin->arguments.items;
}

static int32_t resolve_address(void *context, uint64_t addr, struct dlfilter_location *wanted)
{
	struct dlfilter *plugin = context;

	if (!plugin->sample || !wanted)
		return -1;

	struct dlfilter_location location = locate(plugin, addr);

	location.size = wanted->size;
	memcpy(wanted, &location, min_u64(wanted->size, sizeof(location)));
	return 0;
}

static const char *srcline(void *context, uint32_t *line)
{
	struct dlfilter *plugin = context;

	if (!plugin->sample || !line)
		return NULL;

	uint32_t frame = frame_for(plugin, plugin->sample->fields.ip);
	const struct source *innermost =
		code_sources(session_code(plugin->session),
			     session_locate(plugin->session, frame, DETAIL_LINES))
			.items;

	*line = innermost->at.line;
	return innermost->at.file;
}

/* Padded with zeros, as the plugin may know a larger attr than was recorded. */
static void *attr(void *context)
{
	struct dlfilter *plugin = context;

	if (!plugin->sample || plugin->event->attr.swap)
		return NULL;
	plugin->attr.size = 0;
	buffer_bytes(&plugin->attr, plugin->event->attr.data, plugin->event->attr.left);
	buffer_pad(&plugin->attr, 0, ATTR_ROOM);
	return plugin->attr.data;
}

static int32_t object_code(void *context, uint64_t addr, void *bytes, uint32_t size)
{
	struct dlfilter *plugin = context;

	if (!plugin->sample)
		return -1;

	const struct frame *frame =
		frame_at(session_frames(plugin->session), frame_for(plugin, addr));
	size_t got = frame->object ? object_read(frame->object, frame->offset, bytes,
						 min_u64(size, INT32_MAX))
				   : 0;

	return got || !size ? (int32_t)got : -1;
}

static const uint8_t *insn(void *context, uint32_t *length)
{
	struct dlfilter *plugin = context;

	if (!length)
		return NULL;
	*length = 0;
	if (!plugin->sample)
		return NULL;

	uint64_t ip = plugin->sample->fields.ip;
	const struct arch *arch = is_kernel_addr(plugin, ip)
					  ? arch_of_recording(session_file(plugin->session))
					  : arch_of_sample(plugin);
	int32_t size = object_code(plugin, ip, plugin->instruction, sizeof(plugin->instruction));
	SCOPED(instructions) decoded = { 0 };
	struct error err;

	if (!arch || size <= 0)
		return NULL;

	struct machine_code code = { arch->machine, cursor_over(plugin->instruction, size, false),
				     .addr = ip };

	/* On aarch64 the length is known even of what does not decode. */
	if (arch->machine == EM_AARCH64 && size >= 4)
		*length = 4;
	else if (disassemble(&code, &decoded, &err) && decoded.count && !decoded.items->is_bad)
		*length = decoded.items->size;
	else
		return NULL;
	return plugin->instruction;
}

/* A location holds nothing that needs releasing. */
static void al_cleanup(void *context, struct dlfilter_location *location)
{
	(void)context, (void)location;
}

const struct dlfilter_services dlfilter_services = {
	resolve_ip, resolve_addr, args,	       resolve_address,		 insn,
	srcline,    attr,	  object_code, .al_cleanup = al_cleanup,
};
