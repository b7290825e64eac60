"""The fields of the builtins' options, by their number in the schema's two unions.

A field is `name:code=default`, with its `struct` code. `*` marks a list, `s` text, and `-` a slot
that is out of use. Options with no fields are left out.
"""

FIRST = {
    1: (
        "padding:b stride_w:i stride_h:i fused_activation_function:b dilation_w_factor:i=1 "
        "dilation_h_factor:i=1 quantized_bias_type:b"
    ),
    2: (
        "padding:b stride_w:i stride_h:i depth_multiplier:i fused_activation_function:b "
        "dilation_w_factor:i=1 dilation_h_factor:i=1"
    ),
    3: "num_channels:i num_columns_per_channel:*i embedding_dim_per_channel:*i",
    4: "type:b",
    5: (
        "padding:b stride_w:i stride_h:i filter_width:i filter_height:i fused_activation_function:b"
    ),
    6: "rank:i fused_activation_function:b asymmetric_quantize_inputs:?",
    7: "fused_activation_function:b asymmetric_quantize_inputs:?",
    8: (
        "fused_activation_function:b weights_format:b keep_num_dims:? "
        "asymmetric_quantize_inputs:? quantized_bias_type:b"
    ),
    9: "beta:f",
    10: "axis:i fused_activation_function:b",
    11: "fused_activation_function:b pot_scale_int16:?=1",
    12: "fused_activation_function:b",
    13: "radius:i bias:f alpha:f beta:f",
    14: (
        "fused_activation_function:b cell_clip:f proj_clip:f kernel_type:b "
        "asymmetric_quantize_inputs:?"
    ),
    15: "- - align_corners:? half_pixel_centers:?",
    16: "subgraph:I",
    17: "new_shape:*i",
    18: "ngram_size:i max_skip_size:i include_all_ngrams:?",
    19: "block_size:i",
    20: "combiner:b",
    21: "fused_activation_function:b",
    23: "axis:i batch_dims:i",
    27: "keep_dims:?",
    28: "fused_activation_function:b pot_scale_int16:?=1",
    29: "fused_activation_function:b",
    30: "squeeze_dims:*i",
    31: "time_major:? fused_activation_function:b asymmetric_quantize_inputs:?",
    32: "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i shrink_axis_mask:i offset:?",
    35: "num_splits:i",
    37: "in_data_type:b out_data_type:b",
    40: "output_type:b",
    49: "padding:b stride_w:i stride_h:i fused_activation_function:b quantized_bias_type:b",
    50: "validate_indices:?",
    55: "out_type:b",
    57: "output_type:b",
    58: "min:f max:f num_bits:i narrow_range:?",
    59: "values_count:i axis:i",
    61: "axis:i",
    64: "num:i axis:i",
    69: (
        "fused_activation_function:b cell_clip:f proj_clip:f merge_outputs:? time_major:?=1 "
        "asymmetric_quantize_inputs:?"
    ),
    70: ("time_major:? fused_activation_function:b merge_outputs:? asymmetric_quantize_inputs:?"),
    71: (
        "fused_activation_function:b cell_clip:f proj_clip:f time_major:? "
        "asymmetric_quantize_inputs:? diagonal_recurrent_tensors:?"
    ),
    74: "align_corners:? half_pixel_centers:?",
    75: "alpha:f",
    77: "mode:b",
    79: "num_splits:i",
    80: "idx_out_type:b=2",
    87: "seq_dim:i batch_dim:i",
    92: "then_subgraph_index:i else_subgraph_index:i",
    93: "cond_subgraph_index:i body_subgraph_index:i",
    94: "block_size:i",
    101: "adj_x:? adj_y:? asymmetric_quantize_inputs:?",
    102: "exclusive:? reverse:?",
    103: "init_subgraph_index:i",
    106: (
        "padding:b stride_d:i stride_w:i stride_h:i fused_activation_function:b "
        "dilation_d_factor:i=1 dilation_w_factor:i=1 dilation_h_factor:i=1"
    ),
    107: "table_id:i key_dtype:b value_dtype:b",
    111: "container:s shared_name:s",
    114: "seed:q seed2:q",
    115: "boundaries:*f",
    116: "approximate:?",
}
SECOND = {
    1: "dimension:q",
    2: "broadcast_dimensions:*q",
    3: "start_indices:*q limit_indices:*q strides:*q",
    4: (
        "window_strides:*q padding:*q lhs_dilation:*q rhs_dilation:*q window_reversal:*? "
        "input_batch_dimension:q input_feature_dimension:q input_spatial_dimensions:*q "
        "kernel_input_feature_dimension:q kernel_output_feature_dimension:q "
        "kernel_spatial_dimensions:*q output_batch_dimension:q output_feature_dimension:q "
        "output_spatial_dimensions:*q feature_group_count:q batch_group_count:q "
        "precision_config:*I"
    ),
    5: (
        "call_target_name:s has_side_effect:? backend_config:s api_version:i "
        "called_computations:*i custom_attributes:*B"
    ),
    6: "dimensions:*q body_subgraph_index:i",
    7: (
        "indices_are_sorted:? update_window_dims:*q inserted_window_dims:*q "
        "scatter_dims_to_operand_dims:*q index_vector_dim:q unique_indices:? "
        "update_computation_subgraph_index:i"
    ),
    8: "comparison_direction:I compare_type:I",
    9: "slice_sizes:*q",
    10: "edge_padding_low:*q edge_padding_high:*q interior_padding:*q",
    11: "iota_dimension:q",
    12: (
        "lhs_batching_dimensions:*q rhs_batching_dimensions:*q lhs_contracting_dimensions:*q "
        "rhs_contracting_dimensions:*q precision_config:*I"
    ),
    13: (
        "window_dimensions:*q window_strides:*q base_dilations:*q window_dilations:*q "
        "padding:*q body_subgraph_index:i"
    ),
    14: "dimension:q is_stable:? comparator_subgraph_index:i",
    15: "cond_subgraph_index:i body_subgraph_index:i",
    16: (
        "offset_dims:*q collapsed_slice_dims:*q start_index_map:*q index_vector_dim:q "
        "slice_sizes:*q indices_are_sorted:?"
    ),
    17: "permutation:*q",
    19: "algorithm:b",
    20: "reduce_function:i",
    21: (
        "name:s decomposition_subgraph_index:i composite_attributes:*B "
        "composite_attributes_format:b version:i"
    ),
    23: "branch_subgraph_indices:*i",
}
