/* What two solutions of different resolution say about stability. */
#ifndef SOLVER_JUDGING_JUDGEMENT_H
#define SOLVER_JUDGING_JUDGEMENT_H

#include "solver/verdict.h"

/* One solution's figures. */
struct estimate {
	bool definite; /* the factorisation at shift 0 completed */
	double margin; /* NaN when the plasma is unstable with its edge held */
	double lambda;
};

/* What no resolution removes. All zero: nothing. */
struct doubts {
	double share; /* of 1 + |margin| */
	double of_holding,
		of_balance;   /* in margin: from a held core, and the snapshot's imbalance */
	bool may_be_internal; /* the snapshot may as well be unstable with its edge held */
	bool may_be_stable;   /* or, where it is, stable */
	bool balance_lowers;  /* the other reading of the snapshot has the lower margin */
	bool walled;

	/* What that reading adds to the first rung's margin and, to first order, to its lambda. */
	double margin_change, lambda_change;
};

/* Their part of a margin's error. */
double judgement_error_of(struct doubts doubts, double margin);

/* `error` includes the doubts' part. */
bool judgement_sign_is_sure(double margin, double error, struct doubts doubts);

/* Whether it would be at any resolution, with the margin moved by up to `leeway`. */
bool judgement_sign_could_be_sure(double margin, double leeway, struct doubts doubts);

struct judgement {
	enum margin_outcome verdict;
	enum margin_reason reason;
	double margin_error;
	double distance; /* between the two margins */
	bool settled;	 /* a finer solve would add nothing that matters */
};

struct refinement {
	struct estimate fine, coarse;
	const struct judgement *of_coarse; /* NULL when that is the first solution */
	bool hurried;			   /* the coarse one is below the usual resolution */
};

/* Judges a solution by how far it is from the next coarser one. */
struct judgement judgement_of_refined(struct refinement refinement, struct doubts doubts);

struct given_resolution {
	struct estimate given, chosen;
	struct judgement of_chosen;
};

/* Judges a solution at a resolution that the user gave by one at the chosen resolution. */
struct judgement judgement_of_given(struct given_resolution pair, struct doubts doubts);

/* A finer solve that was cut short had already failed the factorisation that proves stability. */
struct judgement judgement_contradicted(struct judgement judgement);

#endif
