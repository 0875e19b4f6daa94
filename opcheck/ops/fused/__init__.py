"""The fused ops, and the others that language models are made of.

- A fused norm takes `x + residual_alpha * residual + input_bias`, and with a residual also returns that as
  `residual_out`. With a `quant_scale`, `out` is int8: `clip(round(y * quant_scale), -127, 127)`.
- `fused_bias_dropout_residual_layer_norm` has rank 3. Its `dropout` is 0 in training, and inference does not
  scale.
- `swiglu` and `geglu` are the activation of `gate`, times `up`. A fused GELU may be exact, or by tanh.
- The `cos` and `sin` of `rope` are tables of half a head's width.
- Attention's causal mask aligns the first query with the first key. No query is left without a key, and an
  infinite query under a mask may give anything.
- `cross_entropy` has its classes last. An ignored row of NaN gives 0 or NaN.
- `embedding` may give zeros or the stored row for the padding index, which gets no gradient.
- Quantising saturates, and may round a half either way. A NaN may become any integer. The straight-through
  gradient of `fake_quantize_*` is not tested.
- `dropout`, `multinomial` and `top_p_sampling` may draw anything within Hoeffding's bound at 10⁻¹⁰. The index
  that crosses `top_p` keeps its whole share, or the part below it.
"""
