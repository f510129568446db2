# Benchmarks of the programs themselves. They stream with marginctl's own code.
SERVICE_BENCHES := $(call programs,tests/bench/service/*_bench.c)
MARGINCTL_PARTS := $(BUILD)/lib/libmarginctl-parts.a
SNAPSHOTS ?= 100000

$(MARGINCTL_PARTS): $(filter-out %/main.o %/startup.o,$(MARGINCTL_OBJECTS))

$(SERVICE_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/bench/service/stalls.c) \
		$(MARGINCTL_PARTS) $(TEST_SUPPORT) $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(CLIENT_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

.PHONY: bench-interface bench-deadline
bench: bench-interface

bench-interface: $(BUILD)/tests/bench/service/interface_bench all
	@$< $(BUILD)/bin

# Takes SNAPSHOTS / 100 seconds, so it is not a part of `make bench`.
bench-deadline: $(BUILD)/tests/bench/service/deadline_bench all
	@$< $(BUILD)/bin/margind $(SNAPSHOTS)
