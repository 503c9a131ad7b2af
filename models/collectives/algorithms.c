#include "models/collectives/algorithms.h"

const struct algorithm *const algorithms[] = {
    &ring_algorithm,
    &tree_algorithm,
    &halving_doubling_algorithm,
    &recursive_doubling_algorithm,
    &torus_algorithm,
    &nvls_algorithm,
    &nvls_tree_algorithm,
    &sharp_algorithm,
    &in_nic_algorithm,
    &direct_algorithm,
    &all_pairs_algorithm,
    &binomial_algorithm,
    NULL,
};
G_STATIC_ASSERT(G_N_ELEMENTS(algorithms) <= MOST_ALGORITHMS);

bool algorithm_find(const char *name, const struct algorithm **algorithm, GError **error)
{
    const char *names[G_N_ELEMENTS(algorithms) + 1] = {"auto"};
    for (int i = 0; algorithms[i]; i++)
        names[i + 1] = algorithms[i]->name;
    int found = choose("algorithm", name, names, error);
    *algorithm = found > 0 ? algorithms[found - 1] : NULL;
    return found >= 0;
}

unsigned algorithm_bit(const struct algorithm *algorithm)
{
    int index = 0;
    while (algorithms[index] != algorithm)
        index++;
    return 1U << index;
}
