/* With no wall, the field outside is that of a layer of charge on the edge which gives the right
 * flux there. A wall adds the energy of the currents that cancel this field's flux through it.
 * Those come from a Galerkin method, so too few panels make the wall weaker, never stronger.
 *
 *   W_v(open) = -f^H P F^-1 f / (2 pi)        W_v(wall) = W_v(open) + g^H L^-1 g / (2 pi)
 *
 * f is each harmonic's flux through the edge, and P and F give a charge's potential and flux there.
 * g is the open field's flux through the wall, and L the wall's inductance beside the plasma.
 *
 * Every operator is real. A harmonic is two columns: its real part, then its imaginary part. */
#include "solver/vacuum/vacuum.h"

#include "solver/vacuum/layer.h"
#include "solver/vacuum/matrix.h"
#include "solver/vacuum/scratch.h"
#include "solver/vacuum/wall_field.h"
#include "solver/vacuum/wall_shape.h"

/* The exact W_v is Hermitian, and the computed one only as far as it is right: its error is up to
 * forty times its asymmetry. Above this the edge gets more points, and in the end is refused. */
static const double ASYMMETRY_MAX = 3e-4;
static const double REFINEMENTS[] = {1, 1.6, 2.6, 4};

/* A wall current with less than this share of its energy apart from the others is redundant. */
static const double PIVOT_MIN = 1e-7;

struct field {
	struct team *team;
	const struct deadline *deadline;
	struct vacuum_edge given, edge; /* at the problem's points, and at those of the integrals */
	struct polygon wall;		/* empty when there is none */
	struct matrix potential;	/* on the edge, of its charges */
	struct factors flux;		/* through the edge, of its charges */
	struct matrix wanted;		/* the flux of each harmonic */
	struct matrix charge, image;	/* that gives it, and the potential of that charge */
	struct matrix products;		/* of each column with each other */

	struct factors potential_factors;
	struct matrix wall_potential;	     /* on the edge, of the wall's currents */
	struct matrix equivalent, screening; /* charges on the edge, for each such current */
	struct matrix wall_flux;	     /* of each harmonic's open field, through the wall */
	struct factors inductance;
	double *scale;		    /* that gives the inductance a unit diagonal */
	struct matrix wall_current; /* one row a pivot, scaled so that its square is energy */
};

/* exp(i (m theta + n nu)) d theta, by rotation from one m to the next. */
VECTORISED static void fill_harmonics(const struct vacuum_problem *problem, struct field *field)
{
	const struct vacuum_edge *edge = &field->edge;
	int count = edge->count;
	double *restrict step = field->charge.at, *wave = field->wanted.at;
	for (int i = 0; i < count; i++) {
		double phase = problem->m_low * edge->theta[i] + problem->n * edge->nu[i];
		wave[i] = edge->d_theta[i] * cos(phase);
		wave[i + count] = edge->d_theta[i] * sin(phase);
		step[i] = cos(edge->theta[i]);
		step[i + count] = sin(edge->theta[i]);
	}
	for (int m = 1; m < problem->harmonics; m++, wave += 2 * count) {
#pragma omp simd
		for (int i = 0; i < count; i++) {
			double re = wave[i], im = wave[i + count];
			wave[i + 2 * count] = re * step[i] - im * step[i + count];
			wave[i + 3 * count] = re * step[i + count] + im * step[i];
		}
	}
}

static void solve_open(void *context, int task, int member)
{
	(void)member;
	const struct field *field = context;
	struct matrix charge = task_columns(field->charge, task);
	struct matrix image = task_columns(field->image, task);
	solve(field->flux, task_columns(field->wanted, task), charge);
	inner_products(field->potential, charge, 0, image);
	inner_products(field->wanted, image, 0, task_columns(field->products, task));
}

/* conj(a_i) . b_j, from the four products of their real and imaginary columns. */
static double complex harmonic_product(struct matrix products, int i, int j)
{
	const double *re = products.at + 2 * i + 2 * j * products.rows, *im = re + products.rows;
	return (re[0] + im[1]) + I * (im[0] - re[1]);
}

/* energy = base + scale * products, made Hermitian; base may be NULL. Returns whether the two
 * triangles agreed. */
static bool gather_energy(struct matrix products, double scale, const double complex *base,
			  double complex *energy)
{
	int size = products.rows / 2;
	bool sound = true;
	for (int j = 0; j < size; j++) {
		for (int i = j; i >= 0; i--) {
			double complex upper = scale * harmonic_product(products, i, j);
			double complex lower = scale * conj(harmonic_product(products, j, i));
			double complex mean =
				0.5 * (upper + lower) + (base ? base[i + j * size] : 0);
			energy[j + i * size] = conj(mean);
			energy[i + j * size] = mean;
			double own = creal(energy[j + j * size]),
			       other = creal(energy[i + i * size]);
			double error = square(creal(upper - lower)) + square(cimag(upper - lower));
			sound &= own > 0 && error < square(ASYMMETRY_MAX) * own * other;
		}
	}
	return sound;
}

static bool refuse_inaccurate(const struct vacuum_problem *problem, struct margin_verdict *verdict)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
				     "the vacuum field of n = %d cannot be resolved on this edge",
				     problem->n);
}

static bool refuse_late(struct margin_verdict *verdict)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_LATE,
				     "the deadline passed while the vacuum field was found");
}

/* Runs a task for each run of a matrix's columns. */
static bool run_columns(struct field *field, struct matrix matrix, team_task *task)
{
	return team_run_until(field->team, task_count(matrix), task, field, field->deadline);
}

static bool take_open_field(const struct vacuum_problem *problem, struct field *field,
			    struct arena *arena)
{
	int points = field->edge.count, columns = 2 * problem->harmonics;
	field->potential = take_matrix(arena, points, points);
	field->flux = take_factors(arena, points);
	field->wanted = take_matrix(arena, points, columns);
	field->charge = take_matrix(arena, points, columns);
	field->image = take_matrix(arena, points, columns);
	field->products = take_matrix(arena, columns, columns);
	return !arena->exhausted;
}

static bool open_energy(const struct vacuum_problem *problem, struct field *field,
			struct arena *arena, double complex *open, struct margin_verdict *verdict)
{
	size_t start = arena->used;
	for (size_t i = 0; i < sizeof REFINEMENTS / sizeof *REFINEMENTS; i++) {
		arena->used = start;
		if (!edge_resample(problem, &field->given, &field->wall, REFINEMENTS[i], arena,
				   &field->edge, verdict)) {
			return false;
		}
		if (!take_open_field(problem, field, arena)) {
			return scratch_refuse(verdict);
		}
		fill_harmonics(problem, field);
		if (!layer_matrices(&field->edge, problem->n, field->team, field->deadline,
				    field->potential.at, field->flux.matrix.at)) {
			return refuse_late(verdict);
		}
		factor(field->flux);
		if (!run_columns(field, field->wanted, solve_open)) {
			return refuse_late(verdict);
		}
		if (gather_energy(field->products, -1 / TAU, NULL, open)) {
			return true;
		}
	}
	return refuse_inaccurate(problem, verdict);
}

/* The plasma shuts out the wall's field, which lowers its inductance. Inside the edge that field
 * equals the field of the charge c = potential^-1 wall_potential, so its flux is (flux + 1) c, and
 * the charge that cancels it is -(1 + flux^-1) c. */
static void screen_wall(void *context, int task, int member)
{
	(void)member;
	const struct field *field = context;
	struct matrix equivalent = task_columns(field->equivalent, task);
	struct matrix screening = task_columns(field->screening, task);
	solve(field->potential_factors, task_columns(field->wall_potential, task), equivalent);
	solve(field->flux, equivalent, screening);
	for (int i = 0; i < screening.rows * screening.columns; i++) {
		screening.at[i] += equivalent.at[i];
	}
	inner_products(field->wall_potential, screening, 1,
		       task_columns(field->inductance.matrix, task));
}

/* Cholesky's factor of the symmetric part, with pivoting; returns the rank. Currents whose energy
 * is lost in the quadrature's error are left out, which can only weaken the wall. */
static int factor_inductance(const struct field *field, double *work)
{
	int size = field->inductance.matrix.rows;
	double *at = field->inductance.matrix.at, *scale = field->scale;
	for (int j = 0; j < size; j++) {
		scale[j] = 1 / sqrt(fabs(at[j + j * size]));
	}
	for (int j = 0; j < size; j++) {
		for (int i = j; i < size; i++) {
			at[i + j * size] =
				0.5 * (at[i + j * size] + at[j + i * size]) * scale[i] * scale[j];
		}
	}
	lapack_int rank = 0;
	LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', size, at, size, field->inductance.pivots, &rank,
			    PIVOT_MIN, work);
	return rank;
}

static void solve_wall(void *context, int task, int member)
{
	(void)member;
	const struct field *field = context;
	struct matrix flux = task_columns(field->wall_flux, task);
	struct matrix current = task_columns(field->wall_current, task);
	inner_products(field->wall_potential, task_columns(field->charge, task), 0, flux);
	for (int j = 0; j < current.columns; j++) {
		for (int i = 0; i < current.rows; i++) {
			int vertex = field->inductance.pivots[i] - 1;
			current.at[i + j * current.rows] =
				field->scale[vertex] * flux.at[vertex + j * flux.rows];
		}
	}
	cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, current.rows,
		    current.columns, 1, field->inductance.matrix.at, flux.rows, current.at,
		    current.rows);
}

static void square_currents(void *context, int task, int member)
{
	(void)member;
	const struct field *field = context;
	inner_products(field->wall_current, task_columns(field->wall_current, task), 0,
		       task_columns(field->products, task));
}

/* Follows open_energy(), and leaves the wall's share of the energy in the products. */
static bool wall_products(const struct vacuum_problem *problem, struct field *field,
			  struct arena *arena, struct margin_verdict *verdict)
{
	int points = field->edge.count, vertices = field->wall.count;
	field->potential_factors =
		(struct factors){field->potential, ARENA_ARRAY(arena, lapack_int, points)};
	field->wall_potential = take_matrix(arena, points, vertices);
	field->equivalent = take_matrix(arena, points, vertices);
	field->screening = take_matrix(arena, points, vertices);
	field->inductance = take_factors(arena, vertices);
	field->wall_flux = take_matrix(arena, vertices, field->charge.columns);
	field->wall_current = take_matrix(arena, vertices, field->charge.columns);
	field->scale = ARENA_ARRAY(arena, double, vertices);
	double *work = ARENA_ARRAY(arena, double, 2 * vertices);
	if (arena->exhausted ||
	    !wall_field_matrices(&field->wall, &field->edge, problem->n, field->team,
				 field->deadline, *arena, field->inductance.matrix.at,
				 field->wall_potential.at)) {
		return deadline_passed(field->deadline) ? refuse_late(verdict)
							: scratch_refuse(verdict);
	}
	factor(field->potential_factors);
	if (!run_columns(field, field->wall_potential, screen_wall)) {
		return refuse_late(verdict);
	}
	field->wall_current.rows = factor_inductance(field, work);
	if (field->wall_current.rows == 0) {
		return refuse_inaccurate(problem, verdict);
	}
	return (run_columns(field, field->charge, solve_wall) &&
		run_columns(field, field->charge, square_currents)) ||
	       refuse_late(verdict);
}

static bool has_wall(const struct vacuum_problem *problem)
{
	return problem->wall && problem->wall->kind != MARGIN_WALL_NONE;
}

/* The edge as given, and the wall's panels if there is a wall. */
static bool find_shapes(const struct vacuum_problem *problem, struct arena *arena,
			struct vacuum_edge *given, struct polygon *wall,
			struct margin_verdict *verdict)
{
	assert(problem->n >= 1 && problem->count >= 32 && problem->count <= EDGE_POINTS_MAX);
	if (!edge_from_problem(problem, arena, given)) {
		return scratch_refuse(verdict);
	}
	for (int i = 0; i < given->count; i++) {
		if (!(given->r[i] > 0 && isfinite(given->turn[i] + given->nu[i]))) {
			refuse_inaccurate(problem, verdict);
			return false;
		}
	}
	return !has_wall(problem) || wall_shape_panels(problem, given, arena, wall, verdict);
}

bool vacuum_energy(const struct vacuum_problem *problem, struct team *team, struct arena scratch,
		   double complex *open, double complex *walled, struct margin_verdict *verdict)
{
	struct field field = {.team = team, .deadline = &problem->deadline};
	if (!find_shapes(problem, &scratch, &field.given, &field.wall, verdict) ||
	    !open_energy(problem, &field, &scratch, open, verdict)) {
		return false;
	}
	if (!has_wall(problem)) {
		return true;
	}
	return wall_products(problem, &field, &scratch, verdict) &&
	       (gather_energy(field.products, 1 / TAU, open, walled) ||
		refuse_inaccurate(problem, verdict));
}

bool vacuum_wall_currents(const struct vacuum_problem *problem, struct team *team,
			  struct arena *arena, struct vacuum_currents *currents)
{
	struct margin_verdict unread;
	struct field field = {.team = team, .deadline = &problem->deadline};
	double complex *open = ARENA_ARRAY(arena, double complex, square(problem->harmonics));
	margin_verdict_clear(&unread);
	bool found = open && find_shapes(problem, arena, &field.given, &field.wall, &unread) &&
		     open_energy(problem, &field, arena, open, &unread) &&
		     wall_products(problem, &field, arena, &unread);
	*currents = (struct vacuum_currents){
		field.wall,  field.wall_current.rows,	 field.inductance.pivots,
		field.scale, field.inductance.matrix.at, field.wall_current.at};
	return found;
}

int vacuum_wall_outline(const struct vacuum_problem *problem, struct arena scratch, int capacity,
			float *r_m, float *z_m)
{
	struct margin_verdict unread;
	struct vacuum_edge given;
	struct polygon wall = {0};
	margin_verdict_clear(&unread);
	if (!find_shapes(problem, &scratch, &given, &wall, &unread)) {
		return 0;
	}
	int count = int_min(wall.count, capacity);
	for (int i = 0; i < count; i++) {
		r_m[i] = (float)wall.r[i * wall.count / count];
		z_m[i] = (float)wall.z[i * wall.count / count];
	}
	return count;
}
