/* The order of texts, for sorting. */
#pragma once

#include <string.h>

/* Compares two elements of an array of strings, as qsort and g_ptr_array_sort pass them. */
static inline int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }
