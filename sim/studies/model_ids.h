/* What the name of a checkpoint, such as nvidia/DeepSeek-R1-FP4, says for certain. Results are constants, or NULL. */
#pragma once

/* The preset in scenarios/lib/transformer_presets.lua that has its shape. */
const char *model_id_preset(const char *id);

/* The precision, where the name has exactly one and no word of an integer format. */
const char *model_id_precision(const char *id);
