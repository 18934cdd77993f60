# SPDX-License-Identifier: GPL-2.0-only

C_FILES = $(sort $(shell find cmd util format tests Documentation -name '*.[ch]'))
# The rest are programs for tests to record, and are as odd as those tests need.
OWN_SOURCES = $(filter-out tests/e2e/% tests/data/%,$(filter %.c,$(C_FILES)))
LINTS := lint-format lint-includes lint-names lint-licence lint-man lint-gcc lint-clang lint-tidy

.PHONY: lint $(LINTS) compile-all format

lint: packages-lint
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(LINTS)

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	@$(PYTHON) tests/tools/check-layers Documentation/architecture.md

# A name of ours that a library also has, now or later, would silently replace the library's.
lint-names: $(BUILD)/libpjit.a
	@! nm --defined-only --extern-only --print-file-name $< \
		| grep -E ' (g?elf|dwarf|dwfl|dwelf|archive|json|tep)_' \
		| sed 's/$$/: the prefix belongs to a library/' | grep .

lint-licence:
	@! grep -L SPDX-License-Identifier $(OWN_SOURCES) $(filter %.h,$(C_FILES)) \
		| sed 's/$$/: no SPDX line/' | grep .

lint-man:
	@mandoc -T lint -W warning Documentation/*.[1-9]

# The examples include the header by its installed name.
$(BUILD)/Documentation/%: ALL_CPPFLAGS += -Iformat

lint-gcc lint-clang: lint-%:
	@$(MAKE) -s CC=$* BUILD=$(BUILD)/$@ CFLAGS='-O2 -Werror' compile-all

compile-all: $(OWN_SOURCES:%.c=$(BUILD)/%.o)

lint-tidy:
	@$(MAKE) -s $(OWN_SOURCES:%.c=$(BUILD)/%.tidy)

# The object stands for the headers that the source includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	clang-tidy --quiet $< -- $(ALL_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
	touch $@
