/* The unit of the speed figures, which makes them about the same on a faster or slower machine. */
#ifndef TESTS_SUPPORT_YARDSTICK_H
#define TESTS_SUPPORT_YARDSTICK_H

/* The time that one core takes for 1,024 complex 128 x 128 matrix products in OpenBLAS. */
double yardstick_seconds(void);

/* The value below which the given share of the samples lie. Sorts them. */
double yardstick_quantile(double *samples, int count, double share);

#endif
