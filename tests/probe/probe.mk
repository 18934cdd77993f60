# SPDX-License-Identifier: GPL-2.0-only
# Lets the end-to-end tests compare a library's own answers with those of another tool.

$(BUILD)/probe: $(BUILD)/tests/probe/probe.o $(BUILD)/libpjit.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LIBS)

test-programs check-e2e: $(BUILD)/probe
check-e2e: export PROBE := $(BUILD)/probe

-include $(BUILD)/tests/probe/probe.d
