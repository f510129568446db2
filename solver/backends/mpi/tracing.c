#include "solver/backends/mpi/tracing.h"

#include "solver/surfaces/table.h"

int tracing_rank_count(const struct ranks *ranks, const struct team *team)
{
	return int_min((TABLE_BANDS + team_size(team) - 1) / team_size(team), ranks->place.count);
}

/* Bands first to end - 1, and where they lie. */
struct share {
	int first, end;
	void *scalars, *metric;
	size_t scalar_bytes, metric_bytes;
};

static struct share share_of(const struct surfaces *table, int rank, int active)
{
	int first = TABLE_BANDS * rank / active, end = TABLE_BANDS * (rank + 1) / active;
	size_t rows = table->rows / TABLE_BANDS, row_terms = METRIC_TERMS * table->harmonics;
	return (struct share){
		.first = first,
		.end = end,
		.scalars = table->scalars + first * rows,
		.metric = table->metric + first * rows * row_terms,
		.scalar_bytes = (end - first) * rows * sizeof *table->scalars,
		.metric_bytes = (end - first) * rows * row_terms * sizeof *table->metric,
	};
}

static void receive_share(struct ranks *ranks, int from, struct surfaces *table, struct share share)
{
	bool traced = false;
	ranks_receive(ranks, from, &traced, sizeof traced);
	if (traced) {
		ranks_receive(ranks, from, share.scalars, share.scalar_bytes);
		ranks_receive(ranks, from, share.metric, share.metric_bytes);
	}
	if (traced && !ranks->broken) {
		table->traced_bands |= (1U << share.end) - (1U << share.first);
	}
}

void tracing_share(struct ranks *ranks, int active, struct surfaces *table, struct team *team,
		   struct arena scratch)
{
	struct margin_verdict unread;
	struct share own = table ? share_of(table, ranks->place.rank, active) : (struct share){0};
	bool traced = table && table_trace_bands(table, own.first, own.end, team,
						 &(struct deadline){0}, scratch, &unread);
	if (ranks->place.rank == 0) {
		for (int rank = 1; table && rank < active; rank++) {
			receive_share(ranks, rank, table, share_of(table, rank, active));
		}
		return;
	}
	ranks_send(ranks, 0, &traced, sizeof traced);
	if (traced) {
		ranks_send(ranks, 0, own.scalars, own.scalar_bytes);
		ranks_send(ranks, 0, own.metric, own.metric_bytes);
	}
}
