# Each NAME_fuzz.c is a libFuzzer target. `make fuzz` runs them all, and `make fuzz-NAME` one, for
# FUZZ_SECONDS each. FUZZ_SEEDS_NAME lists folders of first inputs. Findings go to build/fuzz.
FUZZ_SECONDS ?= 5
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_CFLAGS = $(LANGUAGE) $(CPPFLAGS) -O1 -g -pthread -Wno-psabi -fsanitize=address,undefined \
	-fno-sanitize-recover=all
# The vector kernels are the usual build's: they hold most of a solve's time and no parsing.
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/obj/%.o,$(call sources,solver protocol)) \
	$(KERNEL_OBJECTS)

FUZZ_SEEDS_geqdsk := tests/data/small
FUZZ_SEEDS_loader := tests/fuzz/loader tests/data/golden
FUZZ_SEEDS_measurements := tests/fuzz/measurements
FUZZ_SEEDS_message := tests/data/golden
FUZZ_SEEDS_settings := tests/fuzz/settings

$(FUZZ_BUILD)/obj/%.o: %.c
	$(call making,CC) $(FUZZ_CC) $(FUZZ_CFLAGS) $(FUZZ_COVERAGE) -MMD -MP -c $< -o $@

# Tracing comparisons finds a parser's keywords, but only slows the numerical loops.
FUZZ_COVERAGE := -fsanitize=fuzzer-no-link
$(FUZZ_BUILD)/obj/solver/%.o: FUZZ_COVERAGE += -fno-sanitize-coverage=trace-cmp

$(FUZZ_BUILD)/libfuzzed.a: $(FUZZ_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(FUZZ_BUILD)/%_fuzz: $(FUZZ_BUILD)/obj/tests/fuzz/%_fuzz.o $(FUZZ_BUILD)/libfuzzed.a
	$(call making,LINK) $(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(PROTOCOL_LIBS) $(SOLVER_LIBS)

.PHONY: fuzz
fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))

fuzz-%: $(FUZZ_BUILD)/%_fuzz
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	OPENBLAS_NUM_THREADS=1 $< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -verbosity=0 \
		-print_final_stats=1 -print_funcs=0 -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(FUZZ_BUILD)/corpus/$* $(FUZZ_SEEDS_$*)

-include $(shell find $(FUZZ_BUILD)/obj -name '*.d' 2>/dev/null)
