/* Made-up checks of a first rung against finer ones, all of one plasma. */
#ifndef TESTS_SUPPORT_CROSS_CHECKS_H
#define TESTS_SUPPORT_CROSS_CHECKS_H

#include "solver/judging/recall_rule.h"

extern const struct likeness PLASMA;

/* A rung whose lowest mode is the margin's own. */
struct estimate at(double margin);

/* The finer rungs took `drop` from the first one's margin. */
struct cross_check check_of(double margin, double drop, double balance_doubt);

struct recollection after_two(struct cross_check earlier, struct cross_check later);
void grow_older(struct recollection *memory, int snapshots);

#endif
