#include "sim/frontends/traces/pytorch/shapes.h"

#include <math.h>
#include <string.h>

#include "sim/frontends/traces/pytorch/names.h"

enum { MOST_INPUTS = 8, MOST_DIMS = 6 };

/* No tensor is larger, and products of a few such numbers stay finite. */
#define MOST_ELEMENTS 1e15

struct tensor {
    int rank; /* 0 for an input that is no tensor, or a list of them */
    double dims[MOST_DIMS], elements, bytes;
    enum precision precision;
};

/* Moves past one item of a list, and the comma after it. */
static const char *skip_item(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || (*text != ',' && *text != ']')); text++)
        depth += (*text == '[') - (*text == ']');
    return *text == ',' ? text + 1 : text;
}

static const char *item_of(const char *list, int index)
{
    const char *item = *list ? list + 1 : list;
    while (index-- > 0)
        item = skip_item(item);
    return item;
}

static struct tensor tensor_of(const char *dims, const char *type)
{
    struct tensor tensor = {.elements = 1, .precision = element_precision(type)};
    for (char *end = (char *)dims;
         (*end == '[' || *end == ',') && g_ascii_isdigit(end[1]) && tensor.rank < MOST_DIMS;) {
        tensor.dims[tensor.rank] = fmin(MOST_ELEMENTS, g_ascii_strtod(end + 1, &end));
        tensor.elements = fmin(MOST_ELEMENTS, tensor.elements * tensor.dims[tensor.rank++]);
    }
    tensor.bytes = tensor.rank ? tensor.elements * element_bytes(type) : 0;
    return tensor;
}

static void take_product(struct operator_shape *shape, const struct tensor *left)
{
    const struct tensor *right = left + 1;
    if (left->rank < 2 || right->rank != left->rank || left->elements < 1 || right->elements < 1)
        return;
    shape->kind = OF_PRODUCT;
    shape->precision = left->precision;
    shape->m = left->dims[left->rank - 2];
    shape->k = left->dims[left->rank - 1];
    shape->n = right->dims[right->rank - 1];
    shape->batch = left->elements / shape->m / shape->k;
    shape->flops = 2 * left->elements * shape->n;
}

/* Each element of the output meets one filter. A backward pass has a kernel like that for each of two gradients. */
static void take_convolution(struct operator_shape *shape, const struct tensor *input, double outputs)
{
    const struct tensor *weight = input + 1;
    if (input->rank < 3 || weight->rank != input->rank || input->elements < 1 || weight->elements < 1)
        return;
    shape->kind = OF_CONVOLUTION;
    shape->precision = input->precision;
    shape->flops = 2 * outputs * weight->elements / weight->dims[0];
    shape->bytes = input->bytes + weight->bytes + outputs * input->bytes / input->elements;
}

static double outputs_of_convolution(const struct tensor *input, const char *strides)
{
    double stride = fmax(1, tensor_of(strides, "").dims[0]);
    return input->elements / fmax(1, input->dims[1]) * input[1].dims[0] / pow(stride, input->rank - 2);
}

/* Queries, keys and values are [batch, heads, tokens, size]. */
static void take_attention(struct operator_shape *shape, const struct tensor *queries)
{
    const struct tensor *keys = queries + 1, *values = queries + 2;
    if (queries->rank != 4 || keys->rank != 4 || values->rank != 4 || queries->elements < 1)
        return;
    double key_size = queries->dims[3], value_size = values->dims[3];
    shape->kind = OF_ATTENTION;
    shape->precision = queries->precision;
    shape->scores = queries->elements / key_size * keys->dims[2];
    shape->flops = 2 * shape->scores * (shape->is_backward ? 3 * key_size + 2 * value_size : key_size + value_size);
}

static bool is_one_of(const char *name, const char *const *names) { return g_strv_contains(names, name); }
#define IS_ONE_OF(name, ...) is_one_of(name, (const char *const[]){__VA_ARGS__, NULL})

struct operator_shape shape_of_operator(const struct record *record)
{
    const char *name = record_text(record, KEY_NAME);
    struct tensor inputs[MOST_INPUTS];
    double bytes = 0, largest = 0;
    for (int i = 0; i < MOST_INPUTS; i++) {
        inputs[i] = tensor_of(item_of(record_text(record, KEY_DIMS), i), item_of(record_text(record, KEY_TYPES), i));
        bytes += inputs[i].bytes;
        largest = fmax(largest, inputs[i].bytes);
    }
    struct operator_shape shape = {OF_ELEMENTS, inputs->precision, bytes + largest, inputs->bytes,
                                   .is_backward = g_str_has_suffix(name, "_backward")};
    if (IS_ONE_OF(name, "aten::mm", "aten::bmm", "aten::_scaled_mm", "aten::_int_mm"))
        take_product(&shape, inputs);
    else if (IS_ONE_OF(name, "aten::addmm", "aten::addmm_", "aten::baddbmm", "aten::_addmm_activation"))
        take_product(&shape, inputs + 1);
    else if (g_str_equal(name, "aten::convolution"))
        take_convolution(&shape, inputs, outputs_of_convolution(inputs, item_of(record_text(record, KEY_VALUES), 3)));
    else if (g_str_equal(name, "aten::convolution_backward"))
        take_convolution(&shape, inputs + 1, inputs->elements);
    else if (g_str_has_prefix(name, "aten::_scaled_dot_product_") && !strstr(name, "_math"))
        take_attention(&shape, inputs + shape.is_backward);
    else if (g_str_equal(name, "aten::copy_"))
        shape.bytes = bytes;
    return shape;
}
