# The figures of docs/validation.md. Equilibria that fail `make survey` are left in build/survey.
# A new SURVEY_FIRST draws fresh members of the family.
SURVEY_FIRST ?= 3000
SURVEY_MEMBERS ?= 210
SURVEY_FILES ?= $(or $(wildcard ../shared/equilibria/*/*.geqdsk),$(wildcard tests/data/*.geqdsk))
SURVEY_BASES ?= $(wildcard ../shared/equilibria/public/diiid-145419-efit.geqdsk \
	../shared/discharges/diiid-145380/g145380.0*)
SURVEYS := $(addprefix $(BUILD)/tests/survey/,survey misstated streams)

$(SURVEYS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) $(SOLVER_LIBS)

.PHONY: survey survey-misstated survey-streams
survey: $(BUILD)/tests/survey/survey
	@mkdir -p $(BUILD)/survey
	@$< $(SURVEY_FIRST) $(SURVEY_MEMBERS) $(BUILD)/survey $(SURVEY_FILES)

survey-misstated: $(BUILD)/tests/survey/misstated
	@$< $(SURVEY_FIRST) $(SURVEY_MEMBERS) $(SURVEY_FILES)

survey-streams: $(BUILD)/tests/survey/streams
	@$< $(SURVEY_FIRST) $(SURVEY_BASES)
