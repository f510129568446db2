#include "solver/reconstruction/conventions.h"
#include "solver/reconstruction/reconstructor.h"
#include "solver/reconstruction/remarks.h"

#include <stdio.h>
#include <string.h>

/* Address space, enough for the largest machine; pages are touched only as needed. */
static const size_t ARENA_BYTES = (size_t)128 << 20;

enum { SENSORS_MIN = 12 };

/* With fewer sound channels for each one left out, it is more likely the fit that is wrong. */
enum { SOUND_PER_FAULTY = 4, SOUND_PER_FAULTY_MSE = 3 };

/* As if the sensors were this many sigmas, squared, from the first guess. */
static const double COLD_MISFIT = 400;

/* There is no plasma below the current at which one that filled the limiter would have this q. */
static const double NO_PLASMA_Q = 100, NO_PLASMA_LEAST_FIELD_T = 0.1;

/* The sensors see a plasma from this many of their sigmas. The Ip channel contradicts sensors that
 * see none from so many of the least currents, plus so many of its own sigmas. */
static const double SEEN_SIGMAS = 3, LIVE_CURRENTS = 2, LIVE_SIGMAS = 5;

struct margin_reconstructor *margin_reconstructor_create(const struct margin_machine *machine,
							 char why[MARGIN_DETAIL_SIZE])
{
	struct box box = outline_box(machine->limiter);
	if (machine->count[MARGIN_LOOPS] + machine->count[MARGIN_PROBES] < SENSORS_MIN) {
		snprintf(why, MARGIN_DETAIL_SIZE, "a fit needs at least %d flux loops and probes",
			 SENSORS_MIN);
		return NULL;
	}
	if (!(box_half_width_m(box) > 0 && box_half_height_m(box) > 0 && box.low.r_m > 0)) {
		snprintf(why, MARGIN_DETAIL_SIZE, "the limiter must enclose an area at R above 0");
		return NULL;
	}
	snprintf(why, MARGIN_DETAIL_SIZE, "not enough memory for the machine's Green's tables");
	struct arena arena;
	if (!arena_create(&arena, ARENA_BYTES)) {
		return NULL;
	}
	struct margin_reconstructor *self = ARENA_ARRAY(&arena, struct margin_reconstructor, 1);
	memset(self, 0, sizeof *self);
	struct fit *fit = &self->fit;
	bool tabulated = pusher_create(&self->pusher, &arena) &&
			 tables_create(&fit->tables, machine, &arena) &&
			 prior_tabulate(&fit->prior);
	if (tabulated) {
		channels_create(&fit->channels, &fit->tables, &arena);
		survey_prepare(&fit->tables, &fit->shapes, &arena, &self->moments);
	}
	self->arena = arena;
	if (!tabulated || arena.exhausted) {
		margin_reconstructor_destroy(self);
		return NULL;
	}
	why[0] = '\0';
	return self;
}

void margin_reconstructor_destroy(struct margin_reconstructor *reconstructor)
{
	if (reconstructor) {
		pusher_destroy(&reconstructor->pusher);
		struct arena arena = reconstructor->arena;
		arena_destroy(&arena);
	}
}

const struct margin_fit *margin_reconstructor_fit(const struct margin_reconstructor *reconstructor)
{
	return &reconstructor->report;
}

const struct margin_snapshot *
margin_reconstructor_export(struct margin_reconstructor *reconstructor)
{
	if (reconstructor->report.snapshot) {
		free_snapshot_trace(&reconstructor->record);
	}
	return reconstructor->report.snapshot;
}

static bool check_counts(const struct margin_machine *machine,
			 const struct margin_magnetics *magnetics, struct margin_verdict *verdict)
{
	static const char *const names[] = {"coils", "passive circuits", "flux loops", "probes"};
	for (int group = 0; group < MARGIN_GROUPS; group++) {
		int count = magnetics->count[group];
		if (count != machine->count[group] && (count != 0 || group == MARGIN_COILS)) {
			return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
						     "the slice has %d %s and the machine has %d",
						     count, names[group], machine->count[group]);
		}
	}
	bool points_fit = magnetics->pressure_count >= 0 && magnetics->mse_count >= 0 &&
			  magnetics->pressure_count <= MARGIN_PRESSURE_POINTS_MAX &&
			  magnetics->mse_count <= MARGIN_MSE_POINTS_MAX;
	return points_fit ||
	       margin_verdict_refuse(
		       verdict, MARGIN_REASON_BAD_INPUT,
		       "a slice may have at most %d pressure points and %d MSE channels",
		       MARGIN_PRESSURE_POINTS_MAX, MARGIN_MSE_POINTS_MAX);
}

static double least_plasma_current(struct box box, double r_bt_tm)
{
	double r = box_centre(box).r_m, field = fmax(fabs(r_bt_tm) / r, NO_PLASMA_LEAST_FIELD_T);
	return TAU * square(box_half_width_m(box)) * field / (MU0 * r * NO_PLASMA_Q);
}

static bool matches_magnetics(const struct channels *channels)
{
	int sensors = channels_sensor_misfit(channels).used;
	struct channel_misfit misfit = channels_misfit(channels);
	return sensors >= SENSORS_MIN && SOUND_PER_FAULTY * misfit.left_out <= sensors &&
	       misfit.chi_squared <= MISMATCH * sensors;
}

/* With the wrong sign or unit, the few channels that stay in the fit are wrong too. */
static bool matches_mse(const struct channels *channels)
{
	struct channel_misfit misfit = channels_mse_misfit(channels);
	bool few_faults =
		misfit.left_out <= 1 || SOUND_PER_FAULTY_MSE * misfit.left_out <= misfit.used;
	return few_faults && misfit.chi_squared <= square(CONSTRAINT_UNMET_SIGMAS) * misfit.used;
}

static enum fit_status converge(struct margin_reconstructor *self)
{
	enum fit_status status = fit_converge(&self->fit, &self->solution, SCREEN_CLEAR, NULL);
	if (status == FIT_CONVERGED && !matches_magnetics(&self->fit.channels)) {
		status = fit_converge(&self->fit, &self->solution, SCREEN_KEEN, NULL);
	}
	return status;
}

/* Every slice starts from its own survey, so that none depends on the one before. */
static enum fit_status converge_from(struct margin_reconstructor *self, enum seed seed,
				     const struct survey *survey)
{
	struct fit *fit = &self->fit;
	struct picard *picard = &self->solution.picard;
	struct point centre = seed == SEED_BROAD ? box_centre(fit->tables.box) : survey->centre;
	picard_seed(picard, &fit->tables, seed, centre, fit->ip_a, &fit->shapes);
	tables_add_circuit_flux(&fit->tables, survey->currents_a, picard->psi);
	self->solution.model = (struct model){.prior = &fit->prior};
	self->solution.misfit = COLD_MISFIT;
	return plasma_find(&fit->tables, picard->psi, &picard->plasma) ? converge(self) : FIT_LOST;
}

static enum fit_status converge_from_any_seed(struct margin_reconstructor *self,
					      const struct survey *survey)
{
	enum fit_status status = FIT_LOST;
	for (int seed = 0; seed < SEEDS; seed++) {
		status = converge_from(self, seed, survey);
		if (status == FIT_LATE ||
		    (status == FIT_CONVERGED && matches_magnetics(&self->fit.channels))) {
			break;
		}
	}
	return status;
}

static bool refuse_mismatch(const struct margin_reconstructor *self, struct margin_verdict *verdict)
{
	const struct channels *channels = &self->fit.channels;
	return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
				     "no equilibrium matches the measurements: chi-squared is %.4g "
				     "over %d channels, with %d more left out",
				     self->report.chi_squared, self->report.channels_used,
				     channels->regression.left_out_count);
}

static bool refuse_mse(struct margin_verdict *verdict)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
				     "no equilibrium matches both the magnetics and the MSE: check "
				     "that each pitch is B_Z / B_phi, with its sign");
}

static bool check_converged(enum fit_status status, struct margin_verdict *verdict)
{
	if (status == FIT_LATE) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_LATE,
					     "the deadline passed during the reconstruction");
	}
	return status == FIT_CONVERGED ||
	       margin_verdict_refuse(
		       verdict, MARGIN_REASON_UNRESOLVED, "the reconstruction did not converge%s",
		       status == FIT_LOST ? ": it found no closed flux surfaces" : "");
}

static bool accept(struct margin_reconstructor *self, struct margin_verdict *verdict)
{
	struct fit *fit = &self->fit;
	channels_report(&fit->channels, &self->report);
	remarks_name_faults(&fit->channels, verdict);
	if (!matches_mse(&fit->channels)) {
		return refuse_mse(verdict);
	}
	if (!matches_magnetics(&fit->channels)) {
		return refuse_mismatch(self, verdict);
	}
	const char *unmet = constraints_unmet(&fit->constraints, self->solution.model.amplitudes);
	if (unmet) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "no equilibrium matches both the magnetics and the %s",
					     unmet);
	}
	if (fit->tables.machine->limiter_is_estimated &&
	    !plasma_is_diverted(&self->solution.picard.plasma)) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"the plasma may rest on a limiter, and the machine file "
			"has none: add wall.description_2d");
	}
	if (!fit_record(fit, &self->solution, fit->magnetics->r_bt_tm.value, &self->record)) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"R*Bt is too small for the fitted current and pressure");
	}
	remarks_describe_fit(fit, verdict);
	self->record.snapshot.line_density_m3 = fit->magnetics->line_density_m3;
	self->report.snapshot = &self->record.snapshot;
	return true;
}

static bool refuse_no_plasma(double ip_a, struct margin_verdict *verdict)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_NO_PLASMA,
				     "the current inside the limiter is only %.1f kA",
				     fabs(ip_a) / 1e3);
}

/* Sensors that have all gone silent must not pass for the end of a discharge. */
static bool refuse_without_current(struct margin_reading ip, double seen_a, double least_ip_a,
				   struct margin_verdict *verdict)
{
	double clearly_live_a = LIVE_CURRENTS * least_ip_a + LIVE_SIGMAS * fmax(ip.sigma, 0);
	if (fabs(ip.value) > clearly_live_a) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"ip is %.4g kA, but the loops and probes see no plasma", ip.value / 1e3);
	}
	return refuse_no_plasma(seen_a, verdict);
}

static bool check_field_with_plasma(const struct fit *fit, struct margin_verdict *verdict)
{
	struct margin_reading r_bt = fit->magnetics->r_bt_tm;
	if (!isfinite(r_bt.value) || isinf(r_bt.sigma) || r_bt.value == 0) {
		return margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"b_field_tor_vacuum_r is missing or zero, and no other "
			"channel can stand in for it");
	}
	return conventions_check_field(&fit->tables, r_bt.value, true, verdict);
}

/* To tell whether it is the MSE that keeps a fit from converging. */
static bool converges_without_mse(struct margin_reconstructor *self, const struct survey *survey,
				  double least_ip_a)
{
	struct channels *channels = &self->fit.channels;
	channels_load(channels, self->fit.magnetics, least_ip_a);
	channels->sign = copysign(1, survey->ip_a);
	return converge_from_any_seed(self, survey) == FIT_CONVERGED && matches_magnetics(channels);
}

static bool fit_plasma(struct margin_reconstructor *self, const struct survey *survey,
		       double least_ip_a, struct margin_verdict *verdict)
{
	struct fit *fit = &self->fit;
	fit->ip_a = fabs(survey->ip_a);
	fit->channels.sign = copysign(1, survey->ip_a);
	channels_load_mse(&fit->channels, fit->magnetics);
	enum fit_status status = converge_from_any_seed(self, survey);
	if (check_converged(status, verdict) && accept(self, verdict)) {
		return true;
	}
	if (status == FIT_LATE) {
		return false;
	}
	/* Eddy currents that nothing measures can look like a small plasma that will not fit. */
	struct margin_reading ip = fit->magnetics->ip_a;
	if (!isinf(ip.sigma) && fabs(ip.value) < least_ip_a) {
		return refuse_no_plasma(ip.value, verdict);
	}
	if (status != FIT_CONVERGED && fit->magnetics->mse_count > 0 &&
	    converges_without_mse(self, survey, least_ip_a)) {
		return refuse_mse(verdict);
	}
	return false;
}

static bool reconstruct(struct margin_reconstructor *self, struct margin_verdict *verdict)
{
	struct fit *fit = &self->fit;
	struct margin_reading r_bt = fit->magnetics->r_bt_tm, ip = fit->magnetics->ip_a;
	bool has_field = isfinite(r_bt.value) && !isinf(r_bt.sigma);
	if (has_field && !conventions_check_field(&fit->tables, r_bt.value, false, verdict)) {
		return false;
	}
	double least_ip = least_plasma_current(fit->tables.box, has_field ? r_bt.value : 0);
	channels_load(&fit->channels, fit->magnetics, least_ip);
	struct survey survey;
	int sensors = channels_sensor_misfit(&fit->channels).used;
	if (sensors < SENSORS_MIN || !survey_take(&fit->channels, &self->moments, &survey)) {
		remarks_name_faults(&fit->channels, verdict);
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "%d usable loops and probes cannot determine a plasma",
					     sensors);
	}
	/* Between discharges the sensors read little but noise, which fits no sign. */
	bool reads_current = !(fabs(ip.value) < least_ip) || isinf(ip.sigma);
	if (reads_current && !conventions_check_signs(&fit->channels, &self->moments,
						      fit->magnetics, least_ip, verdict)) {
		return false;
	}
	if (fabs(survey.ip_a) < fmax(least_ip, SEEN_SIGMAS * survey.ip_sigma_a)) {
		return refuse_without_current(ip, survey.ip_a, least_ip, verdict);
	}
	if (!check_field_with_plasma(fit, verdict)) {
		return false;
	}
	return fit_plasma(self, &survey, least_ip, verdict);
}

bool margin_reconstruct(struct margin_reconstructor *reconstructor,
			const struct margin_magnetics *magnetics, const struct margin_call *call,
			struct margin_verdict *verdict)
{
	int64_t start_ns = clock_mono_ns();
	struct fit *fit = &reconstructor->fit;
	margin_verdict_clear(verdict);
	reconstructor->report = (struct margin_fit){.chi_squared = NAN, .loop_offset_wb = NAN};
	fit->magnetics = magnetics;
	fit->iterations = 0;
	fit->deadline = call ? (struct deadline){call->deadline_mono_ns, call->cancel}
			     : (struct deadline){0};
	bool accepted = check_counts(fit->tables.machine, magnetics, verdict) &&
			reconstruct(reconstructor, verdict);
	reconstructor->report.iterations = fit->iterations;
	verdict->elapsed_ms = reconstructor->report.elapsed_ms =
		1e-6 * (double)(clock_mono_ns() - start_ns);
	return accepted;
}
