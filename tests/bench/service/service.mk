# Benchmarks of the programs themselves. They stream with marginctl's own code.
SERVICE_BENCHES := $(call programs,bench,tests/bench/service)
MARGINCTL_PARTS := $(BUILD)/lib/libmarginctl-parts.a

# ROW is all, 1 to 4, or processes. BASE is usual, simulated, or the G-EQDSK file of an H-mode.
ROW ?= all
SEED ?= 1
BASE ?= usual
SNAPSHOTS ?= 100000
HZ ?= 500

$(MARGINCTL_PARTS): $(filter-out %/main.o %/startup.o,$(MARGINCTL_OBJECTS))

$(SERVICE_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o \
		$(call objects,$(addprefix tests/bench/service/,stalls.c workloads.c)) \
		$(MARGINCTL_PARTS) $(TEST_SUPPORT) $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(CLIENT_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

.PHONY: bench-interface bench-deadline
bench: bench-interface

bench-interface: $(BUILD)/tests/bench/service/interface_bench all
	@$< $(BUILD)/bin $(ROW) $(SEED) $(BASE) $(MARGIND_OPTIONS)

# Takes SNAPSHOTS / HZ seconds, so it is not a part of `make bench`.
bench-deadline: $(BUILD)/tests/bench/service/deadline_bench all
	@$< $(BUILD)/bin/margind $(SNAPSHOTS) $(SEED) $(BASE) $(HZ)
