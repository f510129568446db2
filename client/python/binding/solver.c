#include "client/python/binding/solver.h"

#include "client/python/binding/snapshot.h"
#include "protocol/codec/text.h"
#include "protocol/messages/limits_json.h"
#include "protocol/web/picture_json.h"

#include <stdlib.h>
#include <string.h>

static bool apply_settings(struct settings *settings, const char *const *words, int count,
			   char *why)
{
	char expected[MARGIN_DETAIL_SIZE];
	for (int i = 0; i + 1 < count; i += 2) {
		if (!settings_set(settings, words[i], words[i + 1], expected)) {
			return text_fail(why, "%s: %s", words[i], expected);
		}
	}
	return true;
}

struct binding_solver *binding_solver_create(const char *const *settings, int count,
					     const struct binding_machine *machine, char *why)
{
	struct binding_solver *made = calloc(1, sizeof *made);
	if (!made) {
		return NULL;
	}
	settings_default(&made->settings);
	if (apply_settings(&made->settings, settings, count, why)) {
		made->solver = settings_create_solver(&made->settings, why);
	}
	if (made->solver) {
		made->checker =
			margin_checker_create(made->solver, machine ? machine->machine : NULL, why);
	}
	if (!made->checker) {
		binding_solver_destroy(made);
		return NULL;
	}
	return made;
}

void binding_solver_destroy(struct binding_solver *solver)
{
	margin_checker_destroy(solver->checker);
	margin_solver_destroy(solver->solver);
	wall_file_free(&solver->wall_file);
	free(solver);
}

bool binding_solver_set_wall(struct binding_solver *solver, const char *wall, const char *rows,
			     char *why)
{
	struct settings *settings = &solver->settings;
	if (!apply_settings(settings, (const char *[]){"wall", wall}, 2, why)) {
		return false;
	}
	if (settings->solver.wall.kind == MARGIN_WALL_OUTLINE) {
		struct wall_file *file = &solver->wall_file;
		wall_file_free(file);
		if (!(rows ? wall_file_parse(rows, strlen(rows), file, why)
			   : wall_file_read(settings->wall_file, file, why))) {
			return text_fail(why, "wall %s: %s", wall, why);
		}
		settings->solver.wall.outline = file->outline;
	}
	return margin_solver_set_wall(solver->solver, &settings->solver.wall, why);
}

bool solver_accept(struct binding_solver *solver, const char *objection)
{
	margin_verdict_clear(&solver->verdict);
	return !objection ||
	       margin_verdict_refuse(&solver->verdict, MARGIN_REASON_BAD_INPUT, "%s", objection);
}

void solver_check(struct binding_solver *solver, const struct margin_snapshot *solved,
		  double time_s)
{
	struct margin_check_call call = {.time_s = time_s};
	margin_check(solver->checker, solved, &call, &solver->verdict);
}

struct binding_reply solver_reply(const struct binding_solver *solver,
				  const struct snapshot_label *label)
{
	struct verdict_message message;
	verdict_message_clear(&message);
	verdict_message_set_result(&message, &solver->verdict);
	settings_name_in_verdict(&solver->settings, &message);
	message.label = *label;
	return reply_verdict(&message);
}

struct binding_reply binding_solve(struct binding_solver *solver,
				   const struct binding_snapshot *snapshot)
{
	const struct snapshot_message *message = &snapshot->loaded.message;
	if (solver_accept(solver, snapshot_objection(snapshot, SNAPSHOT_EQUILIBRIUM))) {
		margin_solve(solver->solver, &message->equilibrium, NULL, &solver->verdict);
		solver_check(solver, &message->equilibrium, message->label.time_s);
	}
	return solver_reply(solver, &message->label);
}

struct binding_reply binding_picture(struct binding_solver *solver, int n)
{
	int index = n == 0 ? picture_choose_mode(&solver->verdict) : -1;
	for (int i = 0; i < solver->verdict.mode_count; i++) {
		index = solver->verdict.modes[i].n == n ? i : index;
	}
	struct margin_picture *picture = malloc(sizeof *picture);
	if (!picture) {
		return (struct binding_reply){0};
	}
	bool drawn = margin_solver_picture(solver->solver, index, NULL, picture);
	json_t *shape = drawn ? picture_to_json(picture, PICTURE_IN_FULL) : json_null();
	free(picture);
	return reply_json(shape);
}

static json_t *refuse_limit(const char *why)
{
	struct margin_limits limits = margin_limits_blank();
	limits.reason = MARGIN_REASON_BAD_INPUT;
	text_fail(limits.detail, "%s", why);
	return limits_to_json(&limits);
}

struct binding_reply binding_limit(struct binding_solver *solver,
				   const struct binding_snapshot *snapshot)
{
	const char *objection = snapshot_objection(snapshot, SNAPSHOT_EQUILIBRIUM);
	if (objection) {
		return reply_json(refuse_limit(objection));
	}
	char why[MARGIN_DETAIL_SIZE];
	struct margin_limit_finder *finder =
		margin_limit_finder_create(&solver->settings.solver, why);
	if (!finder) {
		return reply_json(refuse_limit(why));
	}
	struct margin_limits limits;
	margin_limit_find(finder, &snapshot->loaded.message.equilibrium, NULL, &limits);
	margin_limit_finder_destroy(finder);
	return reply_json(limits_to_json(&limits));
}
