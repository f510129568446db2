/* From magnetic measurements to an equilibrium, and on to its verdict. */
#ifndef SOLVER_RECONSTRUCTION_RECONSTRUCTION_H
#define SOLVER_RECONSTRUCTION_RECONSTRUCTION_H

#include "solver/magnetics.h"
#include "solver/margin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Owns one machine's Green's tables and all working memory. It keeps nothing of the slices that
 * came before. One thread uses it at a time. */
struct margin_reconstructor;

/* Computes the tables, in well under a second. The machine is borrowed for the reconstructor's
 * life. On failure returns NULL and says why. */
struct margin_reconstructor *margin_reconstructor_create(const struct margin_machine *machine,
							 char why[MARGIN_DETAIL_SIZE]);
void margin_reconstructor_destroy(struct margin_reconstructor *reconstructor);

/* The counterpart of margin_solve() for measurements: fits them, solves, and widens each
 * margin_error by the fit's uncertainty. Sensors left out are named in equilibrium.assumed. Always
 * fills the verdict and never allocates. call may be NULL, and its only_n and edge_psi_n are
 * unused. Its history spares work on a slice that is like the last few. The early word comes when
 * the best fit is unstable and its uncertainty is still to be found; the verdict that follows may
 * then be marginal. */
void margin_solve_magnetics(struct margin_reconstructor *reconstructor,
			    struct margin_solver *solver, const struct margin_magnetics *magnetics,
			    const struct margin_call *call, struct margin_verdict *verdict);

/* How each line of equilibrium.assumed that names faulty channels begins. */
#define MARGIN_LEFT_OUT "left out: "

/* The format of an MSE channel's name, from its place in the slice's list. */
#define MARGIN_MSE_NAME "mse[%d]"

enum margin_channel_state {
	MARGIN_CHANNEL_OFF,	 /* switched off by its sigma, or not supplied */
	MARGIN_CHANNEL_LEFT_OUT, /* found faulty */
	MARGIN_CHANNEL_FIXED,
	MARGIN_CHANNEL_USED,
};

struct margin_channel_fit {
	enum margin_channel_state state;
	const char *fault; /* when left out: "not a number", "dead", "reversed", ... */
	double measured, sigma, fitted, chi_squared;
};

/* How the last slice was fitted. */
struct margin_fit {
	const struct margin_snapshot *snapshot; /* NULL unless the fit was accepted */
	int iterations;
	double elapsed_ms;  /* of the fit alone */
	int extra_solves;   /* spent on the uncertainty */
	double chi_squared; /* over the channels in use */
	int channels_used;
	double loop_offset_wb;
	struct margin_channel_fit ip;
	/* In the machine's order. NULL, and ip is blank, unless the iteration converged. */
	const struct margin_channel_fit *channels[MARGIN_GROUPS];
	int mse_count; /* 0 likewise */
	const struct margin_channel_fit *mse;
};

/* Borrowed until the reconstructor is next used. */
const struct margin_fit *margin_reconstructor_fit(const struct margin_reconstructor *reconstructor);

/* The last accepted fit with q and the boundary added, as a G-EQDSK file needs; that takes some
 * milliseconds. NULL when there is none. Borrowed likewise. */
const struct margin_snapshot *
margin_reconstructor_export(struct margin_reconstructor *reconstructor);

/* The fit alone, with no stability solve. False, with the cause in the verdict, when there is no
 * equilibrium to give. */
bool margin_reconstruct(struct margin_reconstructor *reconstructor,
			const struct margin_magnetics *magnetics, const struct margin_call *call,
			struct margin_verdict *verdict);

#ifdef __cplusplus
}
#endif

#endif
