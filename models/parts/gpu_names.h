/* Which part a GPU is, from the name that its driver gives: "a100-sxm-40gb" for "NVIDIA A100-SXM4-40GB". */
#pragma once

#include "models/parts/part.h"

/* How well a part's name suits the product; 0 unless they are of one model. */
int gpu_likeness(const char *part, const char *product);

/* The first of the GPUs among `parts` that suit it best, or NULL. */
const struct part *gpu_of_product(const GPtrArray *parts, const char *product);

/* Whether the product is a PCIe card and the part an SXM module, or the reverse; or a low-power edition of it. */
bool gpu_differs_in_form(const char *part, const char *product);
