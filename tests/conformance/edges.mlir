// The cases that the specification leaves open, and that compilers have been known to get wrong.
// docs/ops.md states each rule.

func.func @integer_division() {
  %x = stablehlo.constant dense<[7, -7, -2147483648, 0, -2147483648]> : tensor<5xi32>
  %y = stablehlo.constant dense<[0, 0, -1, 0, 0]> : tensor<5xi32>
  %quotient = stablehlo.divide %x, %y : tensor<5xi32>
  check.expect_eq_const %quotient, dense<[-1, -1, -2147483648, -1, -1]> : tensor<5xi32>
  %remainder = stablehlo.remainder %x, %y : tensor<5xi32>
  check.expect_eq_const %remainder, dense<[7, -7, 0, 0, -2147483648]> : tensor<5xi32>
  %u = stablehlo.constant dense<[7, 255, 128, 0, 128]> : tensor<5xui8>
  %v = stablehlo.constant dense<[0, 0, 255, 0, 0]> : tensor<5xui8>
  %unsigned_quotient = stablehlo.divide %u, %v : tensor<5xui8>
  check.expect_eq_const %unsigned_quotient, dense<[255, 255, 0, 255, 255]> : tensor<5xui8>
  %unsigned_remainder = stablehlo.remainder %u, %v : tensor<5xui8>
  check.expect_eq_const %unsigned_remainder, dense<[7, 255, 128, 0, 128]> : tensor<5xui8>
  %wide = stablehlo.constant dense<[7, -7, -9223372036854775808, 0, -9223372036854775808]>
      : tensor<5xi64>
  %wide_y = stablehlo.convert %y : (tensor<5xi32>) -> tensor<5xi64>
  %wide_quotient = stablehlo.divide %wide, %wide_y : tensor<5xi64>
  check.expect_eq_const %wide_quotient, dense<[-1, -1, -9223372036854775808, -1, -1]>
      : tensor<5xi64>
  return
}

// -----

// check: keep-constants
func.func @integer_division_when_folded() {
  %x = stablehlo.constant dense<[7, -7, -2147483648, 0, -2147483648]> : tensor<5xi32>
  %y = stablehlo.constant dense<[0, 0, -1, 0, 0]> : tensor<5xi32>
  %quotient = stablehlo.divide %x, %y : tensor<5xi32>
  check.expect_eq_const %quotient, dense<[-1, -1, -2147483648, -1, -1]> : tensor<5xi32>
  %remainder = stablehlo.remainder %x, %y : tensor<5xi32>
  check.expect_eq_const %remainder, dense<[7, -7, 0, 0, -2147483648]> : tensor<5xi32>
  %u = stablehlo.constant dense<[7, 255, 128, 0, 128]> : tensor<5xui8>
  %v = stablehlo.constant dense<[0, 0, 255, 0, 0]> : tensor<5xui8>
  %unsigned_quotient = stablehlo.divide %u, %v : tensor<5xui8>
  check.expect_eq_const %unsigned_quotient, dense<[255, 255, 0, 255, 255]> : tensor<5xui8>
  %unsigned_remainder = stablehlo.remainder %u, %v : tensor<5xui8>
  check.expect_eq_const %unsigned_remainder, dense<[7, 255, 128, 0, 128]> : tensor<5xui8>
  %wide = stablehlo.constant dense<[7, -7, -9223372036854775808, 0, -9223372036854775808]>
      : tensor<5xi64>
  %wide_y = stablehlo.convert %y : (tensor<5xi32>) -> tensor<5xi64>
  %wide_quotient = stablehlo.divide %wide, %wide_y : tensor<5xi64>
  check.expect_eq_const %wide_quotient, dense<[-1, -1, -9223372036854775808, -1, -1]>
      : tensor<5xi64>
  return
}

// -----

func.func @shifts_too_far() {
  %x = stablehlo.constant dense<[-5, -5, 5, -5, 5]> : tensor<5xi32>
  %count = stablehlo.constant dense<[32, 33, 64, -1, -2147483648]> : tensor<5xi32>
  %left = stablehlo.shift_left %x, %count : tensor<5xi32>
  check.expect_eq_const %left, dense<0> : tensor<5xi32>
  %logical = stablehlo.shift_right_logical %x, %count : tensor<5xi32>
  check.expect_eq_const %logical, dense<0> : tensor<5xi32>
  %arithmetic = stablehlo.shift_right_arithmetic %x, %count : tensor<5xi32>
  check.expect_eq_const %arithmetic, dense<[-1, -1, 0, -1, 0]> : tensor<5xi32>
  %byte = stablehlo.constant dense<[-5, -5, 5, -5, 5]> : tensor<5xi8>
  %byte_count = stablehlo.constant dense<[8, 9, 32, -1, 7]> : tensor<5xi8>
  %byte_left = stablehlo.shift_left %byte, %byte_count : tensor<5xi8>
  check.expect_eq_const %byte_left, dense<[0, 0, 0, 0, -128]> : tensor<5xi8>
  %byte_arithmetic = stablehlo.shift_right_arithmetic %byte, %byte_count : tensor<5xi8>
  check.expect_eq_const %byte_arithmetic, dense<[-1, -1, 0, -1, 0]> : tensor<5xi8>
  return
}

// -----

func.func @float_to_integer_saturates() {
  %x = stablehlo.constant dense<[300.0, -300.0, 0x7FC00000, 0x7F800000, -1.0e+30, 2.1474836e+09]>
      : tensor<6xf32>
  %ui8 = stablehlo.convert %x : (tensor<6xf32>) -> tensor<6xui8>
  check.expect_eq_const %ui8, dense<[255, 0, 0, 255, 0, 255]> : tensor<6xui8>
  %i4 = stablehlo.convert %x : (tensor<6xf32>) -> tensor<6xi4>
  check.expect_eq_const %i4, dense<[7, -8, 0, 7, -8, 7]> : tensor<6xi4>
  %i32 = stablehlo.convert %x : (tensor<6xf32>) -> tensor<6xi32>
  check.expect_eq_const %i32, dense<[300, -300, 0, 2147483647, -2147483648, 2147483647]>
      : tensor<6xi32>
  %ui64 = stablehlo.convert %x : (tensor<6xf32>) -> tensor<6xui64>
  check.expect_eq_const %ui64, dense<[300, 0, 0, 18446744073709551615, 0, 2147483648]>
      : tensor<6xui64>
  return
}

// -----

func.func @maximum_and_minimum_keep_nans() {
  %x = stablehlo.constant dense<[0x7FC00000, 1.0, 0x7FC00000, -0.0]> : tensor<4xf32>
  %y = stablehlo.constant dense<[0x7F800000, 0x7FC00000, 0xFF800000, 0.0]> : tensor<4xf32>
  %maximum = stablehlo.maximum %x, %y : tensor<4xf32>
  check.expect_eq_const %maximum, dense<[0x7FC00000, 0x7FC00000, 0x7FC00000, 0.0]> : tensor<4xf32>
  %minimum = stablehlo.minimum %x, %y : tensor<4xf32>
  check.expect_eq_const %minimum, dense<[0x7FC00000, 0x7FC00000, 0x7FC00000, -0.0]> : tensor<4xf32>
  // The zeros compare equal, so their signs are checked as bits.
  %zeros = stablehlo.constant dense<[-0.0, 0.0, -0.0, 0.0]> : tensor<4xf32>
  %other_zeros = stablehlo.constant dense<[-0.0, -0.0, 0.0, 0.0]> : tensor<4xf32>
  %larger_zero = stablehlo.maximum %zeros, %other_zeros : tensor<4xf32>
  %larger_bits = stablehlo.bitcast_convert %larger_zero : (tensor<4xf32>) -> tensor<4xui32>
  check.expect_eq_const %larger_bits, dense<[2147483648, 0, 0, 0]> : tensor<4xui32>
  %smaller_zero = stablehlo.minimum %zeros, %other_zeros : tensor<4xf32>
  %smaller_bits = stablehlo.bitcast_convert %smaller_zero : (tensor<4xf32>) -> tensor<4xui32>
  check.expect_eq_const %smaller_bits, dense<[2147483648, 2147483648, 2147483648, 0]>
      : tensor<4xui32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %largest = stablehlo.reduce(%y init: %lowest) applies stablehlo.maximum across dimensions = [0]
      : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  check.expect_eq_const %largest, dense<0x7FC00000> : tensor<f32>
  return
}

// -----

func.func @narrow_floats_round_after_every_op() {
  // 257 is halfway between two bf16, and goes to the even one each time.
  %x = stablehlo.constant dense<[256.0, 258.0]> : tensor<2xbf16>
  %one = stablehlo.constant dense<1.0> : tensor<2xbf16>
  %once = stablehlo.add %x, %one : tensor<2xbf16>
  %twice = stablehlo.add %once, %one : tensor<2xbf16>
  check.expect_eq_const %twice, dense<[256.0, 260.0]> : tensor<2xbf16>
  // Just above a halfway point, which a first rounding to f32 would land on.
  %wide = stablehlo.constant dense<[1.0039062500009095, 1.0004882812509095]> : tensor<2xf64>
  %bf16 = stablehlo.convert %wide : (tensor<2xf64>) -> tensor<2xbf16>
  check.expect_eq_const %bf16, dense<[1.0078125, 1.0]> : tensor<2xbf16>
  %f16 = stablehlo.convert %wide : (tensor<2xf64>) -> tensor<2xf16>
  check.expect_eq_const %f16, dense<[1.00390625, 1.0009765625]> : tensor<2xf16>
  return
}

// -----

// A sum kept in bf16 would stop at 256.
func.func @long_narrow_sums_accumulate_in_f32() {
  %one = stablehlo.constant dense<1.0> : tensor<bf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %ones = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<bf16>) -> tensor<1024xbf16>
  %sum = stablehlo.reduce(%ones init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<1024xbf16>, tensor<bf16>) -> tensor<bf16>
  check.expect_eq_const %sum, dense<1024.0> : tensor<bf16>
  %dot = stablehlo.dot_general %ones, %ones, contracting_dims = [0] x [0]
      : (tensor<1024xbf16>, tensor<1024xbf16>) -> tensor<bf16>
  check.expect_eq_const %dot, dense<1024.0> : tensor<bf16>
  return
}

// -----

// JAX's spelling of a cumsum this long would take the reference quadratic time.
func.func @cumsum_of_probabilities_ends_at_one() {
  %each = stablehlo.constant dense<3.123283386230469e-05> : tensor<bf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %all = stablehlo.broadcast_in_dim %each, dims = [] : (tensor<bf16>) -> tensor<32000xbf16>
  %cumsum = "yoke.cumulative"(%all, %zero) ({
  ^bb0(%p: tensor<bf16>, %q: tensor<bf16>):
    %pq = stablehlo.add %p, %q : tensor<bf16>
    stablehlo.return %pq : tensor<bf16>
  }) {dimension = 0 : i64} : (tensor<32000xbf16>, tensor<bf16>) -> tensor<32000xbf16>
  %ends = stablehlo.slice %cumsum [15999:32000:16000] : (tensor<32000xbf16>) -> tensor<2xbf16>
  check.expect_eq_const %ends, dense<[0.5, 1.0]> : tensor<2xbf16>
  return
}

// -----

func.func @starts_are_clamped() {
  %x = stablehlo.constant dense<[10, 20, 30]> : tensor<3xi32>
  %starts = stablehlo.constant dense<[-5, 0, 2, 100]> : tensor<4xi32>
  %r = "stablehlo.gather"(%x, %starts) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims =
      [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}
      : (tensor<3xi32>, tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %r, dense<[10, 10, 30, 30]> : tensor<4xi32>
  // Each axis is clamped alone.
  %matrix = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>
  %far = stablehlo.constant dense<4294967296> : tensor<i64>
  %negative = stablehlo.constant dense<-1> : tensor<i64>
  %corner = stablehlo.dynamic_slice %matrix, %negative, %far, sizes = [2, 2]
      : (tensor<3x3xi32>, tensor<i64>, tensor<i64>) -> tensor<2x2xi32>
  check.expect_eq_const %corner, dense<[[2, 3], [5, 6]]> : tensor<2x2xi32>
  return
}

// -----

func.func @each_slice_clamps_alone() {
  %x = stablehlo.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]> : tensor<10xi32>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %four = stablehlo.dynamic_slice %x, %nine, sizes = [4]
      : (tensor<10xi32>, tensor<i32>) -> tensor<4xi32>
  %one = stablehlo.dynamic_slice %four, %zero, sizes = [1]
      : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
  check.expect_eq_const %one, dense<[6]> : tensor<1xi32>
  return
}

// -----

func.func @narrow_indices_keep_their_value() {
  %x = stablehlo.iota dim = 0 : tensor<300xi32>
  %unsigned = stablehlo.constant dense<[200, 255]> : tensor<2xui8>
  %high = "stablehlo.gather"(%x, %unsigned) {dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1>} : (tensor<300xi32>, tensor<2xui8>) -> tensor<2xi32>
  check.expect_eq_const %high, dense<[200, 255]> : tensor<2xi32>
  %signed = stablehlo.constant dense<[127, -56]> : tensor<2xi8>
  %low = "stablehlo.gather"(%x, %signed) {dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1>} : (tensor<300xi32>, tensor<2xi8>) -> tensor<2xi32>
  check.expect_eq_const %low, dense<[127, 0]> : tensor<2xi32>
  %huge = stablehlo.constant dense<[18446744073709551615, 4294967297]> : tensor<2xui64>
  %last = "stablehlo.gather"(%x, %huge) {dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1>} : (tensor<300xi32>, tensor<2xui64>) -> tensor<2xi32>
  check.expect_eq_const %last, dense<[299, 299]> : tensor<2xi32>
  return
}

// -----

// [0, 3] and [1, -1] are inside the buffer, but not inside the tensor.
func.func @scatter_drops_what_is_out_of_range() {
  %x = stablehlo.constant dense<0> : tensor<2x3xi32>
  %points = stablehlo.constant dense<[[0, 3], [1, -1], [1, 1], [2, 0], [0, 4294967296]]>
      : tensor<5x2xi64>
  %updates = stablehlo.constant dense<[1, 2, 4, 8, 16]> : tensor<5xi32>
  %r = "stablehlo.scatter"(%x, %points, %updates) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %pq = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %pq : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1],
      scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}
      : (tensor<2x3xi32>, tensor<5x2xi64>, tensor<5xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r, dense<[[0, 0, 0], [0, 4, 0]]> : tensor<2x3xi32>
  return
}

// -----

func.func @scatter_drops_a_window_whole() {
  %x = stablehlo.constant dense<0> : tensor<5xi32>
  %starts = stablehlo.constant dense<[-1, 1, 4]> : tensor<3xi32>
  %updates = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %r = "stablehlo.scatter"(%x, %starts, %updates) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    stablehlo.return %new : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<5xi32>, tensor<3xi32>, tensor<3x2xi32>) -> tensor<5xi32>
  check.expect_eq_const %r, dense<[0, 3, 4, 0, 0]> : tensor<5xi32>
  return
}

// -----

func.func @the_last_update_wins() {
  %x = stablehlo.constant dense<-1> : tensor<3xi32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %updates = stablehlo.iota dim = 0 : tensor<5000xi32>
  %twos = stablehlo.broadcast_in_dim %two, dims = [] : (tensor<i32>) -> tensor<5000xi32>
  %slots = stablehlo.remainder %updates, %twos : tensor<5000xi32>
  %r = "stablehlo.scatter"(%x, %slots, %updates) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    stablehlo.return %new : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<3xi32>, tensor<5000xi32>, tensor<5000xi32>) -> tensor<3xi32>
  check.expect_eq_const %r, dense<[4998, 4999, -1]> : tensor<3xi32>
  return
}

// -----

func.func @top_k_uses_total_order() {
  %x = stablehlo.constant dense<[-0.0, 0xFFC00000, 0x7F800000, 0.0, 0x7FC00000, 0xFF800000, 0.0]>
      : tensor<7xf32>
  %values, %indices = chlo.top_k(%x, k = 7) : tensor<7xf32> -> (tensor<7xf32>, tensor<7xi32>)
  check.expect_eq_const %indices, dense<[4, 2, 3, 6, 0, 5, 1]> : tensor<7xi32>
  return
}

// -----

// The NaNs tie, and so do the zeros: each keeps its place and its bits.
func.func @jax_sort_does_not() {
  %bits = stablehlo.constant
      dense<[2143289345, 0, 4290772992, 2147483648, 2139095040, 0, 3212836864]> : tensor<7xui32>
  %x = stablehlo.bitcast_convert %bits : (tensor<7xui32>) -> tensor<7xf32>
  %index = stablehlo.iota dim = 0 : tensor<7xi32>
  %sorted, %order = "stablehlo.sort"(%x, %index) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
    %before = call @in_order(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<7xf32>, tensor<7xi32>) -> (tensor<7xf32>, tensor<7xi32>)
  check.expect_eq_const %order, dense<[6, 1, 3, 5, 4, 0, 2]> : tensor<7xi32>
  %sorted_bits = stablehlo.bitcast_convert %sorted : (tensor<7xf32>) -> tensor<7xui32>
  check.expect_eq_const %sorted_bits,
      dense<[3212836864, 0, 2147483648, 0, 2139095040, 2143289345, 4290772992]> : tensor<7xui32>
  return
}

// The comparator of jnp.sort: total order, once the zeros and the NaNs have each been made one.
func.func private @in_order(%p: tensor<f32>, %q: tensor<f32>) -> tensor<i1> {
  %0 = call @canonical(%p) : (tensor<f32>) -> tensor<f32>
  %1 = call @canonical(%q) : (tensor<f32>) -> tensor<f32>
  %2 = stablehlo.compare LT, %0, %1, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %2 : tensor<i1>
}

func.func private @canonical(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %nan = stablehlo.constant dense<0x7FC00000> : tensor<f32>
  %is_zero = stablehlo.compare EQ, %x, %zero, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %is_nan = stablehlo.compare NE, %x, %x, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %0 = stablehlo.select %is_zero, %zero, %x : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.select %is_nan, %nan, %0 : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

func.func @ties_in_top_k_and_in_a_reversed_argsort() {
  %x = stablehlo.constant dense<[1, 3, 3, 2, 3]> : tensor<5xi32>
  %values, %indices = chlo.top_k(%x, k = 2) : tensor<5xi32> -> (tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %indices, dense<[1, 2]> : tensor<2xi32>
  %index = stablehlo.iota dim = 0 : tensor<5xi32>
  %sorted, %order = "stablehlo.sort"(%x, %index) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>, %i: tensor<i32>, %j: tensor<i32>):
    %before = stablehlo.compare LT, %p, %q, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<5xi32>, tensor<5xi32>) -> (tensor<5xi32>, tensor<5xi32>)
  %reversed = stablehlo.reverse %order, dims = [0] : tensor<5xi32>
  %first_two = stablehlo.slice %reversed [0:2] : (tensor<5xi32>) -> tensor<2xi32>
  check.expect_eq_const %first_two, dense<[4, 2]> : tensor<2xi32>
  return
}

// -----

// Added one by one in f32, these would come to 1087937.
func.func @long_sums_along_rows() {
  %tenth = stablehlo.constant dense<0.1> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %x = stablehlo.broadcast_in_dim %tenth, dims = [] : (tensor<f32>) -> tensor<10000000xf32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<10000000xf32>, tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %sum, dense<1000000.0> : tensor<f32> {tolerance = 10.0 : f64}
  %cumsum = "yoke.cumulative"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {dimension = 0 : i64} : (tensor<10000000xf32>, tensor<f32>) -> tensor<10000000xf32>
  %last = stablehlo.slice %cumsum [9999999:10000000] : (tensor<10000000xf32>) -> tensor<1xf32>
  check.expect_almost_eq_const %last, dense<1000000.0> : tensor<1xf32> {tolerance = 10.0 : f64}
  return
}

// -----

func.func @long_sums_along_columns() {
  %tenths = stablehlo.constant dense<[0.1, -0.1]> : tensor<2xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %x = stablehlo.broadcast_in_dim %tenths, dims = [1] : (tensor<2xf32>) -> tensor<10000000x2xf32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<10000000x2xf32>, tensor<f32>) -> tensor<2xf32>
  check.expect_almost_eq_const %sums, dense<[1000000.0, -1000000.0]>
      : tensor<2xf32> {tolerance = 10.0 : f64}
  %cumsum = "yoke.cumulative"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {dimension = 0 : i64} : (tensor<10000000x2xf32>, tensor<f32>) -> tensor<10000000x2xf32>
  %last = stablehlo.slice %cumsum [9999999:10000000, 0:2]
      : (tensor<10000000x2xf32>) -> tensor<1x2xf32>
  check.expect_almost_eq_const %last, dense<[[1000000.0, -1000000.0]]>
      : tensor<1x2xf32> {tolerance = 10.0 : f64}
  return
}

// -----

// From -20 to 20 in steps of 1/512, where the functions level off, and then at the extremes.
func.func @functions_stay_in_range() {
  %step = stablehlo.constant dense<0.001953125> : tensor<f32>
  %start = stablehlo.constant dense<-20.0> : tensor<f32>
  %i = stablehlo.iota dim = 0 : tensor<20481xf32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<f32>) -> tensor<20481xf32>
  %starts = stablehlo.broadcast_in_dim %start, dims = [] : (tensor<f32>) -> tensor<20481xf32>
  %offsets = stablehlo.multiply %i, %steps : tensor<20481xf32>
  %sweep = stablehlo.add %starts, %offsets : tensor<20481xf32>
  %extremes = stablehlo.constant dense<[0xFF800000, -3.0e+38, 3.0e+38, 0x7F800000]> : tensor<4xf32>
  %x = stablehlo.concatenate %sweep, %extremes, dim = 0
      : (tensor<20481xf32>, tensor<4xf32>) -> tensor<20485xf32>
  %tanh = stablehlo.tanh %x : tensor<20485xf32>
  %erf = chlo.erf %x : tensor<20485xf32> -> tensor<20485xf32>
  %logistic = stablehlo.logistic %x : tensor<20485xf32>
  %0 = stablehlo.maximum %tanh, %erf : tensor<20485xf32>
  %highs = stablehlo.maximum %0, %logistic : tensor<20485xf32>
  %lows = stablehlo.minimum %tanh, %erf : tensor<20485xf32>
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %highest = stablehlo.reduce(%highs init: %half) applies stablehlo.maximum across dimensions = [0]
      : (tensor<20485xf32>, tensor<f32>) -> tensor<f32>
  check.expect_eq_const %highest, dense<1.0> : tensor<f32>
  %lowest = stablehlo.reduce(%lows init: %half) applies stablehlo.minimum across dimensions = [0]
      : (tensor<20485xf32>, tensor<f32>) -> tensor<f32>
  check.expect_eq_const %lowest, dense<-1.0> : tensor<f32>
  %lowest_logistic =
      stablehlo.reduce(%logistic init: %half) applies stablehlo.minimum across dimensions = [0]
      : (tensor<20485xf32>, tensor<f32>) -> tensor<f32>
  check.expect_eq_const %lowest_logistic, dense<0.0> : tensor<f32>
  return
}

// -----

func.func @empty_tensors() {
  %empty = stablehlo.constant dense<> : tensor<0x2xf32>
  %seven = stablehlo.constant dense<7.0> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %padded = stablehlo.pad %empty, %seven, low = [1, 0], high = [2, 1], interior = [0, 0]
      : (tensor<0x2xf32>, tensor<f32>) -> tensor<3x3xf32>
  check.expect_eq_const %padded, dense<7.0> : tensor<3x3xf32>
  %sums = stablehlo.reduce(%empty init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<0x2xf32>, tensor<f32>) -> tensor<2xf32>
  check.expect_eq_const %sums, dense<0.0> : tensor<2xf32>
  %product = stablehlo.dot_general %empty, %empty, contracting_dims = [0] x [0]
      : (tensor<0x2xf32>, tensor<0x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %product, dense<0.0> : tensor<2x2xf32>
  %row = stablehlo.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %exponentials = stablehlo.exponential %empty : tensor<0x2xf32>
  %joined = stablehlo.concatenate %exponentials, %row, dim = 0
      : (tensor<0x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %joined, dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %no_slots = stablehlo.constant dense<> : tensor<0xi32>
  %untouched = "stablehlo.scatter"(%row, %no_slots, %empty) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<1x2xf32>, tensor<0xi32>, tensor<0x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %untouched, dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %sorted = "stablehlo.sort"(%empty) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %holds = stablehlo.compare LT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %holds : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<0x2xf32>) -> tensor<0x2xf32>
  check.expect_eq_const %sorted, dense<> : tensor<0x2xf32>
  return
}
