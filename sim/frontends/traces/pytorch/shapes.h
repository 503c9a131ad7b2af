/* The work of a PyTorch operator, from the shapes of its inputs. */
#pragma once

#include "models/base/operation.h"
#include "sim/frontends/traces/pytorch/records.h"

enum shape_kind { OF_ELEMENTS, OF_PRODUCT, OF_CONVOLUTION, OF_ATTENTION };

struct operator_shape {
    enum shape_kind kind;
    enum precision precision; /* of its first factor; PRECISION_COUNT if that is not of floating point */
    double bytes;             /* of its inputs, and of one output as large as the largest; 0 if they are not known */
    double first_bytes;       /* of its first input */
    double flops;             /* 0 for OF_ELEMENTS */
    double m, n, k, batch;    /* of a product */
    double scores;            /* of attention, without a mask */
    bool is_backward;
};

/* The record is an operator's, with its KEY_DIMS. */
struct operator_shape shape_of_operator(const struct record *record);
