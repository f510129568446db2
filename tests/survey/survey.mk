# `make survey`: the figures of docs/accuracy.md. Equilibria that fail are left in build/survey.
SURVEY_MEMBERS ?= 280
SURVEY_FILES ?= $(or $(wildcard ../shared/equilibria/*/*.geqdsk),$(wildcard tests/data/*.geqdsk))

$(BUILD)/tests/survey/survey: $(BUILD)/obj/tests/survey/survey.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) $(SOLVER_LIBS)

.PHONY: survey
survey: $(BUILD)/tests/survey/survey
	@mkdir -p $(BUILD)/survey
	@$< $(SURVEY_MEMBERS) $(BUILD)/survey $(SURVEY_FILES)
