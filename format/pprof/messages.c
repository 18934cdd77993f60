// SPDX-License-Identifier: GPL-2.0-only
/* Written out as tables, so that the build needs no protobuf compiler. */
#include "format/pprof/messages.h"

#include "format/base/compiler.h"

#define FIELD(number, message, member, kind, inner, ...)                                     \
	{                                                                                    \
		.name = #member, .id = (number), .type = PROTOBUF_C_TYPE_##kind,             \
		.offset = offsetof(struct message##_message, member), .descriptor = (inner), \
		__VA_ARGS__                                                                  \
	}
#define ONE(number, message, member, kind, inner) \
	FIELD(number, message, member, kind, inner, .label = PROTOBUF_C_LABEL_NONE)
#define MANY(number, message, member, kind, inner)                                      \
	FIELD(number, message, member, kind, inner, .label = PROTOBUF_C_LABEL_REPEATED, \
	      .quantifier_offset = offsetof(struct message##_message, member##_count))

/* Each message numbers its fields from 1 without a gap, which makes one range. */
#define DESCRIPTOR(message)                                                                 \
	{                                                                                   \
		.magic = PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC, .name = #message,            \
		.sizeof_message = sizeof(struct message##_message),                         \
		.n_fields = ARRAY_SIZE(message##_fields), .fields = message##_fields,       \
		.n_field_ranges = 1,                                                        \
		.field_ranges =                                                             \
			(const ProtobufCIntRange[]){ { 1, 0 },                              \
						     { 0, ARRAY_SIZE(message##_fields) } }, \
	}

static const ProtobufCFieldDescriptor value_type_fields[] = {
	ONE(1, value_type, name, INT64, NULL),
	ONE(2, value_type, unit, INT64, NULL),
};
static const ProtobufCMessageDescriptor value_type_descriptor = DESCRIPTOR(value_type);

static const ProtobufCFieldDescriptor label_fields[] = {
	ONE(1, label, key, INT64, NULL),
	ONE(2, label, text, INT64, NULL),
	ONE(3, label, number, INT64, NULL),
	ONE(4, label, unit, INT64, NULL),
};
static const ProtobufCMessageDescriptor label_descriptor = DESCRIPTOR(label);

static const ProtobufCFieldDescriptor sample_fields[] = {
	MANY(1, sample, location_ids, UINT64, NULL),
	MANY(2, sample, values, INT64, NULL),
	MANY(3, sample, labels, MESSAGE, &label_descriptor),
};
static const ProtobufCMessageDescriptor sample_descriptor = DESCRIPTOR(sample);

static const ProtobufCFieldDescriptor mapping_fields[] = {
	ONE(1, mapping, id, UINT64, NULL),	    ONE(2, mapping, start, UINT64, NULL),
	ONE(3, mapping, limit, UINT64, NULL),	    ONE(4, mapping, file_offset, UINT64, NULL),
	ONE(5, mapping, file, INT64, NULL),	    ONE(6, mapping, build_id, INT64, NULL),
	ONE(7, mapping, has_functions, BOOL, NULL), ONE(8, mapping, has_files, BOOL, NULL),
	ONE(9, mapping, has_lines, BOOL, NULL),	    ONE(10, mapping, has_inlined, BOOL, NULL),
};
static const ProtobufCMessageDescriptor mapping_descriptor = DESCRIPTOR(mapping);

static const ProtobufCFieldDescriptor line_fields[] = {
	ONE(1, line, function_id, UINT64, NULL),
	ONE(2, line, line, INT64, NULL),
	ONE(3, line, column, INT64, NULL),
};
static const ProtobufCMessageDescriptor line_descriptor = DESCRIPTOR(line);

static const ProtobufCFieldDescriptor location_fields[] = {
	ONE(1, location, id, UINT64, NULL),
	ONE(2, location, mapping_id, UINT64, NULL),
	ONE(3, location, addr, UINT64, NULL),
	MANY(4, location, lines, MESSAGE, &line_descriptor),
	ONE(5, location, is_folded, BOOL, NULL),
};
static const ProtobufCMessageDescriptor location_descriptor = DESCRIPTOR(location);

static const ProtobufCFieldDescriptor function_fields[] = {
	ONE(1, function, id, UINT64, NULL),	    ONE(2, function, name, INT64, NULL),
	ONE(3, function, system_name, INT64, NULL), ONE(4, function, file, INT64, NULL),
	ONE(5, function, start_line, INT64, NULL),
};
static const ProtobufCMessageDescriptor function_descriptor = DESCRIPTOR(function);

static const ProtobufCFieldDescriptor profile_fields[] = {
	MANY(1, profile, sample_types, MESSAGE, &value_type_descriptor),
	MANY(2, profile, samples, MESSAGE, &sample_descriptor),
	MANY(3, profile, mappings, MESSAGE, &mapping_descriptor),
	MANY(4, profile, locations, MESSAGE, &location_descriptor),
	MANY(5, profile, functions, MESSAGE, &function_descriptor),
	MANY(6, profile, strings, BYTES, NULL),
	ONE(7, profile, drop_frames, INT64, NULL),
	ONE(8, profile, keep_frames, INT64, NULL),
	ONE(9, profile, time, INT64, NULL),
	ONE(10, profile, duration, INT64, NULL),
	ONE(11, profile, period_type, MESSAGE, &value_type_descriptor),
	ONE(12, profile, period, INT64, NULL),
	MANY(13, profile, comments, INT64, NULL),
	ONE(14, profile, default_type, INT64, NULL),
	ONE(15, profile, documentation_url, INT64, NULL),
};
const ProtobufCMessageDescriptor profile_descriptor = DESCRIPTOR(profile);
